"""Removing what the generator should not learn: cosmic rays and lone, very bright spectra."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.stats import iqr

from ...labels import class_members
from ...preprocessing.noise import noise_level
from ...preprocessing.spikes import LASER_LINE, despike

RAY_WIDTH = 10  # in points
OUTLIER_RATIO = 3  # to the next tallest spectrum of the class


def without_rays(spectra: np.ndarray, classes: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """Remove cosmic rays by comparing each spectrum with the others of its class.

    They share their bands, but never a ray. So a band as narrow as a ray stays, and a ray that is
    shaped like a band goes.
    """
    cleaned = despike(spectra, wavenumbers)
    for members in class_members(classes):
        rows = spectra[members]
        padded = np.pad(rows, ((0, 0), (RAY_WIDTH, RAY_WIDTH)), "reflect")
        smooth = median_filter(padded.ravel(), 2 * RAY_WIDTH + 1).reshape(padded.shape)
        peaks = rows - smooth[:, RAY_WIDTH:-RAY_WIDTH]
        sizes = iqr(rows, axis=1, keepdims=True) + 1e-6 * np.ptp(rows, axis=1, keepdims=True)
        rank = -2 - len(rows) // 50  # the second highest, or lower where rays may coincide
        usual = np.partition(maximum_filter1d(peaks / sizes, 3), rank, axis=0)[rank] * sizes
        usual = usual.clip(min=0)
        unshared = peaks > 3 * usual
        tall = peaks > 3 * usual + 6 * noise_level(rows)[:, None]
        tall &= np.abs(wavenumbers) > LASER_LINE  # whose height varies on its own
        rays = maximum_filter1d(tall, 3) & (peaks > 0)
        cleaned[members] = np.where(rays, rows - peaks, np.where(unshared, cleaned[members], rows))
    return cleaned


def without_bright_outliers(spectra: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Scale a spectrum down to the next tallest of its class, if it towers over all the others."""
    heights, scales = np.ptp(spectra, axis=1), np.ones((len(spectra), 1), spectra.dtype)
    for members in class_members(classes):
        second, first = members[heights[members].argsort()[-2:]]
        if len(members) > 3 and heights[first] > OUTLIER_RATIO * heights[second]:
            scales[first] = heights[second] / heights[first]
    return spectra * scales
