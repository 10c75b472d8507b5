"""Explaining the mean of some spectra as a mixture of the class means.

This is generalised least squares with a free gain, in every view, under a prior that favours few
parts. The class means are themselves noisy, and a mixture averages that noise away. Plain least
squares therefore sees mixtures everywhere; here the misfit is divided by its expected size.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from .ensemble import Ensemble

MAX_CANDIDATES = 6  # the classes among which a mixture is sought
# For each number of parts: its prior probability, and into how many steps the whole is divided.
PARTS = {1: (0.5, 1), 2: (0.25, 20), 3: (0.2, 20), 4: (0.05, 10)}
# The variance that averaging spectra does not remove, in units of a single spectrum's.
DAY_VARIANCE = 0.1
# The misfit's effective degrees of freedom, which are far fewer than its features.
DEGREES_OF_FREEDOM = 60


class Posterior(NamedTuple):
    """Mixtures, shape (n, classes), and the probability of each."""

    mixtures: np.ndarray
    probabilities: np.ndarray
    improvement: float  # the best pure class's misfit over the best mixture's

    @property
    def mean(self) -> np.ndarray:
        return self.probabilities @ self.mixtures

    def interval(self, level: float) -> np.ndarray:
        """Each class's lowest and highest share in the likeliest mixtures, which hold `level`."""
        order = np.argsort(-self.probabilities)
        kept = order[: np.searchsorted(self.probabilities[order].cumsum(), level) + 1]
        return np.stack([self.mixtures[kept].min(0), self.mixtures[kept].max(0)])


class Unmixer:
    """Call it on the mean features of `count` spectra, as a list with a row for each view."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.models = ensemble.discriminants
        self.mean_variances = self.models[0].inflation.astype(float) - 1
        self.weights = ensemble.distance_weights
        self.means = [
            (model.means + model.centre / model.scale).astype(float) for model in self.models
        ]
        self.weighted_means = [
            model.times_precision(means)
            for model, means in zip(self.models, self.means, strict=True)
        ]
        pairs = zip(self.weighted_means, self.means, strict=True)
        self.grams = np.concatenate([weighted @ means.T for weighted, means in pairs])

    def __call__(self, mean_features: Sequence[np.ndarray], count: int) -> Posterior:
        rows = [row / model.scale for row, model in zip(mean_features, self.models, strict=True)]
        products = np.concatenate(
            [own @ row for own, row in zip(self.weighted_means, rows, strict=True)]
        )
        lengths = np.concatenate(
            [
                model.times_precision(row[None])[:, 0] @ row
                for model, row in zip(self.models, rows, strict=True)
            ]
        ).clip(1e-30)[:, None]
        classes = self._candidates(products, lengths)
        mixtures, log_prior = _lattice(len(classes))
        used = self.weights > 1e-3
        grams = self.grams[used][:, classes][:, :, classes]
        explained = (products[used][:, classes] @ mixtures.T).clip(0) ** 2
        explained /= np.vecdot(mixtures @ grams, mixtures).clip(1e-30)
        misfits = self.weights[used] @ np.log((1 - explained / lengths[used]).clip(1e-9))
        expected = mixtures**2 @ self.mean_variances[classes] + 1 / count + DAY_VARIANCE
        probabilities = softmax(log_prior - DEGREES_OF_FREEDOM / 2 * (misfits - np.log(expected)))
        in_all_classes = np.zeros((len(mixtures), self.grams.shape[1]))
        in_all_classes[:, classes] = mixtures
        improvement = np.exp(misfits[: len(classes)].min() - misfits.min())
        return Posterior(in_all_classes, probabilities, improvement)

    def _candidates(self, products: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The classes to which non-negative least squares gives most, and then the nearest."""
        if (n_classes := products.shape[1]) <= MAX_CANDIDATES:
            return np.arange(n_classes)
        misfits = (lengths - products**2 / np.einsum("mkk->mk", self.grams).clip(1e-30)).clip(1e-30)
        weights = self.weights / misfits.min(1)
        gram = np.tensordot(weights, self.grams, 1)
        factor = np.linalg.cholesky(gram + 1e-9 * np.trace(gram) * np.eye(n_classes))
        amounts = nnls(factor.T, np.linalg.solve(factor, weights @ products))[0]
        return np.lexsort((weights @ misfits, -amounts))[:MAX_CANDIDATES]


@cache
def _lattice(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Every mixture that `PARTS` allows, the pure classes first; and each one's log prior."""
    blocks, log_prior = [], []
    for parts, (prior, steps) in PARTS.items():
        if parts <= n_classes:
            cuts = [(0, *inner, steps) for inner in combinations(range(1, steps), parts - 1)]
            chosen = np.eye(n_classes)[list(combinations(range(n_classes), parts))]
            blocks.append((np.diff(cuts) / steps @ chosen).reshape(-1, n_classes))
            log_prior.append(np.full(len(blocks[-1]), np.log(prior / len(blocks[-1]))))
    return np.concatenate(blocks), np.concatenate(log_prior)
