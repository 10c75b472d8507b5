"""Every entry point on a GPU. Each test also runs on the CPU, so that it is known to work."""

import json

import numpy as np
import pytest
import torch
from torch.nn.modules.module import register_module_forward_pre_hook

from difframan import (
    DiffRamanClassifier,
    DiffRamanError,
    DiffRamanRestorePipeline,
    DiffRamanSampler,
    read_spectra,
)
from difframan.baselines import ConditionalDCGAN, ConditionalVAE, PixelDDPM
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.evaluation import Settings, evaluate
from difframan.models.devices import pick_device
from difframan.training import FAST, Run, Schedule, train_pipeline
from difframan.training.loop import fit

GPU = pick_device().type
NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(GPU == "cpu", reason="there is no GPU")]
BRIEF = FAST.with_schedule(steps=5)


@pytest.fixture(params=["cpu", pytest.param(GPU, marks=NEEDS_GPU, id="gpu")])
def device(request):
    return request.param


@pytest.fixture
def learning_on():
    """The kinds of device on which layers were trained, as the test goes."""
    kinds = set()

    def note(layer, inputs):
        if layer.training and torch.is_grad_enabled():
            kinds.update(weight.device.type for weight in layer.parameters(recurse=False))

    with register_module_forward_pre_hook(note):
        yield kinds


class Line(torch.nn.Module):
    """Least squares, with a note of the precision that it ran in."""

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def forward(self, inputs, targets):
        outputs = self.layer(inputs)[:, 0]
        self.dtype = outputs.dtype
        return (outputs - targets).square().mean()


@pytest.mark.parametrize("precision", ["no", "bf16", "fp16"])
def test_the_loop_finds_a_line_in_each_precision(device, precision, learning_on):
    inputs, line = torch.randn(64, 2, generator=torch.Generator().manual_seed(0)), Line()
    data = inputs, inputs @ torch.tensor([1.0, -2.0])
    fit(
        line,
        data,
        Schedule(200, 16, 0.1, anneal=True),
        Run(device=device, mixed_precision=precision),
        "line",
    )
    assert line.layer.weight[0].tolist() == pytest.approx([1, -2], abs=0.03)
    half = {"bf16": torch.bfloat16, "fp16": torch.float32 if device == "cpu" else torch.float16}
    assert line.dtype == half.get(precision, torch.float32)
    assert learning_on == {device} and line.layer.weight.is_cpu


def test_a_generator_keeps_each_class_s_mean_and_spread(device, learning_on):
    real = simulate(60, classes=2, points=100)
    pipeline = train_pipeline(real, FAST.with_schedule(steps=150), Run(device=device)).to(device)
    assert learning_on == {device}
    made = pipeline(None, 300, generator=torch.Generator(device).manual_seed(0))
    for name in pipeline.labels:
        own, theirs = (data.spectra[data.labels == name] for data in (made, real))
        spread = np.linalg.norm(theirs.std(0))
        assert np.linalg.norm(own.mean(0) - theirs.mean(0)) < 0.35 * spread
        assert 0.75 < np.linalg.norm(own.std(0)) / spread < 1.35


def test_a_cpu_generator_gives_the_same_spectra_on_any_device(device, pipe):
    def spectra():
        return pipe(None, 4, generator=torch.Generator().manual_seed(0)).spectra

    expected = spectra()
    pipe.to(device)
    np.testing.assert_allclose(spectra(), expected, atol=0.02)


def test_a_seed_gives_the_same_weights_and_a_given_vqvae_stays_on_its_device(
    device, pipe, tiny_data
):
    pipe.to(device)
    first, again = (
        train_pipeline(tiny_data, BRIEF, Run(device=device), vqvae=pipe.vqvae) for _ in range(2)
    )
    torch.testing.assert_close(first.unet.state_dict(), again.unet.state_dict(), atol=0, rtol=0)
    assert pipe.vqvae.device.type == device


def test_restoring_gives_the_same_on_any_device(device, pipe, tiny_data):
    restore = DiffRamanRestorePipeline.from_pipe(pipe)
    expected = restore(tiny_data).spectra
    np.testing.assert_allclose(restore.to(device)(tiny_data).spectra, expected, atol=0.02)


def test_generate_repeats_itself(device, saved_pipeline, tmp_path):
    files = [tmp_path / f"{name}.csv" for name in "ab"]
    for file in files:
        command = ["generate", str(saved_pipeline), "-o", str(file), "--for-training"]
        assert main([*command, "--per-class", "3", "--device", device]) == 0
    assert files[0].read_bytes() == files[1].read_bytes() and len(read_spectra(files[0])) == 9


def test_the_sampler_trains_and_samples_where_it_is_told(device, tiny_data, learning_on):
    sampler = DiffRamanSampler(preset=BRIEF, n_per_class=2, device=device)
    assert len(sampler.fit_resample(tiny_data.spectra, tiny_data.labels)[0]) == len(tiny_data) + 6
    assert learning_on == {device} == {sampler.pipeline_.device.type}


def test_the_classifier_s_network_trains_where_it_is_told(device, tiny_data, learning_on):
    classifier = DiffRamanClassifier(
        network="compact", network_steps=3, synthetic_per_class=0, device=device
    )
    assert (classifier.fit(tiny_data).predict(tiny_data) == tiny_data.labels).mean() > 0.6
    assert learning_on == {device}


@pytest.mark.parametrize(
    "baseline",
    [ConditionalVAE(1), ConditionalDCGAN(1), PixelDDPM(1, channels=(8,) * 4, inference_steps=50)],
    ids=["cvae", "cdcgan", "ddpm"],
)
def test_baselines_train_and_sample(device, baseline, tiny_data, learning_on):
    assert baseline.fit(tiny_data, device=device).sample(1).spectra.shape == (3, 100)
    assert learning_on == {device}


def test_evaluate_and_reproduce(device, tiny_data, tmp_path, learning_on):
    brief = {"folds": 2, "repeats": 1, "curve": (), "steps": 3, "synthetic": 4, "preset": BRIEF}
    evaluate(tiny_data, tmp_path / "a", settings=Settings(**brief, device=device, workers=1))
    assert len(json.loads((tmp_path / "a/report.json").read_bytes())["methods"]) == 9
    flags = f"--quick --only table3 --method real fast --protocol both --real 6 --device {device}"
    source = str(tiny_data.save(tmp_path / "lab.npz"))
    assert main(["reproduce", source, "-o", str(tmp_path / "b"), *flags.split()]) == 0
    assert learning_on == {device}


@pytest.mark.parametrize("command", ["evaluate", "demo", "reproduce"])
def test_a_missing_device_is_refused_before_any_work(command, tmp_path, capsys):
    assert main([command, "simulated", "-o", str(tmp_path / "out"), "--device", "cuda:99"]) == 2
    assert "choose from cpu" in capsys.readouterr().err and not list(tmp_path.iterdir())
    with pytest.raises(DiffRamanError, match="no device"):
        pick_device("abacus")
