"""Finding the same measurement twice, even if it was rescaled or saved with fewer digits.

Being close does not make two spectra copies: beside a strong background, true repeats are close
too. A copy also has the noise of its original.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..spectra import row_batches

# Distances between spectra of mean 0 and length 1, at which they may be ...
_EQUAL = 1e-6  # equal, but for the precision of float32
_NEARLY_EQUAL = 3e-3  # one measurement, on axes that were rounded differently
_ROUNDED = 0.2  # one measurement, saved with very few digits

_MIN_POINTS = 16  # shorter rows have the same shape by chance, so only equal ones are copies
_MIN_NOISE_POINTS = 64  # with fewer, noise cannot be told from bands
_MIN_CLOSE_VALUES = 40
_PROJECTIONS, _NEIGHBOURS, _SLOPES = 12, 8, 128


def distinct_rows(spectra: ArrayLike) -> np.ndarray:
    """The ascending row numbers of the first of each set of exact, rescaled or rounded copies."""
    return np.unique(originals(spectra))


def originals(spectra: ArrayLike) -> np.ndarray:
    """For each row, the number of the first row that it is a copy of, or else its own number."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    spectra = np.asarray(spectra)
    count, points = spectra.shape
    if points < _MIN_POINTS or count < 2:
        return _first_equal(spectra)
    directions = np.random.default_rng(0).normal(0, _PROJECTIONS**-0.5, (points, _PROJECTIONS))
    projected = np.concatenate(
        [unit_shapes(spectra[rows]) @ directions for rows in row_batches(count, points)]
    )
    first = _first_equal(projected.round(10))
    pairs = _candidate_pairs(spectra, projected, np.unique(first))
    copies = np.zeros(len(pairs), bool)
    for batch in row_batches(len(pairs), points):
        copies[batch] = _are_copies(spectra[pairs[batch, 0]], spectra[pairs[batch, 1]])
    links = coo_array((np.ones(copies.sum()), tuple(pairs[copies].T)), shape=(count, count))
    return _first_equal(connected_components(links, directed=False)[1][first])


def unit_shapes(spectra: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and length 1, so that gain and offset no longer count."""
    centred = spectra - spectra.mean(axis=1, keepdims=True, dtype=float)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(length > 0, length, 1)


def _first_equal(rows: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True, axis=0)
    return first[inverse.ravel()]


def _candidate_pairs(spectra: np.ndarray, projected: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The pairs of `rows` that are worth comparing in full, found without trying every pair."""
    from scipy.spatial import KDTree

    # A copy is much nearer than other spectra are, so a quick, approximate search finds it.
    tree = KDTree(projected[rows])
    nearest = tree.query(tree.data, _NEIGHBOURS, eps=2, distance_upper_bound=2 * _ROUNDED)[1]
    own, rank = np.nonzero((nearest < len(rows)) & (nearest != np.arange(len(rows))[:, None]))
    pairs = np.sort(rows[np.c_[own, nearest[own, rank]]], axis=1)
    # Copies rise and fall together from one point to the next, and independent noise does not.
    places = np.linspace(0, spectra.shape[1] - 2, _SLOPES).astype(int)
    left, right = spectra[:, places], spectra[:, places + 1]
    slopes = (right > left).astype(np.int8) - (right < left)
    opposed = np.count_nonzero(slopes[pairs[:, 0]] * slopes[pairs[:, 1]] < 0, axis=1)
    return np.unique(pairs[opposed < 0.05 * _SLOPES], axis=0)


def _are_copies(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    shapes = unit_shapes(ones)
    gaps = shapes - unit_shapes(others)
    distances = np.linalg.norm(gaps, axis=1)
    copies = distances < _EQUAL
    # Rounding errors change from point to point. A smooth gap is a difference in the bands.
    rough = np.linalg.norm(np.diff(gaps), axis=1) > 0.3 * distances
    rows = ~copies & rough & (distances < _ROUNDED)
    # Rescaling and rounding never swap two intensities. That is evidence of a copy if the noise is
    # shared too, or if many intensities are so close that other noise would have swapped them.
    same_order = _share_order(ones[rows], others[rows])
    same_noise = _share_noise(shapes[rows], gaps[rows]) & (gaps.shape[1] >= _MIN_NOISE_POINTS)
    close = np.diff(np.sort(shapes[rows])) < np.median(np.abs(gaps[rows]), axis=1, keepdims=True)
    crowded = close.sum(axis=1) >= _MIN_CLOSE_VALUES
    copies[rows] = np.where(
        same_order, same_noise | crowded, same_noise & (distances[rows] < _NEARLY_EQUAL)
    )
    return copies


def _share_noise(shapes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Whether the gap between two spectra is far weaker than their own noise."""
    # In a very clean spectrum, bands would pass for noise. Sixth differences remove most of them,
    # and the quietest tenth of the points lies between the rest. Of white noise, that quantile is a
    # fifth of the median, so the gap must be ten times weaker than the noise.
    noise = np.quantile(np.abs(np.diff(shapes, 6)), 0.1, axis=1)
    gap_noise = np.median(np.abs(np.diff(gaps, 6)), axis=1)
    return gap_noise < 0.5 * noise


def _share_order(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether two spectra rank their intensities alike, ties apart."""
    order = np.lexsort((others, ones))
    return np.diff(np.take_along_axis(others, order, axis=1)).min(axis=1) >= 0
