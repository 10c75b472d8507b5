"""Removing cosmic rays.

Height cannot tell a ray from a sharp band, but shape can. Light has passed the slit, so a band
goes on falling beyond the points beside its top. A ray strikes the detector itself, and its
neighbours are already level with their surroundings.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import as_floats, row_batches
from .noise import noise_level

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
        for batch in row_batches(*rows.shape):
            _bridge_rays(rows[batch])
    if wavenumbers is not None:
        laser = np.abs(np.asarray(wavenumbers, dtype=float)) < LASER_LINE
        result[..., laser] = np.asarray(spectra)[..., laser]
    return result


def _bridge_rays(rows: np.ndarray) -> None:
    padded = np.pad(rows, ((0, 0), (_REACH, _REACH + max(_RAYS))), mode="reflect")
    points = rows.shape[1]
    overall = np.maximum(noise_level(rows), 1e-5 * np.ptp(rows, axis=1))
    # NumPy is far quicker along one long line than along many short ones, and in place.
    line, length = padded.ravel(), padded.size - padded.shape[1] + points

    def shifted(by: int) -> np.ndarray:
        return line[_REACH + by :][:length]

    top, rises = shifted(0).copy(), np.empty_like(padded)
    heights, rise = rises[:, :points], rises.ravel()[:length]
    for width, (least_height, _) in _RAYS.items():
        np.maximum(top, shifted(width - 1), out=top)
        np.subtract(top, np.maximum(shifted(-1), shifted(width), out=rise), out=rise)
        row, first = np.divmod(np.flatnonzero(heights > least_height * overall[:, None]), points)
        if not len(row):
            continue
        # The three points on each side and those between, measured from the bridge.
        starts, steps = row * padded.shape[1] + first, np.arange(-3, width + 3)[:, None]
        near, height = line[starts + _REACH + steps], heights[row, first]
        bridge = near[2] + (near[-3] - near[2]) * (steps + 1) / (width + 1)
        shape = near - bridge
        left = np.arange(len(row))
        if width > 1:  # the local noise is costly, and can only speak against a ray this wide
            left = left[_is_ray(shape / overall[row], height / overall[row])]
        if not len(left):
            continue
        around = line[starts[left, None] + np.arange(2 * _REACH + width)]
        noise = np.maximum(overall[row[left]], noise_level(around))
        struck = _is_ray(shape[:, left] / noise, height[left] / noise)
        if width > 1 and struck.any():
            # A weak laser line can be two points wide, but is a ripple on the hump around it.
            low, high = np.quantile(around, [0.1, 0.8], axis=1)
            struck &= height[left] > 0.45 * (high - low)
        rays = left[struck]
        rows[row[rays], np.minimum(first[rays] + steps[3:-3], points - 1)] = bridge[3:-3, rays]


def _is_ray(shape: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Judge peaks, a column each, by `shape` above the bridge and `height`, in units of noise."""
    inside = shape[3:-3]
    width = len(inside)
    least_height, most_fall = _RAYS[width]
    beyond = np.stack([shape[:2], shape[-2:]])
    falls = -beyond.min(axis=1)
    level = falls.sum(axis=0) / 2 + (width - 2) < most_fall * height
    # A ray that grazes the detector leaves a tail on one side and a sheer drop on the other.
    drops = inside[[0, -1]]
    sheer = (drops > 0.6 * inside.max(axis=0)) & (np.abs(beyond).sum(axis=1) / 2 + 1 < 0.1 * drops)
    cliff = sheer.any(axis=0) & (falls.max(axis=0) < 0.12 * height)
    return (height > least_height) & (inside.min(axis=0) > 4) & (level | cliff)
