"""Finding the same measurement twice, even rescaled or saved with fewer digits."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

TOLERANCE = 3e-3  # of a spectrum's standard deviation
_SKETCH = 12
_NEIGHBOURS = 8
_BLOCK_VALUES = 2**18


def shapes(spectra: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and length 1, so that gain and offset no longer count."""
    centred = spectra - spectra.mean(axis=1, keepdims=True, dtype=float)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(length > 0, length, 1)


def originals(spectra: np.ndarray) -> np.ndarray:
    """For each row, the first row with the same shape, which may be itself."""
    count, points = spectra.shape
    # A few random projections find the candidates, without comparing every pair.
    directions = np.random.default_rng(0).normal(0, _SKETCH**-0.5, (points, _SKETCH))
    sketch = np.concatenate([shapes(spectra[rows]) @ directions for rows in _blocks(count, points)])
    # The tree is slow among equal points, and when it must be exact. A copy is several times
    # nearer than any other spectrum, so a rough search finds it.
    sketch, firsts, kinds = np.unique(
        sketch.round(10), return_index=True, return_inverse=True, axis=0
    )
    near = KDTree(sketch).query(sketch, _NEIGHBOURS, eps=2, distance_upper_bound=9 * TOLERANCE)[1]
    own, place = np.nonzero((near < len(near)) & (near != np.arange(len(near))[:, None]))
    pairs = np.unique(np.sort(firsts[[own, near[own, place]]], axis=0), axis=1)
    same = np.zeros(pairs.shape[1], bool)
    for block in _blocks(len(same), points):
        same[block] = _same(*(shapes(spectra[rows]) for rows in pairs[:, block]))
    links = coo_array((np.ones(same.sum()), tuple(pairs[:, same])), shape=(count, count))
    family = connected_components(links, directed=False)[1][firsts[kinds.ravel()]]
    _, earliest, family = np.unique(family, return_index=True, return_inverse=True)
    return earliest[family]


def _blocks(count: int, points: int) -> list[slice]:
    size = max(1, _BLOCK_VALUES // points)
    return [slice(start, start + size) for start in range(0, count, size)]


def _same(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Close is not enough beside a huge laser line or background. Copies share their noise too."""
    gaps = ones - others
    same = np.linalg.norm(gaps, axis=1) < TOLERANCE
    own_noise, unshared = np.median(np.abs(np.diff([ones[same], gaps[same]], 2)), axis=2)
    same[same] = unshared <= 0.2 * own_noise + 1e-12
    return same
