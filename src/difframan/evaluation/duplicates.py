"""Finding the same measurement twice, even rescaled or saved with fewer digits."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

TOLERANCE = 3e-3  # of a spectrum's standard deviation
_SKETCH = 12
_NEIGHBOURS = 8


def shapes(spectra: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and length 1, so that gain and offset no longer count."""
    centred = spectra - spectra.mean(axis=1, keepdims=True, dtype=float)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(length > 0, length, 1)


def originals(spectra: np.ndarray) -> np.ndarray:
    """For each row, the first row with the same shape, which may be itself."""
    rows, count = shapes(spectra), len(spectra)
    # A few random projections find the candidates, without comparing every pair.
    sketch = rows @ np.random.default_rng(0).normal(0, _SKETCH**-0.5, (rows.shape[1], _SKETCH))
    near = KDTree(sketch).query(sketch, _NEIGHBOURS, distance_upper_bound=3 * TOLERANCE)[1]
    found = np.argwhere((near < count) & (near != np.arange(count)[:, None]))
    pairs = np.array([found[:, 0], near[found[:, 0], found[:, 1]]])
    same = np.array([_same(rows[a], rows[b]) for a, b in pairs.T], bool)
    links = coo_array((np.ones(same.sum()), tuple(pairs[:, same])), shape=(count, count))
    family = connected_components(links, directed=False)[1]
    return np.unique(family, return_index=True)[1][family]


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    """Close is not enough beside a huge laser line or background. Copies share their noise too."""
    own_noise, unshared = np.median(np.abs(np.diff([one, one - other], 2)), axis=1)
    return bool(np.linalg.norm(one - other) < TOLERANCE and unshared <= 0.2 * own_noise + 1e-12)
