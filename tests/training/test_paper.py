"""The `paper` preset against the paper's equations, each computed here a second time."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from difframan import DiffRamanError, DiffRamanPipeline, RamanUNet2DModel, RamanVQModel, SpectraSet
from difframan.models.figures import PaperCodec
from difframan.pipelines.scheduling import check_steps, ddpm, step
from difframan.training import PAPER, train_pipeline
from difframan.training.objectives import DenoisingLoss, ReconstructionLoss

BETAS = np.linspace(1e-4, 0.02, 500)
ALPHA_BARS = np.cumprod(1 - BETAS)
SMALL = replace(PAPER, vqvae=PAPER.vqvae | {"channels": 16}, unet={"block_out_channels": (8,)})


@given(points=st.integers(64, 3000), seed=st.integers(0, 99))
def test_equation_1(points, seed):
    spectrum = np.random.default_rng(seed).normal(500, 40, points)
    signal = np.interp(np.linspace(0, 1, 1024), np.linspace(0, 1, points), spectrum)
    figure = PaperCodec(points, []).encode(spectrum[None])[0]
    low, high = signal.min(), signal.max()
    expected = [
        [(signal[(j - 1) * 32 + k - 1] - low) / (high - low) * 255 for k in range(1, 33)]
        for j in range(1, 33)
    ]
    np.testing.assert_allclose(figure, expected, atol=1e-6)


def test_offset_and_scale_are_drawn_evenly_from_the_class():
    shape = np.linspace(0, 1, 1024)
    spectra = np.stack([1 + 2 * shape, 10 + 20 * shape, 100 + 200 * shape])
    codec = PaperCodec.fit(spectra, np.array([0, 0, 1]))
    figures = codec.encode(spectra[[0] * 6])
    back = codec.decode(
        figures, np.array([0, 0, 0, 0, 0, 1]), np.array([0, 0.49, 0.51, 0.99, 1, 0.2])
    )
    np.testing.assert_allclose(back, spectra[[0, 0, 1, 1, 1, 2]])


@pytest.fixture
def vqvae():
    torch.manual_seed(0)
    model = RamanVQModel(**SMALL.vqvae)
    model.quantize.embedding.weight.data.normal_(0, 0.2)
    return model


def nearest_codes(vqvae, latents):
    codes = vqvae.quantize.embedding.weight
    distances = (latents.movedim(1, -1)[..., None, :] - codes).square().sum(-1)
    return codes[distances.argmin(-1)].movedim(-1, 1)


def test_equation_2(vqvae):
    latents = torch.randn(2, 16, 8, 8)
    expected = vqvae.decode(nearest_codes(vqvae, latents), force_not_quantize=True).sample
    torch.testing.assert_close(vqvae.decode(latents).sample, expected)


def test_equation_3_in_value_and_gradient(vqvae):
    figures = torch.randn(2, 1, 32, 32)
    z_e = vqvae.encode(figures).latents
    z_q = nearest_codes(vqvae, z_e)
    decoded = vqvae.decode(z_e + (z_q - z_e).detach(), force_not_quantize=True).sample
    expected = (
        (figures - decoded).square().mean()
        + (z_e.detach() - z_q).square().mean()
        + 0.25 * (z_q.detach() - z_e).square().mean()
    )
    loss = ReconstructionLoss(vqvae)(figures, torch.zeros(2, dtype=torch.long))
    torch.testing.assert_close(loss, expected)
    weights = [weight for weight in vqvae.parameters() if weight.requires_grad]
    torch.testing.assert_close(
        torch.autograd.grad(loss, weights),
        torch.autograd.grad(expected, weights),
        atol=1e-7,
        rtol=1e-3,
    )


def test_equation_5_is_where_the_chain_of_equation_4_leads():
    rng, chain = np.random.default_rng(0), np.full(20_000, 2.0)
    for beta in BETAS[:200]:
        chain = np.sqrt(1 - beta) * chain + np.sqrt(beta) * rng.normal(size=chain.shape)
    jump = ddpm(PAPER.noise_schedule).add_noise(
        torch.tensor([2.0, 0.0]), torch.tensor([0.0, 1.0]), torch.tensor([199, 199])
    )
    np.testing.assert_allclose(jump, [chain.mean(), chain.std()], atol=0.02)
    np.testing.assert_allclose(jump, np.sqrt([4 * ALPHA_BARS[199], 1 - ALPHA_BARS[199]]), 1e-5)


def test_equation_8_is_zero_for_the_true_noise_and_draws_every_timestep():
    latents, seen = torch.full((5000, 1, 1, 1), 3.0), []

    def oracle(noisy, times, labels, return_dict):
        seen.extend(times.tolist())
        level = torch.tensor(ALPHA_BARS).float()[times].view(-1, 1, 1, 1)
        return ((noisy - level.sqrt() * 3) / (1 - level).sqrt() + error,)

    torch.manual_seed(0)
    loss = DenoisingLoss(oracle, ddpm(PAPER.noise_schedule))
    for error in (0, 0.5):
        assert loss(latents, torch.zeros(5000).long()).item() == pytest.approx(error**2, abs=1e-3)
    assert set(seen) == set(range(500))


@pytest.mark.parametrize("t", [499, 250, 1, 0])
def test_equations_6_and_9(t):
    z_t, epsilon = 3 * torch.randn(2, 4, 16, 8, 8, generator=torch.Generator().manual_seed(1))
    z = torch.randn(z_t.shape, generator=torch.Generator().manual_seed(2)) * (t > 0)
    mean = (z_t - BETAS[t] / np.sqrt(1 - ALPHA_BARS[t]) * epsilon) / np.sqrt(1 - BETAS[t])
    scheduler = ddpm(PAPER.noise_schedule)
    scheduler.set_timesteps(500)
    found = step(scheduler, epsilon, torch.tensor(t), z_t, torch.Generator().manual_seed(2))
    torch.testing.assert_close(found, mean + np.sqrt(BETAS[t]) * z, atol=3e-3, rtol=1e-3)


def test_algorithm_2(tmp_path):
    """The pipeline is Eq. 9 from t = T down to 1, and then D, in the training data's units."""
    spectra = np.random.default_rng(0).permuted(
        np.tile(np.linspace(100, 300, 1024), (4, 1)), axis=1
    )
    data = SpectraSet(spectra, np.arange(1024), np.array(list("aabb")))
    train_pipeline(data, SMALL.with_schedule(steps=3)).save_pretrained(tmp_path)
    pipe = DiffRamanPipeline.from_pretrained(tmp_path)
    generator = torch.Generator().manual_seed(0)
    z = torch.randn(1, 16, 8, 8, generator=generator)
    with torch.no_grad():
        for t in reversed(range(500)):
            epsilon = pipe.unet(z, t, torch.tensor([1])).sample
            z = (z - BETAS[t] / np.sqrt(1 - ALPHA_BARS[t]) * epsilon) / np.sqrt(1 - BETAS[t])
            z += np.sqrt(BETAS[t]) * torch.randn(z.shape, generator=generator) * (t > 0)
        figure = pipe.vqvae.decode(z, force_not_quantize=True).sample.clamp(-1, 1).flatten()
    found = pipe("b", generator=torch.Generator().manual_seed(0))
    assert figure.std() > 0.01
    np.testing.assert_allclose(found.spectra[0], 200 + 100 * figure, atol=0.5)
    assert found.figures.shape == (1, 32, 32)


