"""The Python calls that speed.py times in fresh processes, in this checkout or an older one.

Each function returns seconds by job. It uses documented names alone, and imports what it needs
before the clock starts.
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Seconds = dict[str, float]
TRAIN, SAMPLE = "train on 300 spectra", "generate 600 spectra"


def once(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The time of one call, and its result."""
    start = timeit.default_timer()
    result = work(*arguments, **options)
    return timeit.default_timer() - start, result


def typical(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time, after one call to warm up."""
    return statistics.median(timeit.repeat(work, number=1, repeat=1 + repeats)[1:])


def default_recipe(path: str) -> Seconds:
    from difframan import DiffRamanSampler, read_spectra

    data = read_spectra(path)
    sampler = DiffRamanSampler(wavenumbers=data.wavenumbers, random_state=0)
    training, _ = once(sampler.fit, data.spectra, data.labels)
    labels = np.resize(np.unique(data.labels), 600).tolist()
    return {TRAIN: training, SAMPLE: typical(lambda: sampler.pipeline_(labels=labels))}


def paper_recipe() -> Seconds:
    """Extrapolated from single steps of a stock UNet that is a little smaller than the paper's.

    The paper trains for 1,000 epochs, which is 10,000 batches of 32, and samples in 500 steps. Its
    VQ-VAE is not counted, so its true times are longer.
    """
    import torch
    from diffusers import UNet2DModel

    channels = {"in_channels": 16, "out_channels": 16, "block_out_channels": (64, 128)}
    blocks = {f"{way.lower()}_block_types": [f"{way}Block2D"] * 2 for way in ("Down", "Up")}
    unet = UNet2DModel(8, norm_num_groups=8, num_class_embeds=30, **channels, **blocks)
    optimizer = torch.optim.Adam(unet.parameters(), fused=True)

    def forward(batch_size: int) -> torch.Tensor:
        return unet(torch.randn(batch_size, 16, 8, 8), 5, torch.arange(batch_size) % 30).sample

    def training_step() -> None:
        unet.zero_grad()
        torch.mean(forward(32) ** 2).backward()
        optimizer.step()

    training = 10_000 * typical(training_step, 20)
    with torch.inference_mode():
        return {TRAIN: training, SAMPLE: 500 * typical(lambda: forward(600), 5)}


def classifier(train_path: str, test_path: str) -> Seconds:
    from difframan import DiffRamanClassifier

    train, test = dict(np.load(train_path)), np.load(test_path)["spectra"]
    model = DiffRamanClassifier(wavenumbers=train["wavenumbers"], random_state=0)
    arguments = train["spectra"], train["labels"], train["groups"]
    return {"both": typical(lambda: model.fit(*arguments).predict(test))}


def minirocket(train_path: str, test_path: str) -> Seconds:
    """With all cores, and without the time in which numba compiles it."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    train, test = dict(np.load(train_path)), np.load(test_path)["spectra"]
    model = MiniRocketClassifier(n_jobs=-1, random_state=0)
    return {"both": typical(lambda: model.fit(train["spectra"], train["labels"]).predict(test))}


def python_calls(path: str) -> Seconds:
    import difframan
    from difframan.training import train_pipeline

    data, model = difframan.read_spectra(path), difframan.DiffRamanClassifier(random_state=0)
    training, pipeline = once(train_pipeline, data)
    labels = data.labels.tolist()
    calls = {
        "`read_spectra`": lambda: difframan.read_spectra(path),
        "`pipe()`": lambda: pipeline(labels=labels),
        "`fit`": lambda: model.fit(data),
        "`identify()`": lambda: model.identify(data),
    }
    if hasattr(difframan, "DiffRamanRestorePipeline"):  # version 0.1.0 has neither of these
        restore = difframan.DiffRamanRestorePipeline.from_pipe(pipeline)
        calls["`restore()`"] = lambda: restore(data.spectra)
        calls["`composition()`"] = lambda: model.composition(data.spectra, samples=labels)
    return {"`train_pipeline`": training} | {job: typical(call, 1) for job, call in calls.items()}


def paper_preset(path: str) -> Seconds:
    from difframan import read_spectra
    from difframan.training import PAPER, train_pipeline

    training, pipeline = once(train_pipeline, read_spectra(path), PAPER.with_schedule(steps=30))
    return {"train 30 steps of each stage": training, "generate 30 spectra": once(pipeline)[0]}


def on_device(path: str, kind: str) -> Seconds:
    from difframan import read_spectra
    from difframan.models.devices import pick_device
    from difframan.training import FAST, Run, train_pipeline

    device = pick_device().type if kind == "gpu" else "cpu"
    if kind == "gpu" and device == "cpu":
        raise SystemExit("There is no GPU here.")
    data, run = read_spectra(path), Run(device=device)
    train_pipeline(data, FAST.with_schedule(steps=10), run).to(device)()  # to wake the device
    training, pipeline = once(train_pipeline, data, run=run)
    sampling, _ = once(pipeline.to(device), num_spectra_per_label=1000)
    return {TRAIN: training, "generate 30,000 spectra": sampling}


if __name__ == "__main__":
    Path("seconds.json").write_text(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
