"""Data sets cut into few-shot tasks, and the flags that all benchmarks share.

A task depends only on its data set and its seed, so every method meets the same spectra.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedGroupKFold

from difframan import DiffRamanClassifier, DiffRamanSampler, SpectraSet

MAX_TEST_SPECTRA = 600
MAX_DAYS = 4  # a set with more replicates is taken to have patients, animals or strains

Treatment = Callable[[SpectraSet], SpectraSet]


@dataclass(frozen=True)
class Task:
    """One split of a data set. `spare` holds the spectra that could have been trained on too."""

    name: str
    seed: int
    train: SpectraSet
    spare: SpectraSet
    test: SpectraSet
    use_unlabelled: bool = False

    @property
    def wavenumbers(self) -> np.ndarray:
        return self.train.wavenumbers

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.train.labels)

    @property
    def fit_params(self) -> dict[str, np.ndarray]:
        """The arguments of `fit` beside X and y."""
        params = {"unlabelled": self.spare.spectra} if self.use_unlabelled else {}
        if count_replicates(self.train) > 1:
            params["groups"] = self.train.groups
        return params

    def accuracy(self, predicted: np.ndarray) -> float:
        """The balanced accuracy on the test spectra, in percent."""
        tested = np.unique(self.test.labels)
        return 100 * recall_score(self.test.labels, predicted, labels=tested, average="macro")

    def fit_classifier(self, **settings: Any) -> DiffRamanClassifier:
        model = DiffRamanClassifier(
            wavenumbers=self.wavenumbers, random_state=self.seed, **settings
        )
        return model.fit(self.train.spectra, self.train.labels, **self.fit_params)


def fit_pipeline(train: SpectraSet, seed: int, **settings: Any) -> Any:
    """The generator that a sampler with these settings trains, without replicate names."""
    sampler = DiffRamanSampler(wavenumbers=train.wavenumbers, random_state=seed, **settings)
    return sampler.fit(train.spectra, train.labels).pipeline_


def make_parser(description: str | None, seeds: int = 3) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="a folder of .npz data sets")
    add("--only", nargs="+", default=[""], metavar="NAME", help="sets whose names start like this")
    add("--shots", type=int, default=10, metavar="N", help="training spectra per class (10)")
    add("--seeds", type=int, default=seeds, metavar="N", help=f"splits of each kind ({seeds})")
    add("--first-seed", type=int, default=0, metavar="N")
    return parser


def seed_range(options: argparse.Namespace) -> range:
    return range(options.first_seed, options.first_seed + options.seeds)


def load(path: Path) -> SpectraSet:
    with np.load(path) as arrays:
        return SpectraSet(
            arrays["spectra"], arrays["wavenumbers"], arrays["labels"], arrays.get("groups")
        )


def data_sets(
    options: argparse.Namespace, treat: Treatment | None = None
) -> Iterator[tuple[str, SpectraSet]]:
    """The name and the spectra of each set that the flags select."""
    paths = [p for p in options.data.glob("*.npz") if p.name.startswith(tuple(options.only))]
    if not paths:
        raise SystemExit(f"{options.data} holds no such .npz file.")
    for path in sorted(paths):
        print(path.stem, file=sys.stderr, flush=True)
        yield path.stem, treat(load(path)) if treat else load(path)


def all_tasks(
    options: argparse.Namespace, treat: Treatment | None = None, by_replicate: bool | None = None
) -> Iterator[Task]:
    """The tasks of every set: of one kind of split, or by default of both.

    That default leaves out random splits of patients, as they overstate the accuracy.
    """
    for name, data in data_sets(options, treat):
        kinds = [by_replicate]
        if by_replicate is None:
            kinds = [True] if count_replicates(data) > MAX_DAYS else [False, True]
        for kind in kinds:
            for seed in seed_range(options):
                if task := make_task(name, data, seed, options.shots, kind):
                    yield replace(task, use_unlabelled=getattr(options, "unlabelled", False))


def make_task(
    name: str, data: SpectraSet, seed: int, shots: int = 10, by_replicate: bool = False
) -> Task | None:
    """Hold out whole replicates, or else from each class a third of the smallest class's size.

    Returns None if no replicate can be held out.
    """
    rng, sizes = np.random.default_rng(seed), np.unique(data.labels, return_counts=True)[1]
    if not by_replicate:
        held_out = draw_per_class(data.labels, sizes.min() // 3, rng)
    elif (held_out := held_out_replicates(data, seed)) is None:
        return None
    train = draw_per_class(data.labels, shots, rng, among=~held_out)
    test = draw_per_class(data.labels, MAX_TEST_SPECTRA // len(sizes), rng, among=held_out)
    title = f"{name}, {'new replicate' if by_replicate else 'random split'}"
    return Task(title, seed, data[train], data[~(train | held_out)], data[test])


def draw_per_class(
    labels: np.ndarray, count: int, rng: np.random.Generator, among: np.ndarray | bool = True
) -> np.ndarray:
    """A mask of up to `count` random rows of each class, from those where `among` is True."""
    drawn = [
        rng.permutation(np.flatnonzero((labels == k) & among))[:count] for k in np.unique(labels)
    ]
    return np.isin(np.arange(len(labels)), np.concatenate(drawn))


def count_replicates(data: SpectraSet) -> int:
    return 1 if data.groups is None else len(np.unique(data.groups))


def held_out_replicates(data: SpectraSet, seed: int) -> np.ndarray | None:
    """A mask of a third of the patients, or of one day, which the seeds take in turn.

    That day must hold most of the classes, and must not be the only day of any class.
    """
    if count_replicates(data) == 1:
        return None
    if count_replicates(data) > MAX_DAYS:
        splitter = StratifiedGroupKFold(3, shuffle=True, random_state=seed)
        test = next(splitter.split(data.spectra, data.labels, data.groups))[1]
        return np.isin(data.groups, data.groups[test])
    classes, days = len(set(data.labels)), []
    for day in np.unique(data.groups):
        inside = data.groups == day
        if len(set(data.labels[~inside])) == classes < 2 * len(set(data.labels[inside])):
            days.append(inside)
    return days[seed % len(days)] if days else None
