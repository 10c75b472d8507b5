"""Regularised Gaussian classes on one view, in closed form.

With residuals R from the class means, scaled to unit mean square length, all classes share the
covariance I + a RᵀR, and class k may add b RₖᵀRₖ of its own. By Woodbury's identity each inverse is
I − DᵀD for a D with no more rows than there are spectra or features, so the cost grows with the
square of the smaller of the two.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from sklearn.metrics.pairwise import cosine_similarity

KINDS = ("linear", "quadratic")  # the shared covariance alone, and with each class's own
SHARED = 15  # a × √(degrees of freedom)
OWN = 15  # b / a
OWN_RANK = 16


@dataclass(frozen=True)
class Discriminant:
    """All float32, as saved. Every array but `centre` and `size` is about standardised features.

    Attributes:
        centre: The mean of the features, shape (m,).
        size: The root mean square length of a residual, shape (1,).
        means: Shape (classes, m).
        shared: D for the shared covariance, shape (rows, m).
        own: The further rows of D for each class, padded with zeros, shape (classes, rank, m).
    """

    centre: np.ndarray
    size: np.ndarray
    means: np.ndarray
    shared: np.ndarray
    own: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray) -> "Discriminant":
        """`targets` must hold every class from 0 up."""
        classes = [np.flatnonzero(targets == k) for k in range(targets.max() + 1)]
        centre = features.mean(0).astype(np.float32)
        residuals = features - centre
        total = np.vdot(residuals, residuals) / len(targets)
        means = np.stack([residuals[rows].mean(0) for rows in classes])
        residuals -= means[targets]
        freedom = max(len(targets) - len(classes), 1)
        size = np.sqrt(max(np.vdot(residuals, residuals) / freedom, 1e-4 * total, 1e-30))
        residuals *= np.sqrt(SHARED / np.sqrt(freedom)) / size

        pooled = _square_root(residuals)
        shared = _deflation(pooled, pooled)
        own = np.zeros((len(classes), min(OWN_RANK, max(map(len, classes))), len(centre)))
        for k, rows in enumerate(classes):
            leading = np.sqrt(OWN) * _leading(residuals[rows], OWN_RANK)
            directions = _deflation(leading, leading - leading @ shared.T @ shared)
            own[k, : len(directions)] = directions
        arrays = (centre, [size], means / size, shared, own)
        return cls(*(np.array(array, np.float32, order="C") for array in arrays))

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances of each kind to each class, shape (2, n, classes)."""
        rows = (features - self.centre) / self.size
        means, shared, own = (part.astype(float) for part in (self.means, self.shared, self.own))
        linear = _squared_gaps(rows, means) - _squared_gaps(rows @ shared.T, means @ shared.T)
        along = (rows @ own.reshape(-1, rows.shape[1]).T).reshape(len(rows), *own.shape[:2])
        along -= np.einsum("krm,km->kr", own, means)
        return np.stack([linear, linear - np.einsum("nkr,nkr->nk", along, along)]).clip(1e-9)

    def likeness(self, features: np.ndarray) -> np.ndarray:
        """The cosine of the angle to the most similar class mean, shape (n,)."""
        means = (self.centre + self.size * self.means).astype(float)
        return cosine_similarity(features, means).max(1)

    def terms(self, feature_row: np.ndarray, target: int) -> np.ndarray:
        """Each feature's part in the two distances to one class, shape (2, m)."""
        gap = (feature_row - self.centre) / self.size - self.means[target]
        linear = gap - gap @ self.shared.T @ self.shared
        return gap * np.stack([linear, linear - gap @ self.own[target].T @ self.own[target]])


def _deflation(rows: np.ndarray, weighted: np.ndarray) -> np.ndarray:
    """D such that (P⁻¹ + RᵀR)⁻¹ = P − DᵀD, from R and RP."""
    factor = cholesky(np.eye(len(rows)) + weighted @ rows.T, lower=True)
    return solve_triangular(factor, weighted, lower=True)


def _square_root(rows: np.ndarray) -> np.ndarray:
    """No more rows than columns, with the same RᵀR."""
    count, width = rows.shape
    return rows if count <= width else cholesky(rows.T @ rows + 1e-8 * np.eye(width))


def _leading(rows: np.ndarray, rank: int) -> np.ndarray:
    """At most `rank` rows, with as much of RᵀR as they can hold."""
    rows = _square_root(rows)
    if len(rows) <= rank:
        return rows
    return eigh(rows @ rows.T, subset_by_index=(len(rows) - rank, len(rows) - 1))[1].T @ rows


def _squared_gaps(rows: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)[:, None] - 2 * rows @ means.T + (means**2).sum(1)
