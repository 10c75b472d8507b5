"""The report's check of DiffRaman's spectra: whether they look real, and whether they are new."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...io import SpectraSet
from ..jobs import GeneratorJob
from ..methods import Method
from ..realism import (
    COPY_DISTANCE,
    Neighbours,
    detection_auc,
    nearest_training_spectra,
    without_laser_line,
)
from ..runner import Runner
from ..settings import Settings
from ..splits import Split, cross_validation, first_of_each_class
from ..study import Study

_SPECTRA = 600  # to draw from each generator, but from 20 to 100 of each class


@dataclass(frozen=True)
class Realism:
    """The spectra of one split, with no laser line, and what was measured on them.

    Attributes:
        neighbours, held_out_neighbours: Of the synthetic spectra, and of the held-out ones.
        detection: The forest's AUC, or None if the data is too small to halve.
    """

    train: SpectraSet
    held_out: SpectraSet
    synthetic: SpectraSet
    neighbours: Neighbours
    held_out_neighbours: Neighbours
    detection: dict[str, Any] | None

    def copying(self) -> dict[str, Any]:
        distances = self.neighbours.distances
        return {
            "checked": len(distances),
            "copies": int((distances < COPY_DISTANCE).sum()),
            "closest": round(float(distances.min()), 2),
            "synthetic": round(float(np.median(distances)), 2),
            "held_out": round(float(np.median(self.held_out_neighbours.distances)), 2),
        }


@dataclass(frozen=True)
class RealismCheck:
    """
    Attributes:
        split, shown: The split that the figures show, and the job of its faithful spectra.
        halves: For the forest, the rows of each half of the data and the job of its generator.
    """

    split: Split
    shown: GeneratorJob
    halves: Sequence[tuple[np.ndarray, GeneratorJob]]

    @classmethod
    def plan(
        cls, study: Study, methods: Sequence[Method], splits: Sequence[Split], settings: Settings
    ) -> "RealismCheck | None":
        """None if no method uses DiffRaman."""
        generator = next((m.generator for m in methods if m.key.endswith("+difframan")), None)
        if generator is None:
            return None
        per_class = int(np.clip(_SPECTRA // len(study.classes), 20, 100))

        def job(split: Split) -> GeneratorJob:
            train = first_of_each_class(split.train, study.targets, settings.shots)
            return GeneratorJob(generator, train, split.seed, per_class, faithful=True)

        # The rows of a test set come last, so leaving them out keeps the others' numbers.
        targets = study.targets[~study.in_test_set]
        units = study.units if study.held_out == "replicates" else np.arange(len(targets))
        halves = cross_validation(targets, units, 2, settings.seed)
        pairs = [(half.train, job(half)) for half in halves] if len(halves) == 2 else []
        return cls(splits[0], job(splits[0]), pairs)

    @property
    def jobs(self) -> list[GeneratorJob]:
        return [self.shown, *(job for _, job in self.halves)]

    def result(self, runner: Runner) -> Realism:
        study, count = runner.study, self.shown.per_class

        def real(rows: np.ndarray) -> SpectraSet:
            return without_laser_line(study[first_of_each_class(rows, study.targets, count)])

        train = without_laser_line(study[self.split.train])
        held_out = real(np.random.default_rng(self.split.seed).permutation(self.split.test))
        synthetic = without_laser_line(runner.spectra(self.shown))
        # A generator trains on the first rows of its half, so the forest gets the last.
        halves = [(real(r[::-1]), without_laser_line(runner.spectra(j))) for r, j in self.halves]
        detection = asdict(detection_auc(halves)) if halves else None
        neighbours = [nearest_training_spectra(train, own) for own in (synthetic, held_out)]
        return Realism(train, held_out, synthetic, neighbours[0], neighbours[1], detection)
