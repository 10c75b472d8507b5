"""Balanced accuracy, with intervals that allow for splits that share their spectra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """In percent or percentage points, with the ends of its interval and its standard error."""

    mean: float
    low: float
    high: float
    error: float

    @classmethod
    def from_fractions(cls, *values: float | np.ndarray) -> "Estimate":
        return cls(*(round(100 * float(value), 2) + 0.0 for value in values))


@dataclass(frozen=True)
class HeldOut:
    """What was tested, with an entry for each case in each split that tested it.

    The scores take one predicted class for each entry. Every class counts the same, and so does
    every case of a class, however often it was tested.

    Attributes:
        cases: A number for the spectrum, or for the sample after `per_sample`.
        splits: The number of the split.
        truth: The true class.
        units: A number for the replicate, or for the spectrum where replicates are unknown.
    """

    cases: np.ndarray
    splits: np.ndarray
    truth: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray, units: np.ndarray, tests: Sequence[np.ndarray]) -> "HeldOut":
        """`targets` and `units` describe all rows, and `tests` holds each split's test rows."""
        rows = np.concatenate(tests)
        splits = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
        return cls(rows, splits, targets[rows], units[rows])

    def per_sample(self, samples: np.ndarray) -> tuple["HeldOut", np.ndarray]:
        """The same with samples as cases, and for each entry here its entry there.

        `samples` numbers the sample of each case. A sample lies within one unit and one class.
        """
        cases = samples[self.cases]
        _, first, entries = np.unique(
            [self.splits, cases], axis=1, return_index=True, return_inverse=True
        )
        pooled = HeldOut(cases[first], self.splits[first], self.truth[first], self.units[first])
        return pooled, entries.ravel()

    @cached_property
    def case_weights(self) -> np.ndarray:
        """The entries of each case together weigh 1."""
        return 1 / np.bincount(self.cases)[self.cases]

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = self.case_weights / np.bincount(self.truth, self.case_weights)[self.truth]
        return weights / weights.sum()

    def accuracy(self, predicted: np.ndarray) -> Estimate:
        return self._estimate((predicted == self.truth).astype(float), minimum=0)

    def gain(self, predicted: np.ndarray, other: np.ndarray) -> Estimate:
        """How far `predicted` is ahead of `other`, compared case by case."""
        return self._estimate(1.0 * (predicted == self.truth) - (other == self.truth), minimum=-1)

    def by_split(self, predicted: np.ndarray) -> np.ndarray:
        """The accuracy in each split, with each case's weight as in the whole."""
        right = np.bincount(self.splits, self._weights * (predicted == self.truth))
        return 100 * right / np.bincount(self.splits, self._weights)

    def confusion(self, predicted: np.ndarray, classes: int) -> np.ndarray:
        """The percentage of each true class (row) given each name. NaN for an untested class."""
        table = np.zeros((classes, classes))
        np.add.at(table, (self.truth, predicted), self._weights)
        return row_percentages(table)

    def _estimate(self, values: np.ndarray, minimum: float) -> Estimate:
        """A t interval whose variance is clustered in two ways: by what was tested, and by split.

        More repeats shrink only the second part, since they test the same cases again. The plain
        standard error over splits overlooks the first part.
        """
        mean = float(self._weights @ values)
        residuals = self._weights * (values - mean)
        by_split, split_dof = self._clustered_variance(residuals, self.splits)
        # Add one right and one wrong case, so that a perfect score has an interval too.
        min_variance = 2 / len(np.unique(self.cases)) ** 2
        margins = []
        # A few replicates can agree by luck, so the interval is no narrower than by single cases.
        for clusters in (self.units, self.cases):
            by_tested, dof = self._clustered_variance(residuals, clusters)
            by_tested += min_variance
            variance = by_tested + by_split
            satterthwaite_dof = variance**2 / (by_tested**2 / dof + by_split**2 / split_dof)
            t = stats.t.ppf((1 + LEVEL) / 2, min(satterthwaite_dof, dof))
            margins.append((t * variance**0.5, variance**0.5))
        margin, error = max(margins)
        ends = np.clip([mean - margin, mean + margin], minimum, 1)
        return Estimate.from_fractions(mean, *ends, error)

    def _clustered_variance(
        self, residuals: np.ndarray, clusters: np.ndarray
    ) -> tuple[float, float]:
        """The variance of the mean if clusters are independent, and its degrees of freedom."""
        clusters = np.unique(clusters, return_inverse=True)[1]
        totals, shares = np.bincount(clusters, residuals), np.bincount(clusters, self._weights)
        if len(totals) < 2:
            return 0.0, 1.0
        effective = 1 / float(shares @ shares)  # the effective number of clusters
        return float(totals @ totals * effective / (effective - 1)), max(effective - 1, 1.0)


def row_percentages(table: np.ndarray) -> np.ndarray:
    """Each row scaled to a sum of 100. NaN for an empty one."""
    totals = table.sum(axis=1, keepdims=True)
    return 100 * table / np.where(totals > 0, totals, np.nan)
