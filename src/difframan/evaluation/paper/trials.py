"""The spectra that each trial trains, validates and tests on."""

import math
from dataclasses import replace

import numpy as np

from ...errors import DiffRamanError
from ...labels import class_members
from ..splits import Split, first_of_each_class, make_splits, shuffled_split
from ..study import MIN_PER_CLASS, Study
from .design import PAPER_SIZES, Design

TRAINING_SHARE = 0.6  # as the paper splits the Bacterial Strains set


class Trials:
    """Each trial has a test set, and a shuffled pool whose first spectra are trained on.

    Attributes:
        sizes: The numbers of real spectra per class, ascending.
        held_out: What the test spectra are, in words.
        notes: How the sizes differ from those asked for.
    """

    def __init__(self, study: Study, design: Design) -> None:
        self.study = study
        if design.random_split and study.held_out == "test set":
            raise DiffRamanError("There is a test set, so no random split is needed. Ask for one.")
        if design.random_split or study.held_out == "spectra":
            self.held_out = "a random 40% of each class"
            splits = [_at_random(study, design.seed, trial) for trial in range(design.trial_count)]
        else:
            self.held_out = "a separate set" if study.in_test_set.any() else "whole replicates"
            splits = make_splits(study, design.settings)[: design.trial_count]
        limit = design.test_per_class or (2 if design.quick else None)
        self.splits = [self._with_fewer_tests(split, limit) for split in splits]
        self.sizes, self.notes = self._sizes(design)

    def split(self, trial: int, shots: int) -> Split:
        return self.splits[trial].with_shots(self.study.targets, shots)

    def unseen(self, trial: int, shots: int, count: int) -> np.ndarray:
        """The next `count` spectra of each class in the pool, or as many as every class has."""
        more = min(shots + count, self._available(self.splits[trial]).min())
        return np.setdiff1d(self.split(trial, more).train, self.split(trial, shots).train)

    def validation(self, trial: int, shots: int) -> np.ndarray:
        """Spectra that neither the network nor the generator is trained on."""
        return self.unseen(trial, shots, math.ceil(shots / 2))

    def _available(self, split: Split) -> np.ndarray:
        return np.bincount(self.study.targets[split.train], minlength=len(self.study.classes))

    def _with_fewer_tests(self, split: Split, limit: int | None) -> Split:
        shuffled = np.random.default_rng(split.seed).permutation(split.test)
        return replace(
            split, test=np.sort(first_of_each_class(shuffled, self.study.targets, limit))
        )

    def _sizes(self, design: Design) -> tuple[list[int], list[str]]:
        classes = self.study.classes
        available = np.min([self._available(split) for split in self.splits], axis=0)
        fewest = int(available.min())
        shortage = f"{classes[available.argmin()]!r} has only {fewest} outside a trial's test set"
        if fewest <= MIN_PER_CLASS:
            raise DiffRamanError(
                f"Each class needs {MIN_PER_CLASS + 1} spectra to train and validate on, but "
                f"{shortage}. Leave that class out, or split at random (--random-split)."
            )
        if design.real:
            sizes = sorted({count // len(classes) for count in design.real})
            if sizes[0] < MIN_PER_CLASS or sizes[-1] >= fewest:
                raise DiffRamanError(
                    f"The number of real spectra must be from {MIN_PER_CLASS * len(classes)} to "
                    f"{(fewest - 1) * len(classes)}: there are {len(classes)} classes, "
                    f"{shortage}, and validation needs one."
                )
            return sizes, []
        wanted = [2, 3] if design.quick else [count // len(classes) for count in PAPER_SIZES]
        sizes = np.unique(np.clip(wanted, MIN_PER_CLASS, 2 * fewest // 3)).tolist()
        totals = " and ".join(str(size * len(classes)) for size in sizes)
        note = f"Training on {totals} real spectra in place of the paper's 300 and 600: {shortage}."
        return sizes, [note] if sizes[-1] < wanted[-1] and not design.quick else []


def _at_random(study: Study, seed: int, trial: int) -> Split:
    rng = np.random.default_rng([seed, trial])
    members = [rng.permutation(rows) for rows in class_members(study.targets)]
    parts = [np.split(rows, [round(TRAINING_SHARE * len(rows))]) for rows in members]
    train, test = (np.concatenate(side) for side in zip(*parts, strict=True))
    return shuffled_split(train, test, trial, rng)
