from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
import torch
from diffusers import (
    DDIMScheduler,
    DPMSolverMultistepScheduler,
    PNDMScheduler,
)
from torch.utils.data import DataLoader

from difframan import DiffRamanError, DiffRamanPipeline, Preprocessing, SpectraSet, SyntheticSpectra
from difframan.datasets.simulated import simulate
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


def test_a_seed_fixes_the_spectra_whatever_the_batch_size(pipe):
    first, again = (pipe(None, 5, generator=seed(), batch_size=size).spectra for size in (2, 100))
    np.testing.assert_allclose(first, again, atol=1e-5)
    assert abs(first - pipe(None, 5, generator=seed(1)).spectra).max() > 0.01
    pair = pipe([0, 1], generator=[seed(3), seed(4)]).spectra
    np.testing.assert_allclose(pair[1], pipe(1, generator=[seed(4)]).spectra[0], atol=1e-5)


def test_diversity_scales_the_spread_and_guidance_the_class_differences():
    rng = np.random.default_rng(0)
    spectra = np.repeat(np.sin(np.arange(64) / [[3], [5]]), 10, 0) + rng.normal(0, 0.05, (20, 64))
    pipe = train_pipeline(
        SpectraSet(spectra, np.arange(64), np.repeat([0, 1], 10)), FAST.with_schedule(steps=5)
    )

    def made(**options):
        return pipe(None, 20, generator=seed(), **options).spectra.reshape(2, 20, 64)

    centres = made(diversity=0)
    assert np.ptp(centres, axis=1).max() < 1e-6
    np.testing.assert_allclose(made(diversity=2) - centres, 2 * (made() - centres), atol=0.03)
    guided = made(diversity=0, guidance_scale=3)
    difference = centres[0] - centres[1]
    np.testing.assert_allclose(np.diff(guided[0] - guided[1]), 3 * np.diff(difference), atol=0.05)


def test_components_alone_make_the_same_pipeline(pipe):
    twin = DiffRamanPipeline(**pipe.components).to("cpu")
    spectra, _, labels, _ = twin(0, generator=seed(), output_type="pt", return_dict=False)
    assert torch.equal(spectra, torch.from_numpy(pipe(labels, generator=seed()).spectra))


def test_threads_with_different_step_counts_get_what_they_would_alone(pipe):
    def call(steps):
        return pipe(None, 2, steps, generator=tuple(map(seed, range(6)))).spectra

    counts = [12, 20, 25, 50] * 2
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_array_equal(list(threads.map(call, counts)), list(map(call, counts)))


def test_latents_go_in_and_come_out(pipe):
    generator, noise = seed(), torch.randn(3, *pipe.unet.latent_shape, generator=seed())
    latent = pipe(generator=generator, output_type="latent")
    decoded = pipe.decode(latent.spectra, latent.labels, generator).spectra
    np.testing.assert_array_equal(decoded, pipe(generator=seed()).spectra)
    pipe.scheduler = DDIMScheduler.from_config(pipe.scheduler.config)  # which draws no noise
    ends = [pipe(None, 1, 50, latents=noise, output_type="latent").spectra for _ in range(2)]
    assert torch.equal(*ends)


def test_a_callback_sees_each_step_and_can_change_the_latents(pipe):
    seen = []

    def callback(pipeline, step, timestep, tensors):
        seen.append((step, int(timestep), pipeline.num_timesteps))
        return {"latents": torch.zeros_like(tensors["latents"])}

    out = pipe(num_inference_steps=20, callback_on_step_end=callback, output_type="latent")
    assert seen == [(step, 499 - 25 * step, 20) for step in range(20)]
    assert not out.spectra.any()


def distances(ones, others):
    return np.linalg.norm(ones[:, None] - others, axis=2)


def test_spectra_come_back_from_their_latents_and_vary_with_strength():
    data = simulate(30, classes=2, points=100, raw=True)
    pipe, new = train_pipeline(data[::2], FAST.with_schedule(steps=100)), data[1::2]
    latents, labels = pipe.encode(new, new.labels)
    apart = distances(pipe.decode(latents, labels, seed()).spectra, new.spectra)
    assert np.median(apart.diagonal()) < 0.3 * np.median(apart)  # the noise is drawn afresh

    def moved(strength):
        out = pipe(new.labels, 5, spectra=new.spectra, strength=strength, generator=seed())
        return np.median(np.linalg.norm(out.spectra - new.spectra.repeat(5, 0), axis=1))

    assert 1.3 * moved(0) < moved(0.3) < moved(1) / 1.3


