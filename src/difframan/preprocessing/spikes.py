"""Removing cosmic rays.

Height cannot tell a ray from a sharp band, but shape can. Light has passed the slit, so a band
goes on falling beyond the points beside its top. A ray strikes the detector itself, and its
neighbours are already level with their surroundings.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import as_floats

# Per width in points: the least height, in units of the noise, and the most that the neighbours
# may go on falling, as a share of that height. A Gaussian band that is two points wide at half
# height falls by at least 1, 0.33 and 0.066. Wider rays are known by a cliff alone.
_RAYS = {1: (6, 0.35), 2: (9, 0.2), 3: (20, 0.03), 4: (20, -np.inf), 5: (20, -np.inf)}
LASER_LINE = 30  # cm⁻¹ on each side of zero
_REACH = 20  # points on each side that give the local noise


def despike(spectra: ArrayLike, wavenumbers: ArrayLike | None = None) -> np.ndarray:
    """Bridge cosmic rays of up to five points with a straight line, and change nothing else.

    Each spectrum is treated alone, whatever its scale and offset. Bands that are at least two
    points wide at half height stay, so despike before resampling.

    Args:
        spectra: Shape (..., points), in the order of the axis, ascending or descending.
        wavenumbers: Their shifts. If given, the laser line stays however narrow it is.

    Returns:
        A copy of the same shape.
    """
    result = np.array(as_floats(spectra, "spectra"), order="C")
    if not result.ndim or not np.isfinite(result).all():
        raise DiffRamanError("despike needs spectra of finite numbers")
    if result.shape[-1] > _REACH:
        rows = result.reshape(-1, result.shape[-1])
        batch = max(1, 2**18 // rows.shape[1])
        for start in range(0, len(rows), batch):
            _bridge_rays(rows[start : start + batch])
    if wavenumbers is not None:
        laser = np.abs(np.asarray(wavenumbers, dtype=float)) < LASER_LINE
        result[..., laser] = np.asarray(spectra)[..., laser]
    return result


def noise_level(rows: np.ndarray) -> np.ndarray:
    """The standard deviation of white noise, from the upper quartile of the second differences."""
    bends = np.abs(np.diff(rows, 2))
    rank = 3 * bends.shape[1] // 4
    return np.partition(bends, rank)[:, rank] / (1.15 * np.sqrt(6))


def _bridge_rays(rows: np.ndarray) -> None:
    padded = np.pad(rows, ((0, 0), (_REACH, _REACH + max(_RAYS))), mode="reflect")
    points = rows.shape[1]
    overall = np.maximum(noise_level(rows), 1e-5 * np.ptp(rows, axis=1))

    def shifted(by: int) -> np.ndarray:
        return padded[:, _REACH + by : _REACH + by + points]

    top = shifted(0)
    for width, (least_height, _) in _RAYS.items():
        top = np.maximum(top, shifted(width - 1))
        heights = top - np.maximum(shifted(-1), shifted(width))
        row, first = np.nonzero(heights > least_height * overall[:, None])
        around = padded[row[:, None], first[:, None] + np.arange(2 * _REACH + width)]
        # The three points on each side and those between, measured from the bridge.
        left, right = around[:, _REACH - 1, None], around[:, -_REACH, None]
        bridge = left + (right - left) * np.arange(-2, width + 4) / (width + 1)
        shape = around[:, _REACH - 3 : 3 - _REACH] - bridge
        noise = np.maximum(overall[row], noise_level(around))
        struck = _is_ray(shape / noise[:, None], heights[row, first] / noise)
        if width > 1 and struck.any():
            # A weak laser line can be two points wide, but is a ripple on the hump around it.
            low, high = np.quantile(around, [0.1, 0.8], axis=1)
            struck &= heights[row, first] > 0.45 * (high - low)
        columns = np.minimum(first[struck, None] + np.arange(width), points - 1)
        rows[row[struck, None], columns] = bridge[struck, 3:-3]


def _is_ray(shape: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Judge peaks by their `shape` above the bridge and `height`, both in units of the noise."""
    inside = shape[:, 3:-3]
    width = inside.shape[1]
    least_height, most_fall = _RAYS[width]
    beyond = np.stack([shape[:, :2], shape[:, -2:]])
    falls = -beyond.min(axis=2)
    level = falls.mean(axis=0) + (width - 2) < most_fall * height
    # A ray that grazes the detector leaves a tail on one side and a sheer drop on the other.
    drops = inside[:, [0, -1]].T
    sheer = (drops > 0.6 * inside.max(axis=1)) & (np.abs(beyond).mean(axis=2) + 1 < 0.1 * drops)
    cliff = sheer.any(axis=0) & (falls.max(axis=0) < 0.12 * height)
    return (height > least_height) & (inside.min(axis=1) > 4) & (level | cliff)
