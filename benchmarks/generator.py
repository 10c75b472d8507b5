"""The generator's studies in docs/results.md, on the yardstick's tasks and with its scores.

    python benchmarks/generator.py ingredients YARDSTICK   the default, less each of its parts
    python benchmarks/generator.py fine-tuning YARDSTICK   from scratch, and from two kinds of base

"sd" is the standard deviation of the mean over the sets, from seed to seed.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from difframan import DiffRamanSampler, SpectraSet
from difframan.datasets.simulated import simulate
from difframan.preprocessing.augmentation import EXTRA_DRAWS, jittered
from difframan.training import FAST, factors, stages, train_pipeline

Batch = tuple[np.ndarray, np.ndarray]
Rows = Iterator[tuple[str, Any, dict[str, float]]]

UNTRAINED = replace(FAST, stage_two=lambda count: replace(FAST.stage_two(count), steps=0))
WITHOUT_IN_TRAINING = {
    "removing rays": patch.object(stages, "without_rays", lambda spectra, *_: spectra),
    "denoising means and factors": patch.object(factors, "denoised", lambda rows, *_: rows),
    "each class's own covariance": patch.object(factors, "PRIOR_SPECTRA", 1e6),
    "training the UNet": patch.object(stages, "recipe_for", lambda _: UNTRAINED),
}
WITHOUT_IN_SAMPLING = {"diversity": 1, "guidance_scale": 1, "swap": 0, "jitter": 0}


def data_sets(yardstick: Path) -> Iterator[tuple[str, np.ndarray, Any]]:
    tasks = import_module("tasks")
    for path in sorted((yardstick.resolve().parent / "data").glob("*.npz")):
        yield path.stem, *tasks.prepare(*tasks.load(path))


def cut(name: str, wavenumbers: np.ndarray, rows: Any, seeds: range) -> Iterator[Any]:
    return import_module("tasks").cut(name, wavenumbers, rows, seeds, 10, False)


def fitted(task: Any, **settings: Any) -> DiffRamanSampler:
    sampler = DiffRamanSampler(task.wavenumbers, random_state=task.seed, **settings)
    return sampler.fit(task.train.spectra, task.train.labels)


def faithful(task: Any, sampler: DiffRamanSampler) -> Batch:
    output = sampler.pipeline_(None, 200, generator=torch.Generator().manual_seed(task.seed))
    return output.spectra, output.labels


def scores(task: Any, sampler: DiffRamanSampler) -> dict[str, float]:
    return import_module("generators").score(task, faithful(task, sampler), sampler.sample())


def with_real(task: Any, added: Batch) -> Batch:
    return np.r_[task.train.spectra, added[0]], np.r_[task.train.labels, added[1]]


def ingredients(task: Any) -> Rows:
    generators = import_module("generators")
    for part, change in {"nothing": nullcontext(), **WITHOUT_IN_TRAINING}.items():
        with change:
            sampler = fitted(task)
        yield f"without {part}", task, scores(task, sampler)
        if part == "nothing":
            whole = sampler

    settings, (copies, labels) = whole.get_params(), generators.copies(task)
    draws = np.random.default_rng(task.seed).normal(size=np.add(copies.shape, (0, EXTRA_DRAWS)))
    added = {
        name: whole.set_params(**settings | {name: value}).sample()
        for name, value in WITHOUT_IN_SAMPLING.items()
    }
    added["all four"] = faithful(task, whole)
    added["the generator"] = jittered(copies, 1, draws), labels
    for part, batch in added.items():
        accuracy = generators._network_accuracy(with_real(task, batch), task)
        yield f"without {part}", task, {"network": accuracy}


def fine_tuning(name: str, wavenumbers: np.ndarray, rows: Any, seeds: range) -> Rows:
    """Every other class is new. The rest, with all their spectra, train the base."""
    old = np.isin(rows.labels, np.unique(rows.labels)[1::2])
    sources = {
        "the simulator": simulate(),
        "other classes": SpectraSet(rows.spectra[old], wavenumbers, rows.labels[old]),
    }
    with TemporaryDirectory() as folder:
        bases = {source: Path(folder, source) for source in sources}
        for source, data in sources.items():
            train_pipeline(data).save_pretrained(bases[source])
        for task in cut(name, wavenumbers, rows[~old], seeds):
            for source, base in {"scratch": None, **bases}.items():
                yield f"from {source}", task, scores(task, fitted(task, base=base))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=["ingredients", "fine-tuning"])
    parser.add_argument("yardstick", type=Path, help="the folder that holds measure.py")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    sys.path.insert(0, str(options.yardstick))

    def results() -> Rows:
        for data in data_sets(options.yardstick):
            if options.study == "fine-tuning":
                yield from fine_tuning(*data, range(options.seeds))
                continue
            for task in cut(*data, range(options.seeds)):
                yield from ingredients(task)

    table = pd.DataFrame(
        {"row": row, "set": task.name, "seed": task.seed, **figures}
        for row, task, figures in results()
    ).set_index(["row", "set", "seed"])
    print(table.groupby(["row", "set"], sort=False).mean().round(2).to_string(), end="\n\n")
    by_seed = table.groupby(["row", "seed"], sort=False).mean().groupby("row", sort=False)
    print(by_seed.agg(["mean", ("sd", "std")]).round(2).to_string())


if __name__ == "__main__":
    main()