def test_few_steps_need_whitened_latents():
    scheduler = ddpm(PAPER.noise_schedule)
    check_steps(scheduler, 10, spreads=(0.5, 1.0, 2.0))
    with pytest.raises(DiffRamanError, match="wrong spread"):
        check_steps(scheduler, 10)


def test_table_1_and_the_size():
    one, two = PAPER.stage_one(300), PAPER.stage_two(300)
    assert (one.steps, two.steps) == (600 * 10, 1000 * 10)
    for stage in (one, two):
        assert (stage.batch_size, stage.learning_rate, stage.anneal) == (32, 1e-3, False)
        assert stage.weight_decay == 0  # AdamW without decay is Adam
    np.testing.assert_allclose(ddpm(PAPER.noise_schedule).betas, BETAS, rtol=1e-5)
    with torch.device("meta"):
        vqvae = RamanVQModel(num_class_embeds=30, **PAPER.vqvae)
        unet = RamanUNet2DModel(num_class_embeds=30, **PAPER.unet)
    assert vqvae.quantize.embedding.weight.shape == (1024, 16)
    assert 4e-6 * (vqvae.num_parameters() + unet.num_parameters()) == pytest.approx(16.5, abs=0.5)


def test_a_small_one_learns_to_reconstruct_and_to_generate_its_classes():
    rng, axis, classes = np.random.default_rng(0), np.arange(1024), np.arange(32) % 2
    bands = np.exp(-0.5 * ((axis - [[300], [700]]) / 90) ** 2)
    spectra = bands[classes] + rng.normal(0, 0.01, (32, 1024))
    small = replace(
        PAPER,
        vqvae={"channels": 16, "latent_channels": 2, "num_vq_embeddings": 32},
        unet={"block_out_channels": (16,)},
    )
    recipe = small.with_schedule(steps=200, batch_size=8, learning_rate=6e-3, anneal=True)
    pipe = train_pipeline(SpectraSet(spectra, axis, classes), recipe)
    rebuilt = pipe.decode(*pipe.encode(spectra)).spectra
    assert np.mean((rebuilt - spectra) ** 2) < 0.1 * spectra.var()
    made = pipe([0, 1], 10, 100, generator=torch.Generator().manual_seed(0)).spectra
    correlations = np.corrcoef(made, bands)[:20, 20:]
    assert np.mean(correlations[np.arange(20), np.arange(20) // 10] > 0.7) >= 0.9
