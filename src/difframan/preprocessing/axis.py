"""Moving spectra from one axis to another."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import as_floats

# An axis that went through a text file or float32 misses its own ends by a rounding error.
_ROUNDING = 0.02  # of the step between two points


def resample(spectra: ArrayLike, wavenumbers: ArrayLike, target: ArrayLike) -> np.ndarray:
    """Interpolate linearly onto other shifts. It never extrapolates.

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
    if not (steps > 0).all() or not np.isfinite(wanted).all():
        raise DiffRamanError("the wavenumbers must be finite and must not repeat")
    left = np.clip(np.searchsorted(axis, wanted, side="right") - 1, 0, len(steps) - 1)
    weight = (wanted - axis[left]) / steps[left]
    if weight.min() < -_ROUNDING or weight.max() > 1 + _ROUNDING:
        raise DiffRamanError(
            f"the spectra cover {axis[0]:g} to {axis[-1]:g} cm-1, but {wanted.min():g} to "
            f"{wanted.max():g} cm-1 is needed, and resampling does not extrapolate"
        )
    weight = weight.clip(0, 1).astype(values.dtype)
    if not (weight % 1).any():  # every shift wanted was measured
        return values.take(order[left + weight.astype(int)], axis=-1)
    result = values.take(order[left], axis=-1) * (1 - weight)
    result += values.take(order[left + 1], axis=-1) * weight
    return result
