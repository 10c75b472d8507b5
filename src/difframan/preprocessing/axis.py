"""Moving spectra from one axis to another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import as_floats

# What may be missing at an end or inside an axis, whichever is wider. Dead pixels and a
# recalibration stay within this.
MAX_MISSING_POINTS = 5
MAX_MISSING_WIDTH = 10.0  # cm⁻¹


def resample(spectra: ArrayLike, wavenumbers: ArrayLike, target: ArrayLike) -> np.ndarray:
    """Interpolate linearly onto other shifts, and refuse shifts that were not measured.

    Up to five points or 10 cm⁻¹ may be missing in one place. At an end, the last measured
    intensity stands in for them. A wider hole is refused, unless `target` has it too.

    Args:
        spectra: Shape (..., points).
        wavenumbers: Their shifts in cm⁻¹, in any order, shape (points,).
        target: The shifts wanted, in any order, shape (m,).

    Returns:
        Shape (..., m), in the order of `target`.
    """
    values = as_floats(spectra, "spectra")
    axis, wanted = np.asarray(wavenumbers, dtype=float), np.asarray(target, dtype=float)
    if axis.shape != values.shape[-1:] or axis.size < 2 or wanted.ndim != 1 or not wanted.size:
        raise DiffRamanError(
            f"cannot resample spectra of shape {values.shape} "
            f"from shifts of shape {axis.shape} to {wanted.shape}"
        )
    order = np.argsort(axis)
    axis = axis[order]
    steps = np.diff(axis)
    if not ((steps > 0).all() and np.isfinite(axis).all() and np.isfinite(wanted).all()):
        raise DiffRamanError("the wavenumbers must be finite and must not repeat")
    left = _left_neighbours(axis, wanted)
    if not np.isin(wanted, axis).all():
        _check_measured(axis, wanted)
    weight = ((wanted - axis[left]) / steps[left]).clip(0, 1).astype(values.dtype)
    if not (weight % 1).any():  # nothing to interpolate
        return values.take(order[left + weight.astype(int)], axis=-1)
    result = values.take(order[left], axis=-1) * (1 - weight)
    result += values.take(order[left + 1], axis=-1) * weight
    return result


def in_holes(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    """True for each shift of `target` in a stretch that the ascending `axis` skips.

    The edge of a hole does not count, so that two axes may place the same hole a little apart.
    """
    left = _left_neighbours(axis, target)
    width, allowed = np.diff(axis)[left], _allowed_gaps(axis)[left]
    depth = np.minimum(target - axis[left], axis[left + 1] - target)
    return (width > allowed) & (depth > np.minimum(allowed, width / 4))


def polynomial_basis(axis: np.ndarray, order: int) -> np.ndarray:
    """Orthonormal columns that span the polynomials up to this order."""
    return np.linalg.qr(np.vander(np.interp(axis, axis[[0, -1]], [-1, 1]), order + 1)).Q


def _check_measured(axis: np.ndarray, target: np.ndarray) -> None:
    allowed = _allowed_gaps(axis, at_end=True)
    if target.min() < axis[0] - allowed[0] or target.max() > axis[-1] + allowed[-1]:
        raise DiffRamanError(
            f"the spectra cover {axis[0]:g} to {axis[-1]:g} cm-1, but {target.min():g} to "
            f"{target.max():g} cm-1 is needed, and resampling does not extrapolate"
        )
    if (missing := in_holes(axis, target)).any():
        left = _left_neighbours(axis, target[missing]).min()
        raise DiffRamanError(
            f"the spectra have a gap from {axis[left]:g} to {axis[left + 1]:g} cm-1, where points "
            "are needed: measure that range, or crop it from all the spectra, also for training"
        )


def _left_neighbours(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.clip(np.searchsorted(axis, target, side="right") - 1, 0, len(axis) - 2)


def _allowed_gaps(axis: np.ndarray, at_end: bool = False) -> np.ndarray:
    """The widest gap that may be filled at each step. It follows the spacing of nearby points."""
    nearby = sliding_window_view(np.pad(np.diff(axis), 10, mode="reflect"), 21)
    # Five missing points leave a gap of five steps at an end, and of six inside.
    steps = MAX_MISSING_POINTS + (0.5 if at_end else 1.5)
    return np.maximum(steps * np.median(nearby, axis=1), MAX_MISSING_WIDTH)
