"""What each method said of the held-out spectra, and of the held-out samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...io import SpectraSet
from ...io.vocabulary import SOURCE_ROW
from ...labels import class_means
from ..jobs import ModelJob
from ..roc import Bootstrap
from ..runner import Runner
from ..scores import HeldOut
from ..splits import Split
from ..study import Study


@dataclass(frozen=True)
class Predictions:
    """
    Attributes:
        probabilities: By method, a row for each entry of `held_out` and a column for each class.
        rows: For each entry, a row of the study: the spectrum, or one of the sample's spectra.
    """

    study: Study
    splits: Sequence[Split]
    held_out: HeldOut
    probabilities: Mapping[str, np.ndarray]
    rows: np.ndarray

    @classmethod
    def gather(cls, runner: Runner, jobs: Mapping[str, Sequence[ModelJob]]) -> "Predictions":
        """`jobs` holds each method's finished jobs, which are on the same splits."""
        study, splits = runner.study, [job.split for job in next(iter(jobs.values()))]
        held_out = HeldOut.of(study.targets, study.units, [split.test for split in splits])
        probabilities = {
            key: np.concatenate([runner[job]["probabilities"] for job in own])
            for key, own in jobs.items()
        }
        return cls(study, splits, held_out, probabilities, held_out.cases)

    def per_sample(self) -> "Predictions":
        """A sample's probabilities are the mean of those of its spectra.

        A sample is the spectra of one class in one replicate, with one name if samples have names.
        """
        names = np.unique(self.study.samples, return_inverse=True)[1]
        keys = [self.study.units, self.study.targets, names]
        numbers = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
        samples, entries = self.held_out.per_sample(numbers)
        means = {key: class_means(own, entries) for key, own in self.probabilities.items()}
        first = np.unique(entries, return_index=True)[1]
        return replace(self, held_out=samples, probabilities=means, rows=self.rows[first])

    def predicted(self, method: str) -> np.ndarray:
        return self.probabilities[method].argmax(axis=1)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.held_out)

    def table(self, tested: SpectraSet | None = None) -> pd.DataFrame:
        """A row for each method and entry. Given the `tested` data, it says which spectrum."""
        study, splits = self.study, self.held_out.splits
        columns = {
            "repeat": np.array([split.repeat + 1 for split in self.splits])[splits],
            "split": splits + 1,
        }
        if tested is not None:
            rows = study.input_rows[self.rows]
            columns["row"] = tested.columns.get(SOURCE_ROW, np.arange(1, len(tested) + 1))[rows]
            columns |= {"file": tested.columns["file"][rows]} if "file" in tested.columns else {}
        columns["replicate"] = study.replicates[self.rows]
        columns |= {"sample": study.samples[self.rows]} if (study.samples != "").any() else {}
        columns["label"] = study.labels[self.rows]
        return pd.concat(
            pd.DataFrame(
                {"method": key, **columns, "predicted": np.array(study.classes)[own.argmax(axis=1)]}
                | {f"p({name})": p for name, p in zip(study.classes, own.T, strict=True)}
            )
            for key, own in self.probabilities.items()
        )
