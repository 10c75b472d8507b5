"""Regularised Gaussian classes on one view, in closed form.

Features are weighted by their relevance. With residuals R from the class means, scaled to unit mean
square length, all classes share the covariance I + a RᵀR, and class k may add b RₖᵀRₖ of its own.
By Woodbury's identity each inverse is I − DᵀD for a D with no more rows than there are spectra or
features, so the cost grows with the square of the smaller of the two.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh, solve_triangular
from scipy.ndimage import gaussian_filter1d

from ..labels import label_members

KINDS = ("linear", "quadratic")  # the shared covariance alone, and with each class's own
SHARED = 15  # a × √(degrees of freedom)
OWN = 15  # b / a
OWN_RANK = 16
LEAST_DISTANCE = 1e-6
EVEN_SHARE = 0.3  # of the mean variance, which is added to each feature's to temper its relevance


@dataclass(frozen=True)
class Discriminant:
    """All float32, as saved. Every array but `centre` and `size` is about standardised features.

    Attributes:
        centre: The mean of the features, shape (m,).
        size: What each feature is divided by, shape (m,) or (1,).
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
    def fit(cls, features: np.ndarray, targets: np.ndarray, says: np.ndarray) -> "Discriminant":
        """`targets` must hold every class from 0 up.

        `says` weight the rows in their class's mean and own covariance, but not in the shared one.
        """
        classes, says = label_members(targets), says.astype(features.dtype)
        centre = features.mean(0, dtype=float).astype(np.float32)
        residuals = features - centre
        means = np.stack([says[rows] @ residuals[rows] / says[rows].sum() for rows in classes])
        for rows, mean in zip(classes, means, strict=True):
            residuals[rows] -= mean
        freedom = max(len(targets) - len(classes), 1)
        within = np.einsum("ij,ij->j", residuals, residuals, dtype=float) / freedom
        size = _sizes(means.var(0, dtype=float), within)
        residuals *= (np.sqrt(SHARED / np.sqrt(freedom)) / size).astype(features.dtype)

        pooled = _square_root(residuals).astype(float)
        shared = _deflation(pooled, pooled)
        own = np.zeros((len(classes), min(OWN_RANK, max(map(len, classes))), len(centre)))
        # Rows with little say must not weaken the others by adding to the degrees of freedom.
        pulls = np.sqrt(OWN * says / np.sqrt(says.mean()))[:, None]
        for k, rows in enumerate(classes):
            leading = _leading(pulls[rows] * residuals[rows], OWN_RANK).astype(float)
            directions = _deflation(leading, leading - leading @ shared.T @ shared)
            own[k, : len(directions)] = directions
        arrays = (centre, size, means / size, shared, own)
        return cls(*(np.array(array, np.float32, order="C") for array in arrays))

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances of each kind to each class, shape (2, n, classes)."""
        matrix, lengths, own_means = self._projection
        rows = features - self.centre
        rows /= self.size
        edges = np.cumsum([len(self.means), len(self.shared)])
        towards, shared, own = np.split(rows @ matrix, edges, axis=1)
        linear = (np.vecdot(rows, rows) - np.vecdot(shared, shared))[:, None] - 2 * towards
        linear += lengths
        own = own.reshape(len(rows), *own_means.shape) - own_means
        quadratic = linear - np.einsum("nrk,nrk->nk", own, own)
        return np.stack([linear, quadratic]).clip(LEAST_DISTANCE)

    @cached_property
    def _projection(self) -> tuple[np.ndarray, ...]:
        """One matrix for every product that `distances` needs, and the class means' own parts."""
        means, shared = self.means.astype(float), self.shared.astype(float)
        weighted = means - means @ shared.T @ shared
        matrix = np.vstack([weighted, shared, *self.own.swapaxes(0, 1)]).T
        parts = (matrix, np.vecdot(weighted, means), np.einsum("krm,km->rk", self.own, means))
        return tuple(part.astype(np.float32) for part in parts)

    def likeness(self, features: np.ndarray) -> np.ndarray:
        """The cosine of the angle to the most similar class mean, shape (n,)."""
        means = self.centre + self.size * self.means
        means /= np.linalg.norm(means, axis=1, keepdims=True).clip(1e-30)
        return (features @ means.T).max(1) / np.linalg.norm(features, axis=1).clip(1e-30)

    def terms(self, feature_row: np.ndarray, target: int) -> np.ndarray:
        """Each feature's part in the two distances to one class, shape (2, m)."""
        gap = (feature_row - self.centre) / self.size - self.means[target]
        linear = gap - gap @ self.shared.T @ self.shared
        return gap * np.stack([linear, linear - gap @ self.own[target].T @ self.own[target]])


def _sizes(between: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Divisors that favour the features where classes differ, and give residuals unit length."""

    def steadied(variances: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(variances / (variances.mean() or 1), 2) + EVEN_SHARE

    relevance = steadied(between) / steadied(within)
    length = max(within @ relevance, 1e-4 * between @ relevance, 1e-30)
    return np.sqrt(length / relevance)


def _deflation(rows: np.ndarray, weighted: np.ndarray) -> np.ndarray:
    """D such that (P⁻¹ + RᵀR)⁻¹ = P − DᵀD, from R and RP."""
    factor = np.linalg.cholesky(np.eye(len(rows)) + weighted @ rows.T)
    return solve_triangular(factor, weighted, lower=True, check_finite=False)


def _square_root(rows: np.ndarray) -> np.ndarray:
    """No more rows than columns, with the same RᵀR."""
    if len(rows) <= rows.shape[1]:
        return rows
    product = (rows.T @ rows).astype(float)
    rounding = 10 * np.finfo(rows.dtype).eps * np.trace(product) + 1e-30
    return np.linalg.cholesky(product + rounding * np.eye(len(product)), upper=True)


def _leading(rows: np.ndarray, rank: int) -> np.ndarray:
    """At most `rank` rows, with as much of RᵀR as they can hold."""
    count, width = rows.shape
    if min(count, width) <= rank:
        return _square_root(rows)
    if count <= width:
        return eigh(rows @ rows.T, subset_by_index=(count - rank, count - 1))[1].T @ rows
    variances, directions = eigh(rows.T @ rows, subset_by_index=(width - rank, width - 1))
    return (np.sqrt(variances.clip(0)) * directions).T