def test_a_blend_walks_from_one_class_to_the_other(pipe):
    ends = pipe([0, 2], diversity=0).spectra
    walk = pipe(0, 5, blend_with=2, blend=np.linspace(0, 1, 5), diversity=0)
    shares = distances(walk.spectra, ends)[:, 0] / np.linalg.norm(ends[0] - ends[1])
    np.testing.assert_allclose(shares, np.linspace(0, 1, 5), atol=0.1)
    assert walk.labels.tolist() == ["simulated-00"] * 3 + ["simulated-02"] * 2


@pytest.mark.parametrize("workers", [0, 2])
def test_the_stream_is_fresh_balanced_and_labelled_right(pipe, workers):
    def take():
        stream = SyntheticSpectra(pipe, seed=0, jitter=0, swap=0, diversity=0.2)
        batches = islice(DataLoader(stream, batch_size=300, num_workers=workers), 4)
        return [torch.cat(column).numpy() for column in zip(*batches, strict=True)]

    spectra, ids = take()
    assert len(np.unique(spectra, axis=0)) == 1200 and np.bincount(ids).min() > 350
    np.testing.assert_array_equal(distances(spectra, pipe(diversity=0).spectra).argmin(1), ids)
    np.testing.assert_array_equal(take()[0], spectra)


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
        ({"generator": 0}, "torch.Generator"),
        ({"latents": torch.zeros(3, 2)}, "latents must have shape"),
        ({"spectra": np.ones((1, 7))}, "shape"),
        ({"spectra": np.eye(2, 100), "strength": 2}, "strength"),
        ({"strength": 0.2}, "strength needs spectra"),
        ({"blend": 0.2}, "blend needs blend_with"),
        ({"callback_on_step_end": lambda *_: {"latents": torch.zeros(3)}}, "latents must have"),
        ({"callback_on_step_end": lambda *a: {"latents": a[3]["latents"] / 0}}, "latents holds"),
        ({"blend_with": 1, "blend": [0.1, 0.2]}, "blend must be"),
        ({"output_type": "latent", "diversity": 2}, "act in decoding"),
        ({"callback_on_step_end_tensor_inputs": ["noise"]}, "tensor_inputs"),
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


def test_another_scheduler_gets_a_step_count_that_suits_it(pipe):
    pipe.scheduler = DDIMScheduler.from_config(pipe.scheduler.config)
    with pytest.raises(DiffRamanError, match="num_inference_steps=20 works"):
        pipe(num_inference_steps=8)
    np.testing.assert_array_equal(pipe(generator=seed())[0], pipe(None, 1, 20, generator=seed())[0])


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


def test_latents_come_in_a_tuple_of_four_and_do_not_pass_for_spectra(pipe):
    assert len(pipe(0, output_type="latent", return_dict=False)) == 4
    with pytest.raises(DiffRamanError, match="decode"):
        pipe(0, output_type="latent").to_spectra_set()


def test_from_pipe_leaves_the_precision_of_the_shared_networks(pipe, saved_pipeline):
    half = pipe.from_pretrained(saved_pipeline, dtype=torch.bfloat16)
    assert pipe.from_pipe(half).unet is half.unet and half.unet.dtype == torch.bfloat16
    with pytest.raises(DiffRamanError, match="not torch_dtype"):
        pipe.from_pipe(half, torch_dtype=torch.float32)
    with pytest.raises(DiffRamanError, match="dtype must be"):
        pipe.from_pretrained(saved_pipeline, dtype="auto")


def test_a_scheduler_that_cannot_start_part_of_the_way_makes_no_variations(pipe, tiny_data):
    pipe.scheduler = PNDMScheduler.from_config(pipe.scheduler.config)
    with pytest.raises(DiffRamanError, match="warm-up"):
        pipe(spectra=tiny_data[0], strength=0.3)
