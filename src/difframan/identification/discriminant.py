"""Regularised discriminant analysis (Friedman 1989) on one view, in closed form.

All classes share the covariance I + C / λ, where C holds the leading principal components of the
residuals from the class means, and λ is the shrinkage. Each class adds the leading components of
its own residuals, which makes the discriminant quadratic.

Only half of the components are kept, and none that one spectrum dominates. The others are noise,
and with them the model would reveal its training spectra.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..labels import class_members

# λ, in units of the mean squared residual times the root of the degrees of freedom.
SHRINKAGES = (2 / 3, 2 / 30, 2 / 300, 2 / 3000)
MAX_COMPONENTS, MAX_CLASS_COMPONENTS = 200, 16
MAX_LEVERAGE = 0.8  # one spectrum's share of the variance along a component
MIN_DISTANCE = 1e-6
_MAX_FEATURE = 1e6  # after scaling, so that float32 holds its square


@dataclass(frozen=True)
class Discriminant:
    """Squared Mahalanobis distances to each class. No array has a row for a training spectrum.

    Attributes:
        centre: What is subtracted from the features, shape (m,).
        scale: What they are then divided by, shape (m,) or (1,).
        means: Of the scaled features, shape (classes, m).
        components: Orthonormal rows, shape (q, m).
        discounts: For each shrinkage, the share of a squared gap along each component that the
            shared covariance explains, shape (shrinkages, q).
        class_components: Rows D, in terms of `components`, such that a class's own precision
            matrix is the shared one less DᵀD. Shape (shrinkages, classes, rank, q).
        inflation: What each class's distances are divided by, because a mean of few spectra is
            itself uncertain. Shape (classes,).
    """

    centre: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    components: np.ndarray
    discounts: np.ndarray
    class_components: np.ndarray
    inflation: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, targets: np.ndarray, guessed: ArrayLike = ()
    ) -> "Discriminant":
        """`targets` must hold every class from 0 up.

        If the last rows were named by a model, `guessed` gives their weights in the class means.
        They count fully in the shared covariance, and not at all in a class's own, which they would
        fit to the training replicates too well.
        """
        members, dtype = class_members(targets), features.dtype
        n_labelled = len(targets) - np.size(guessed)
        weight = np.r_[np.ones(n_labelled), guessed]
        counts, freedom = np.bincount(targets, weight), max(len(targets) - len(members), 1)
        means = np.stack([weight[rows].astype(dtype) @ features[rows] for rows in members])
        means /= counts[:, None].astype(dtype)
        residuals, centre = features - means[targets], means.mean(0)
        means -= centre
        variance = max(np.vdot(residuals, residuals) / freedom, 1e-5 * np.vdot(means, means))
        scale = np.sqrt([variance or 1], dtype=dtype)
        residuals /= scale

        variances, components = _principal_components(residuals, freedom // 2)
        scores = residuals @ components.T
        common = (scores**2).max(0) < MAX_LEVERAGE * variances
        variances, components, scores = variances[common], components[common], scores[:, common]
        shrinkages = np.sqrt(freedom) * np.array(SHRINKAGES)[:, None]
        discounts = variances / (variances + shrinkages)
        by_class = [scores[rows[rows < n_labelled]] for rows in members]
        own = _class_components(by_class, 1 - discounts, shrinkages)
        arrays = (means / scale, components, discounts, own, 1 + 1 / counts)
        return cls(centre, scale, *(np.asarray(array, dtype) for array in arrays))

    def scaled(self, features: np.ndarray) -> np.ndarray:
        rows = features - self.centre
        rows /= self.scale
        return rows.clip(-_MAX_FEATURE, _MAX_FEATURE, out=rows)

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Shape (shrinkages, classes, n)."""
        rows, mean_scores = self.scaled(features), self._mean_scores
        scores = self.components @ rows.T
        plain = np.vecdot(rows, rows) - 2 * self.means @ rows.T
        plain += np.vecdot(self.means, self.means)[:, None]
        discounted = self.discounts[:, None] * mean_scores
        shared = plain - (self.discounts @ scores**2)[:, None] + 2 * discounted @ scores
        shared -= np.vecdot(discounted, mean_scores)[..., None]
        own = self.class_components @ scores - self.class_components @ mean_scores[..., None]
        quadratic = shared - np.einsum("skrn,skrn->skn", own, own)
        return (quadratic / self.inflation[:, None]).clip(MIN_DISTANCE)

    def distance_terms(self, feature_row: np.ndarray, target: int) -> np.ndarray:
        """Each feature's part in the distances to one class, shape (shrinkages, m)."""
        gap = self.scaled(feature_row.astype(float)) - self.means[target]
        scores, own = self.components @ gap, self.class_components[:, target]
        explained = self.discounts * scores + np.einsum("sr,srq->sq", own @ scores, own)
        return gap * (gap - explained @ self.components) / self.inflation[target]

    def times_precision(self, rows: np.ndarray) -> np.ndarray:
        """Scaled rows times the inverse of each shared covariance, shape (shrinkages, n, m)."""
        return rows - (rows @ self.components.T * self.discounts[:, None]) @ self.components

    def cosine_similarity(self, features: np.ndarray) -> np.ndarray:
        """To the most similar class mean, shape (n,)."""
        means = self.centre + self.scale * self.means
        means /= np.linalg.norm(means, axis=1, keepdims=True).clip(1e-30)
        return (means @ features.T).max(0) / np.sqrt(np.vecdot(features, features)).clip(1e-30)

    @cached_property
    def _mean_scores(self) -> np.ndarray:
        return self.means @ self.components.T


def class_weight(count: int) -> float:
    """How many times over a class's own residuals count in its covariance, beside the shared ones.

    Many spectra of a few replicates would fit those replicates too well, so it falls with `count`.
    """
    return float(np.clip(5000 / count**2, 2, 50))


def _principal_components(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and eigenvectors of RᵀR, from the smaller of RᵀR and RRᵀ."""
    wide = len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(float))
    count = min(count, MAX_COMPONENTS, int((values > 1e-6 * values[-1] + 1e-30).sum()))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    if wide:
        return values, (vectors / np.sqrt(values)).T.astype(rows.dtype) @ rows
    return values, vectors.T.astype(rows.dtype)


def _class_components(
    scores: list[np.ndarray], precisions: np.ndarray, shrinkages: np.ndarray
) -> np.ndarray:
    """D by Woodbury's identity: (P⁻¹ + LᵀL)⁻¹ = P − DᵀD, for each class's leading components L."""
    width = precisions.shape[1]
    ranks = np.minimum(
        [2 * (len(own) - 1) // 3 for own in scores], min(MAX_CLASS_COMPONENTS, width)
    )
    leading = np.zeros((len(scores), ranks.max(), width))
    for rows, own, rank in zip(leading, scores, ranks, strict=True):
        if rank:
            values, vectors = _principal_components(own, rank)
            rows[: len(values)] = np.sqrt(class_weight(len(own)) * values)[:, None] * vectors
    leading = leading / np.sqrt(shrinkages)[..., None, None]
    weighted = leading * precisions[:, None, None]
    factors = np.linalg.cholesky(np.eye(ranks.max()) + weighted @ leading.swapaxes(2, 3))
    return np.linalg.inv(factors) @ weighted
