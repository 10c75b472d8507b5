"""The generator's ablations in docs/results.md, scored by the yardstick.

    python benchmarks/generator.py unet YARDSTICK     the UNet trained and not, on wound bacteria
    python benchmarks/generator.py jitter YARDSTICK   the lift of jitter, with and without DiffRaman

"sd" is the standard deviation from seed to seed.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from difframan import DiffRamanPipeline, DiffRamanSampler
from difframan.jitter import EXTRA_DRAWS, jittered
from difframan.labels import class_ids
from difframan.training import FAST
from difframan.training.loop import seeded
from difframan.training.objectives import DenoisingLoss
from difframan.training.stages import encode, to_figures

UNTRAINED = replace(FAST, stage_two=lambda count: replace(FAST.stage_two(count), steps=0))
SEEDS = range(3)


def tasks(yardstick: Path, pattern: str, shots: int) -> Iterator[Any]:
    cutting = import_module("tasks")
    for path in sorted((yardstick.resolve().parent / "data").glob(pattern)):
        yield from cutting.cut(
            path.stem, *cutting.prepare(*cutting.load(path)), SEEDS, shots, False
        )


def fitted(task: Any, **settings: Any) -> DiffRamanSampler:
    sampler = DiffRamanSampler(task.wavenumbers, random_state=task.seed, **settings)
    return sampler.fit(task.train.spectra, task.train.labels)


def faithful(pipe: DiffRamanPipeline, seed: int) -> tuple[np.ndarray, np.ndarray]:
    output = pipe(None, 200, generator=torch.Generator().manual_seed(seed))
    return output.spectra, output.labels


@torch.no_grad()
def held_out_loss(pipe: DiffRamanPipeline, test: Any) -> float:
    """Eq. 8 on the latents of unseen spectra, with 20 draws of time and noise for each."""
    classes = class_ids(test.labels, pipe.labels)
    figures, labels = (
        to_figures(test.spectra, classes, pipe.vqvae.config.domain),
        torch.tensor(classes),
    )
    latents = encode(pipe.vqvae, figures, labels)
    loss = DenoisingLoss(pipe.unet, pipe.scheduler, torch.zeros(()))
    with seeded(0):
        return float(np.mean([loss(latents, labels) for _ in range(20)]))


def unet(yardstick: Path) -> Iterator[dict[str, Any]]:
    score = import_module("generators").score
    for shots in (10, 100):
        for task in tasks(yardstick, "wound*.npz", shots):
            for name, recipe in (("untrained", UNTRAINED), ("trained", FAST)):
                sampler = fitted(task, preset=recipe)
                figures = score(task, faithful(sampler.pipeline_, task.seed), sampler.sample())
                loss = held_out_loss(sampler.pipeline_, task.test)
                yield {"row": f"{shots} shots, {name}", "seed": task.seed, "loss": loss, **figures}


def jitter(yardstick: Path) -> Iterator[dict[str, Any]]:
    generators = import_module("generators")
    for task in tasks(yardstick, "*.npz", 10):
        sampler, (copies, labels) = fitted(task), generators.copies(task)
        draws = np.random.default_rng(task.seed).normal(size=np.add(copies.shape, (0, EXTRA_DRAWS)))
        added = {
            "copies": (copies, labels),
            "copies with jitter": (jittered(copies, 1, draws), labels),
            "faithful DiffRaman": faithful(sampler.pipeline_, task.seed),
            "sampler without jitter": sampler.set_params(jitter=0).sample(),
        }
        for name, (spectra, labels) in added.items():
            mixed = np.r_[task.train.spectra, spectra], np.r_[task.train.labels, labels]
            yield {
                "row": name,
                "seed": task.seed,
                "network": generators._network_accuracy(mixed, task),
            }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("ablation", choices=["unet", "jitter"])
    parser.add_argument("yardstick", type=Path, help="the folder that holds measure.py")
    options = parser.parse_args()
    sys.path.insert(0, str(options.yardstick))
    rows = pd.DataFrame({"unet": unet, "jitter": jitter}[options.ablation](options.yardstick))
    by_seed = rows.groupby(["row", "seed"], sort=False).mean().groupby("row", sort=False)
    print(by_seed.agg(["mean", ("sd", "std")]).round(3).to_string())


if __name__ == "__main__":
    main()
