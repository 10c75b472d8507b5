"""Balanced accuracy, and intervals that allow for splits that share their spectra."""

from collections.abc import Sequence
from dataclasses import dataclass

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


def row_percentages(table: np.ndarray) -> np.ndarray:
    """Each row scaled to a sum of 100. NaN for an empty one."""
    totals = table.sum(axis=1, keepdims=True)
    return 100 * table / np.where(totals > 0, totals, np.nan)


class Scorer:
    """Scores answers, given in the order of the splits' test rows laid end to end.

    Every class weighs the same, and so does every spectrum of a class however often it was tested.

    Args:
        targets: The class of each row of the study.
        units: Its replicate, or its own number where replicates are unknown.
        tests: The test rows of each split.
    """

    def __init__(self, targets: np.ndarray, units: np.ndarray, tests: Sequence[np.ndarray]) -> None:
        self.rows = np.concatenate(tests)
        self.splits = np.repeat(np.arange(len(tests)), [len(rows) for rows in tests])
        self.truth, self.units = targets[self.rows], units[self.rows]
        self.class_count = int(targets.max()) + 1
        sizes = np.bincount(targets[np.unique(self.rows)])
        weights = 1 / (sizes[self.truth] * np.bincount(self.rows)[self.rows])
        self.weights = weights / weights.sum()

    def accuracy(self, answers: np.ndarray) -> Estimate:
        return self._estimate((answers == self.truth).astype(float), least=0)

    def gain(self, answers: np.ndarray, others: np.ndarray) -> Estimate:
        """How far `answers` are ahead of `others`, spectrum by spectrum."""
        return self._estimate(1.0 * (answers == self.truth) - (others == self.truth), least=-1)

    def by_split(self, answers: np.ndarray) -> np.ndarray:
        """The accuracy in each split, with each spectrum's weight as in the whole."""
        right = np.bincount(self.splits, self.weights * (answers == self.truth))
        return 100 * right / np.bincount(self.splits, self.weights)

    def confusion(self, answers: np.ndarray) -> np.ndarray:
        """The percentage of each true class (row) given each answer. NaN for an untested class."""
        table = np.zeros((self.class_count, self.class_count))
        np.add.at(table, (self.truth, answers), self.weights)
        return row_percentages(table)

    def _estimate(self, values: np.ndarray, least: float) -> Estimate:
        """A t interval with errors clustered two ways: by what was tested, and by split.

        More repeats shrink only the second part. The first stays, since they test the same spectra
        again, and that is what the plain standard error over splits overlooks.
        """
        mean = float(self.weights @ values)
        residuals = self.weights * (values - mean)
        by_split, split_freedom = self._clustered(residuals, self.splits)
        # As if one more spectrum had gone each way, so that a perfect score has an interval too.
        least_variance = 2 / len(np.unique(self.rows)) ** 2
        margins = []
        # A few replicates can agree by luck, but cannot be surer than their spectra are.
        for tested in (self.units, self.rows):
            by_tested, freedom = self._clustered(residuals, tested)
            by_tested += least_variance
            variance = by_tested + by_split
            satterthwaite = variance**2 / (by_tested**2 / freedom + by_split**2 / split_freedom)
            reach = stats.t.ppf((1 + LEVEL) / 2, min(satterthwaite, freedom))
            margins.append((reach * variance**0.5, variance**0.5))
        margin, error = max(margins)
        ends = np.clip([mean, mean - margin, mean + margin], least, 1)
        return Estimate(*(round(100 * float(value), 2) + 0.0 for value in (*ends, error)))

    def _clustered(self, residuals: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
        """The variance of the mean if clusters are independent, and its degrees of freedom."""
        clusters = np.unique(clusters, return_inverse=True)[1]
        totals, shares = np.bincount(clusters, residuals), np.bincount(clusters, self.weights)
        if len(totals) < 2:
            return 0.0, 1.0
        effective = 1 / float(shares @ shares)  # how many equal clusters these are worth
        return float(totals @ totals * effective / (effective - 1)), max(effective - 1, 1.0)
