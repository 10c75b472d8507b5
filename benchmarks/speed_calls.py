"""What speed.py runs in fresh processes. Each function imports only what its job needs."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import difframan
from difframan import read_spectra
from difframan.datasets import simulated


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def simulate(path: str, spectra: str, points: str, classes: str) -> None:
    count = int(spectra)
    each = -(-count // int(classes))
    data = simulated.simulate(each, classes=int(classes), points=int(points), raw=True)[:count]
    if path.endswith(".txt"):
        _write_map(path, data)
    else:
        data.save(path)


def _write_map(path: str, data: difframan.SpectraSet) -> None:
    """As instruments export a map: a line for each spectrum, or for each of its points."""
    shifts = [f"{shift:.3f}" for shift in data.wavenumbers]
    wide = path.endswith("wide.txt")
    with Path(path).open("w") as file:
        file.write("\t".join(["X", "Y", *shifts] if wide else ["#X", "#Y", "#Wave", "#Intensity"]))
        for index, spectrum in enumerate(data.spectra):
            place = f"\n{index % 100}\t{index // 100}"
            parts = ["\t%.2f"] * len(shifts) if wide else [f"{place}\t{s}\t%.2f" for s in shifts]
            file.write(place * wide + "".join(parts) % tuple(spectrum.tolist()))


def read(path: str) -> float:
    return seconds(read_spectra, path)


def train(path: str) -> float:
    from difframan.training import train_pipeline

    return seconds(train_pipeline, read_spectra(path))


def generate(model: str, per_class: str) -> float:
    from difframan.models.devices import pick_device

    pipeline = difframan.DiffRamanPipeline.from_pretrained(model)
    return seconds(pipeline.to(pick_device()), None, int(per_class))


def train_classifier(path: str) -> float:
    return seconds(difframan.DiffRamanClassifier(random_state=0).fit, read_spectra(path))


def identify(classifier: str, path: str) -> float:
    model = difframan.DiffRamanClassifier.from_pretrained(classifier)
    return seconds(model.identify, read_spectra(path))


def evaluate(path: str) -> float:
    from difframan import evaluation

    with tempfile.TemporaryDirectory() as folder:
        return seconds(evaluation.evaluate, read_spectra(path), folder)


def text_map(classifier: str, path: str) -> str:
    """The better of two turns each, which leaves out the imports of the first."""
    from difframan.cli import main

    def command() -> None:
        if main(["identify", classifier, path, "-o", f"{path}.csv"]):
            raise SystemExit(1)

    turns = [(seconds(command), seconds(read_spectra, path)) for _ in range(2)]
    whole, reading = np.min(turns, axis=0)
    return f"{reading} {whole}"


def device() -> str:
    from difframan.models.devices import pick_device

    return pick_device().type


def on_device(name: str) -> str:
    """A row of the GPU table. The times are taken after a short run has woken the device."""
    import torch

    from difframan.evaluation.paper.metrics import likeness
    from difframan.training import FAST, Run, train_pipeline

    data, run = simulated.simulate(10), Run(device=name)
    train_pipeline(data, FAST.with_schedule(steps=10), run).to(name)()
    start = time.perf_counter()
    pipeline = train_pipeline(data, run=run).to(name)
    training, generator = time.perf_counter() - start, torch.Generator(name).manual_seed(0)
    each = 1000
    rate = each * len(pipeline.labels) / seconds(pipeline, None, each, generator=generator)
    made = pipeline(None, 50, generator=generator).to_spectra_set()
    scores = likeness(data, made)
    title = torch.cuda.get_device_name() if name == "cuda" else name
    quality = " | ".join(f"{scores[measure]:.2f}" for measure in ("FD", "Spread", "Novelty"))
    return f"{title} | {training:.1f} | {rate:,.0f} | {quality}"


CALLS: dict[str, Callable[..., object]] = {
    "simulate": simulate,
    "read": read,
    "train": train,
    "generate": generate,
    "train-classifier": train_classifier,
    "identify": identify,
    "evaluate": evaluate,
    "map": text_map,
    "device": device,
    "on-device": on_device,
}

if __name__ == "__main__":
    print(CALLS[sys.argv[1]](*sys.argv[2:]))
