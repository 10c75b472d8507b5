"""Tables of verdicts, for spectra or for whole samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .composition import UNKNOWN, Composition
from .confidence import Predictions

MIXED = "mixed"


@dataclass(frozen=True)
class Verdicts:
    """The results for n spectra or samples, before they are laid out as a table.

    Attributes:
        probabilities, reliability, unknown: As in `Predictions`.
        details: Further columns.
        parts: For each sample, the fraction of each class that is clearly in it.
    """

    probabilities: np.ndarray
    reliability: np.ndarray
    unknown: np.ndarray
    details: dict[str, np.ndarray] = field(default_factory=dict)
    parts: Sequence[Mapping[int, float]] | None = None

    @classmethod
    def of_spectra(cls, predictions: Predictions) -> "Verdicts":
        details = {"typicality": predictions.typicality, "drift": predictions.drift.round(1)}
        return cls(predictions.probabilities, predictions.reliability, predictions.unknown, details)

    @classmethod
    def of_samples(
        cls, predictions: Sequence[Predictions], compositions: Sequence[Composition]
    ) -> "Verdicts":
        """Average each sample's known spectra.

        A sample is unknown if most of its spectra are, and no mixture explains them.
        Multiplying the probabilities would treat the spectra of one culture as independent.
        """
        rows = []
        for own, composition in zip(predictions, compositions, strict=True):
            used = ~own.unknown | (own.unknown.mean() > 0.5)
            unknown = own.unknown.mean() > 0.5 and composition.fractions[0, -1] > 0
            mean = own.probabilities[used].mean(0)
            agreeing = ~own.unknown & (own.probabilities.argmax(1) == mean.argmax())
            counts = (len(used), agreeing.sum(), own.unknown.sum(), np.median(own.drift).round(1))
            rows.append((mean, own.reliability[used].mean(), unknown, *counts))
        probabilities, reliability, unknown, *details = map(np.array, zip(*rows, strict=True))
        titles = ("spectra", "agreeing", "unknown_spectra", "drift")
        parts = [{k: own.fractions[0, k] for k in own.parts.tolist()} for own in compositions]
        return cls(
            probabilities, reliability, unknown, dict(zip(titles, details, strict=True)), parts
        )

    def table(
        self,
        names: np.ndarray,
        groupings: Mapping[str, np.ndarray],
        threshold: float,
        all_probabilities: bool = False,
    ) -> pd.DataFrame:
        """The table of `identify`. A group's probability is the sum of its classes'.

        Args:
            names: Of the classes.
            groupings: Under each title, the group of each class.
            threshold: The probability under which a class is left off the short list.
            all_probabilities: Add a column for each class.
        """
        order = np.argsort(-self.probabilities, axis=1, kind="stable")
        ranked = np.take_along_axis(self.probabilities, order, axis=1)
        columns = {
            "prediction": self._named(names[order[:, 0]], names),
            "unknown": self.unknown,
            "closest": names[order[:, 0]],
            "probability": ranked[:, 0] * self.reliability,
            "runner_up": names[order[:, 1]],
            "runner_up_probability": ranked[:, 1] * self.reliability,
            "short_list": _short_lists(order, (ranked >= threshold).sum(1).clip(1), names),
        }
        if self.parts is not None:
            columns["mixed"] = columns["prediction"] != self._named(columns["closest"], None)
            columns["parts"] = np.array(
                [
                    " + ".join(f"{names[k]} {share:.0%}" for k, share in own.items())
                    for own in self.parts
                ]
            )
        columns |= self.details
        for title, groups in groupings.items():
            while title in columns or f"{title}_probability" in columns:
                title += "_group"
            distinct = np.unique(groups)
            summed = self.probabilities @ (groups[:, None] == distinct)
            columns[title] = self._named(distinct[summed.argmax(1)], groups)
            columns[f"{title}_probability"] = summed.max(1) * self.reliability
        if all_probabilities:
            pairs = zip(names, self.probabilities.T, strict=True)
            columns |= {f"p({name})": own for name, own in pairs}
        return pd.DataFrame(columns)

    def _named(self, closest: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """`closest`, but "unknown", or "mixed" where a sample's parts are in several `groups`."""
        if self.parts is not None and groups is not None:
            mixed = [len(set(groups[list(own)])) > 1 for own in self.parts]
            closest = np.where(mixed, MIXED, closest)
        return np.where(self.unknown, UNKNOWN, closest)


def _short_lists(order: np.ndarray, lengths: np.ndarray, names: np.ndarray) -> list[str]:
    """The first `lengths` classes of each row of `order`, as text."""
    words, rows = names.tolist(), order[:, : lengths.max()].tolist()
    pairs = zip(rows, lengths.tolist(), strict=True)
    return [" | ".join([words[k] for k in row[:length]]) for row, length in pairs]
