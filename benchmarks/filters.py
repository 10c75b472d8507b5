"""Textbook signal processing for the peers and the measures.

None of it calls difframan's preprocessing, so a change to the package cannot move the measures.
"""

from dataclasses import replace

import numpy as np
from pybaselines import Baseline
from scipy import ndimage

from difframan import SpectraSet

FINGERPRINT = (400, 1800)
FULL_RANGE = (400, 3100)  # up to the C-H stretch, and without the laser line


def within(wavenumbers: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (limits[0] <= wavenumbers) & (wavenumbers <= limits[1])


def crop(data: SpectraSet, limits: tuple[float, float] = FULL_RANGE) -> SpectraSet:
    columns = within(data.wavenumbers, limits)
    return replace(data, spectra=data.spectra[:, columns], wavenumbers=data.wavenumbers[columns])


def like_bacteria_id(data: SpectraSet) -> SpectraSet:
    """The fingerprint region, less a polynomial background, scaled to 0..1."""
    data = crop(data, FINGERPRINT)
    rows = subtract_polynomial(data.spectra, data.wavenumbers)
    low, high = rows.min(axis=1, keepdims=True), rows.max(axis=1, keepdims=True)
    return replace(data, spectra=np.float32((rows - low) / (high - low)))


def subtract_polynomial(spectra: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """The modified polynomial background of order 5."""
    modpoly, rows = Baseline(wavenumbers).modpoly, np.asarray(spectra, float)
    return rows - [modpoly(row, poly_order=5, max_iter=30)[0] for row in rows]


def remove_spikes(spectra: np.ndarray) -> np.ndarray:
    """A running median of five replaces each point that is 12 typical steps above it."""
    rows = np.array(spectra, float)
    median = ndimage.median_filter(rows, size=5, axes=1)
    spikes = rows - median > 12 * np.median(np.abs(np.diff(rows)), axis=1)[:, None]
    rows[spikes] = median[spikes]
    return rows


def band_pass(
    spectra: np.ndarray, wavenumbers: np.ndarray, sigmas: tuple[float, float] = (4, 45)
) -> np.ndarray:
    """A difference of Gaussians, which keeps bands and drops noise and background. σ is in cm⁻¹."""
    narrow, wide = np.maximum(np.divide(sigmas, np.median(np.diff(wavenumbers))), 0.3)
    rows = np.asarray(spectra, float)
    return ndimage.gaussian_filter1d(rows, narrow) - ndimage.gaussian_filter1d(rows, wide)


def band_strength(spectra: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """The standard deviation of each band-passed spectrum, shape (n, 1)."""
    return band_pass(spectra, wavenumbers).std(axis=1, keepdims=True)


def fingerprint_bands(spectra: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """The fingerprint region, despiked and band-passed."""
    columns = within(wavenumbers, FINGERPRINT)
    return band_pass(remove_spikes(spectra[:, columns]), wavenumbers[columns])


def unit_fingerprint(spectra: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """`fingerprint_bands`, each scaled to a standard deviation of 1."""
    rows = fingerprint_bands(spectra, wavenumbers)
    return rows / rows.std(axis=1)[:, None]
