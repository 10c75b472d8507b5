"""Sensitivity, specificity and ROC curves of one class against the rest, with their intervals.

The variance of each comes from a bootstrap of whole units, such as patients. It is turned into the
number of independent cases that would give it, and the interval is the exact binomial one for that
number (Korn and Graubard's method). Plain percentiles of the bootstrap would be too narrow for a
few replicates, and would have no width at 100%.
"""

import numpy as np
from scipy import stats
from scipy.sparse import coo_array

from ..labels import label_members
from .scores import LEVEL, Estimate, HeldOut

_TAIL = (1 - LEVEL) / 2
RESAMPLES = 400
MAX_THRESHOLDS = 200
PATIENT_CORRELATION = 0.25  # between the outcomes of one patient's spectra, before any is seen
FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)


class Bootstrap:
    """Resamples of held-out cases. `positive` is always a mask with a value for each entry."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out = held_out
        self.units = np.unique(held_out.units, return_inverse=True)[1]
        # Units of a single class are drawn within their class, so that every resample has each.
        units, classes = np.unique([self.units, held_out.truth], axis=1)
        strata = np.full(units.max() + 1, -1)
        single = np.bincount(units)[units] == 1
        strata[units[single]] = classes[single]
        self.correlation = PATIENT_CORRELATION if single.all() else 0
        # The weight of each unit in each resample. The first column is the data as it is.
        self.weights, rng = np.ones((len(strata), 1 + RESAMPLES)), np.random.default_rng(0)
        for members in label_members(strata):
            if (n := len(members)) > 1:  # drawing n − 1 makes the variance unbiased
                counts = rng.multinomial(n - 1, np.full(n, 1 / n), RESAMPLES)
                self.weights[members, 1:] = counts.T * n / (n - 1)

    def sensitivity(self, positive: np.ndarray, called: np.ndarray) -> Estimate:
        """The share of the positive cases that were `called` positive."""
        shares = self._histogram(positive, called.astype(int), 2)[1]
        return Estimate.from_fractions(*self._interval(shares, positive))

    def specificity(self, positive: np.ndarray, called: np.ndarray) -> Estimate:
        return self.sensitivity(~positive, ~called)

    def auc(self, positive: np.ndarray, scores: np.ndarray) -> Estimate:
        true_rates, false_rates = self._rates(positive, scores)
        areas = np.asarray(np.trapezoid(true_rates, false_rates, axis=0))
        return Estimate.from_fractions(*self._interval(areas, positive, ~positive))

    def curve(self, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The sensitivity at `FALSE_POSITIVE_RATES`, and its low and high limits, as three rows."""
        true_rates, false_rates = self._rates(positive, scores)
        curves = [
            np.interp(FALSE_POSITIVE_RATES + 1e-9, *rates)  # the top of each step
            for rates in zip(false_rates.T, true_rates.T, strict=True)
        ]
        return np.array(self._interval(np.transpose(curves), positive)[:3])

    def _rates(self, positive: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
        """The true and false positive rates, with a row for each threshold from the highest."""
        # The curve rises only at a positive case's score, so the scores between two share a bin.
        edges = np.unique(-scores[positive])
        edges = edges[:: -(-len(edges) // MAX_THRESHOLDS)]
        bins = 1 + edges.searchsorted(-scores, "left") + edges.searchsorted(-scores, "right")
        size = 2 * len(edges) + 2
        return [self._histogram(side, bins, size).cumsum(axis=0) for side in (positive, ~positive)]

    def _histogram(self, chosen: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
        """The share of the chosen cases in each bin (row) and resample (column)."""
        places = bins[chosen], self.units[chosen]
        by_unit = coo_array((self.held_out.case_weights[chosen], places), (size, len(self.weights)))
        counts = by_unit.tocsr() @ self.weights
        totals = counts.sum(axis=0)
        return counts / np.where(totals > 0, totals, np.nan)

    def _interval(self, resampled: np.ndarray, *sides: np.ndarray) -> tuple[np.ndarray, ...]:
        """The value, low, high and error of proportions whose last axis is the resamples.

        `sides` are masks of the cases that they rest on.
        """
        value, variance = resampled[..., 0].clip(0, 1), np.nanvar(resampled, axis=-1)
        units = min(len(np.unique(self.units[side])) for side in sides)
        counts = [self.held_out.case_weights[side].sum() for side in sides]
        # The sample size if all cases were independent: for an AUC, by the Mann–Whitney variance.
        cases = counts[0] if len(sides) == 1 else 3 * np.prod(counts) / (sum(counts) + 1)
        # The resamples say little near 100%, so one more unit with the usual correlation is added.
        usual = cases / (1 + self.correlation * (min(counts) / units - 1))
        effective = (value * (1 - value) + 1 / units) / (variance + 1 / (units * usual))
        effective = effective.clip(1, cases)
        # A variance from few units is itself unsure.
        t_cases, t_units = stats.t.ppf(1 - _TAIL, np.maximum([cases - 1, units - 1], 1))
        effective = effective * min(1, (t_cases / t_units) ** 2)
        right, wrong = effective * value, effective * (1 - value)
        low = stats.beta.ppf(_TAIL, right.clip(1e-9), wrong + 1)
        high = stats.beta.ppf(1 - _TAIL, right + 1, wrong.clip(1e-9))
        return value, low, high, np.sqrt(variance)
