"""Removing cosmic rays."""

import numpy as np
from numpy.typing import ArrayLike

from ..spectra import as_floats


def despike(spectra: ArrayLike) -> np.ndarray:
    from scipy.ndimage import median_filter

    values = as_floats(spectra, "spectra")
    smooth = median_filter(values, 3, axes=(-1,), mode="mirror")
    noise = np.median(np.abs(np.diff(values)), axis=-1, keepdims=True)
    rise = smooth - median_filter(values, 11, axes=(-1,), mode="mirror")
    return np.where(values - smooth > np.maximum(8 * noise, 3 * rise), smooth, values)
