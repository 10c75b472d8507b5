"""Which spectra each model is trained and tested on."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import DiffRamanError
from ..labels import class_members
from ..training.data import MIN_PER_CLASS
from .settings import Settings
from .study import Study


@dataclass(frozen=True)
class Split:
    """Row numbers of a `Study`. `train` is shuffled, and `seed` is for whatever trains on it."""

    train: np.ndarray
    test: np.ndarray
    repeat: int
    seed: int

    def with_shots(self, targets: np.ndarray, shots: int | None) -> "Split":
        """The same with the first `shots` of each class, so a smaller set lies within a larger."""
        kept = np.concatenate([own[:shots] for own in class_members(targets[self.train])])
        return replace(self, train=self.train[np.sort(kept)])


def make_splits(study: Study, settings: Settings) -> list[Split]:
    """Repeated cross-validation over the study's units, or repeats on its test set."""
    targets, splits = study.targets, []
    folds = 1 if study.reserved.any() else _fold_count(targets, study.units, settings.folds)
    for repeat in range(settings.repeats_for(folds)):
        rng = np.random.default_rng([settings.seed, repeat])
        parts = np.where(study.reserved, 0, -1)
        if folds > 1:
            parts = _deal(targets, study.units, folds, rng)
        for part in range(folds):
            held = parts == part
            # Tangled replicates can leave a class nothing to learn from. It sits this split out.
            learnt = np.bincount(targets[~held], minlength=len(study.classes)) >= MIN_PER_CLASS
            train, test = (np.flatnonzero(side & learnt[targets]) for side in (~held, held))
            if learnt.sum() > 1 and len(test):
                split = Split(rng.permutation(train), test, repeat, int(rng.integers(2**31)))
                splits.append(split.with_shots(targets, settings.shots))
    if len({unit for split in splits for unit in study.units[split.test].tolist()}) < 2:
        raise DiffRamanError(f"{folds} folds leave too few spectra to train on. Use more folds.")
    return splits


def _fold_count(targets: np.ndarray, units: np.ndarray, most: int) -> int:
    """No more folds than a typical class has units, so that each fold tests most classes."""
    per_class = [len(set(units[rows].tolist())) for rows in class_members(targets)]
    return int(np.clip(np.median(per_class), 2, most))


def _deal(
    targets: np.ndarray, units: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """The fold of each row. A unit goes whole to the fold that has the least of its classes."""
    members = class_members(units)
    filled, parts = np.zeros((folds, targets.max() + 1)), np.empty(len(units), int)
    # Units with many classes go first, while there is still room to keep them apart.
    for unit in sorted(rng.permutation(len(members)), key=lambda u: -len(set(targets[members[u]]))):
        counts = np.bincount(targets[members[unit]], minlength=filled.shape[1])
        part = np.lexsort((filled.sum(axis=1), filled @ counts))[0]
        filled[part] += counts
        parts[members[unit]] = part
    return parts
