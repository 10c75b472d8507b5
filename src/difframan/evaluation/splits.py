"""Which spectra each model is trained and tested on."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..errors import DiffRamanError
from ..labels import label_members
from .settings import Settings
from .study import MIN_PER_CLASS, Study


@dataclass(frozen=True)
class Split:
    """Row numbers. `train` is shuffled, and `seed` is for whatever trains on it."""

    train: np.ndarray
    test: np.ndarray
    repeat: int
    seed: int

    def with_shots(self, targets: np.ndarray, shots: int | None) -> "Split":
        """The same split with fewer spectra to train on. A smaller set lies within a larger."""
        return replace(self, train=first_of_each_class(self.train, targets, shots))


def first_of_each_class(rows: np.ndarray, targets: np.ndarray, count: int | None) -> np.ndarray:
    kept = np.concatenate([members[:count] for members in label_members(targets[rows])])
    return rows[np.sort(kept)]


def make_splits(study: Study, settings: Settings) -> list[Split]:
    """Repeated cross-validation over the study's units, or repeats on its test set."""
    if study.in_test_set.any():
        sides = np.flatnonzero(~study.in_test_set), np.flatnonzero(study.in_test_set)
        splits = [
            shuffled_split(*sides, repeat, np.random.default_rng([settings.seed, repeat]))
            for repeat in range(settings.repeats_for(1))
        ]
    else:
        folds = fold_count(study.targets, study.units, settings.folds)
        splits = [
            split
            for repeat in range(settings.repeats_for(folds))
            for split in cross_validation(study.targets, study.units, folds, settings.seed, repeat)
        ]
        if len({unit for split in splits for unit in study.units[split.test].tolist()}) < 2:
            raise DiffRamanError(
                f"{folds} folds leave too few spectra to train on. Use more folds."
            )
    return [split.with_shots(study.targets, settings.shots) for split in splits]


def shuffled_split(
    train: np.ndarray, test: np.ndarray, repeat: int, rng: np.random.Generator
) -> Split:
    return Split(rng.permutation(train), test, repeat, int(rng.integers(2**31)))


def fold_count(targets: np.ndarray, units: np.ndarray, limit: int) -> int:
    """No more folds than a typical class has units, so that each fold tests most classes."""
    per_class = [len(np.unique(units[rows])) for rows in label_members(targets)]
    return int(np.clip(np.median(per_class), 2, limit))


def cross_validation(
    targets: np.ndarray, units: np.ndarray, folds: int, seed: int, repeat: int = 0
) -> list[Split]:
    """Stratified folds of whole units.

    A class is left out of a split that would leave it too few spectra to train on, and a split is
    left out if fewer than two classes remain.
    """
    rng = np.random.default_rng([seed, repeat])
    # One entry for each class in each unit, so that the folds get equal numbers of patients.
    classes, groups = np.unique([targets, units], axis=1)
    if np.bincount(classes).max() < folds:
        return []
    mixed_units = len(np.unique(groups)) < len(groups)
    splitter = (StratifiedGroupKFold if mixed_units else StratifiedKFold)(
        folds, shuffle=True, random_state=int(rng.integers(2**31))
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        parts = [
            part for _, part in splitter.split(groups, classes, groups if mixed_units else None)
        ]

    splits = []
    for part in parts:
        held_out = np.isin(units, groups[part])
        trained = np.bincount(targets[~held_out], minlength=targets.max() + 1) >= MIN_PER_CLASS
        train, test = (np.flatnonzero(side & trained[targets]) for side in (~held_out, held_out))
        if trained.sum() > 1 and len(test):
            splits.append(shuffled_split(train, test, repeat, rng))
    return splits
