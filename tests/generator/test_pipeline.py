import numpy as np
import pytest
import torch
from diffusers import (
    DDIMScheduler,
    DiffusionPipeline,
    DPMSolverMultistepScheduler,
    UNet2DModel,
    VQModel,
)

from difframan import DiffRamanError, DiffRamanPipeline, Preprocessing, SpectraSet
from difframan.datasets.simulated import simulate
from difframan.labels import class_ids, class_names
from difframan.training import FAST, train_pipeline


def seed(value=0):
    return torch.Generator().manual_seed(value)


def test_outputs_come_in_the_order_asked_for(pipe, tiny_data):
    out = pipe(["simulated-02", 0, np.int64(2)], num_spectra_per_label=200, generator=seed())
    assert (
        out.labels.tolist()
        == np.repeat(["simulated-02", "simulated-00", "simulated-02"], 200).tolist()
    )
    assert out.figures.shape == (600, 10, 10)
    np.testing.assert_array_equal(out.wavenumbers, tiny_data.wavenumbers)
    np.testing.assert_allclose(out.figures.reshape(600, -1), 255 * out.spectra, atol=1e-3)
    means = np.stack([tiny_data.spectra[tiny_data.labels == name].mean(0) for name in pipe.labels])
    made = out.spectra.reshape(3, 200, -1).mean(1)
    assert np.linalg.norm(made[:, None] - means, axis=2).argmin(1).tolist() == [2, 0, 2]


def test_the_parents_interfaces_hold(pipe):
    assert isinstance(pipe, DiffusionPipeline)
    assert isinstance(pipe.vqvae, VQModel) and isinstance(pipe.unet, UNet2DModel)
    figures = torch.zeros(2, 1, 10, 10)
    (latents,) = pipe.vqvae.encode(figures, False)
    assert (
        pipe.vqvae.decode(latents).sample.shape == pipe.vqvae(figures).sample.shape == figures.shape
    )
    assert pipe.unet(latents, 3, torch.tensor([0, 1])).sample.shape == latents.shape
    with pytest.raises(DiffRamanError, match="one id for each"):
        pipe.unet(latents, 3, torch.tensor([0]))
    twin = DiffRamanPipeline(**pipe.components).to("cpu")
    spectra, _, labels, _ = twin(
        0, num_inference_steps=25, generator=seed(), output_type="pt", return_dict=False
    )
    assert torch.equal(spectra, torch.from_numpy(pipe(labels, generator=seed()).spectra))


def test_a_seed_fixes_the_spectra_whatever_the_batch_size(pipe):
    first, again = (pipe(None, 5, generator=seed(), batch_size=size).spectra for size in (2, 100))
    np.testing.assert_allclose(first, again, atol=1e-5)
    assert abs(first - pipe(None, 5, generator=seed(1)).spectra).max() > 0.01
    pair = pipe([0, 1], generator=[seed(3), seed(4)]).spectra
    np.testing.assert_allclose(pair[1], pipe(1, generator=[seed(4)]).spectra[0], atol=1e-5)


def test_diversity_scales_the_spread_and_guidance_the_class_differences():
    rng = np.random.default_rng(0)
    spectra = np.repeat(np.sin(np.arange(64) / [[5], [7]]), 10, 0) + rng.normal(0, 0.1, (20, 64))
    pipe = train_pipeline(
        SpectraSet(spectra, np.arange(64), np.repeat([0, 1], 10)), FAST.with_schedule(steps=5)
    )

    def made(**options):
        return pipe(None, 20, generator=seed(), **options).spectra.reshape(2, 20, 64)

    centres = made(diversity=0)
    assert np.ptp(centres, axis=1).max() < 1e-6
    np.testing.assert_allclose(made(diversity=2) - centres, 2 * (made() - centres), atol=1e-5)
    guided = made(diversity=0, guidance_scale=3)
    np.testing.assert_allclose(guided[0] - guided[1], 3 * (centres[0] - centres[1]), atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": "Simulated 01"}, "closest are 'simulated-01'"),
        ({"labels": [3]}, "from 0 to 2"),
        ({"labels": [-1]}, "from 0 to 2"),
        ({"labels": [True]}, "Unknown label"),
        ({"labels": []}, "empty"),
        ({"num_spectra_per_label": 0}, "num_spectra_per_label"),
        ({"num_spectra_per_label": 10**12}, "limit"),
        ({"num_inference_steps": 501}, "from 1 to 500"),
        ({"num_inference_steps": 2}, "wrong spread"),
        ({"batch_size": 1.5}, "batch_size"),
        ({"diversity": -1}, "diversity"),
        ({"guidance_scale": float("nan")}, "guidance_scale"),
        ({"swap": 1.5}, "from 0 to 1"),
        ({"output_type": "pil"}, "output_type"),
        ({"generator": [seed()]}, "1 generators for 3"),
    ],
)
def test_bad_arguments_are_named(pipe, arguments, message):
    with pytest.raises(DiffRamanError, match=message):
        pipe(**arguments)


@pytest.mark.parametrize("family", [DDIMScheduler, DPMSolverMultistepScheduler])
def test_a_scheduler_with_another_noise_schedule_is_refused(pipe, family):
    pipe.scheduler = family()
    with pytest.raises(DiffRamanError, match="from_config"):
        pipe()


def test_numbered_classes_are_found_by_their_number():
    names = class_names(np.array(["10", "2", "1"]))
    assert class_ids([1, 2.0, "10"], names).tolist() == [0, 1, 2]
    with pytest.raises(DiffRamanError, match="Unknown label '0'"):
        class_ids(0, names)


def test_half_precision_leaves_the_axis_alone(pipe, saved_pipeline):
    half = DiffRamanPipeline.from_pretrained(saved_pipeline, dtype=torch.bfloat16)
    assert half.unet.dtype == torch.bfloat16
    expected = pipe(generator=seed())
    for candidate in (half, pipe.to(torch.bfloat16)):
        out = candidate(generator=seed())
        np.testing.assert_array_equal(out.wavenumbers, expected.wavenumbers)
        np.testing.assert_allclose(out.spectra, expected.spectra, atol=0.03)


def test_preprocessing_is_stored_and_repeated(tmp_path):
    raw = simulate(4, classes=2, points=200, raw=True)
    treatment = Preprocessing(crop=(600, 1700), background="polynomial", normalize="minmax")
    train_pipeline(raw, FAST.with_schedule(steps=1), preprocessing=treatment).save_pretrained(
        tmp_path
    )
    pipe = DiffRamanPipeline.from_pretrained(tmp_path)
    np.testing.assert_allclose(pipe.preprocess(raw).spectra, treatment(raw).spectra, atol=1e-6)
    np.testing.assert_array_equal(pipe().wavenumbers, treatment(raw).wavenumbers)
