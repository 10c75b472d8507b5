"""What changes between measurements and says nothing about the class, exaggerated for training."""

import numpy as np
from scipy.fft import dct, idct
from scipy.special import ndtr

BLUR = 2.0  # the largest σ, in points
GAIN = 0.15  # the σ of its logarithm
BACKGROUND = 0.05  # the σ of each cosine, as a share of the spectrum's interquartile range
COSINES = 6
NOISE = 0.3  # the largest σ, as a share of the height of the spectrum's bands
BAND_WIDTH = 1 / 40  # of the axis
EXTRA_DRAWS = 3 + COSINES


def jittered(spectra: np.ndarray, strength: float, draws: np.ndarray) -> np.ndarray:
    """Vary the resolution, gain, background and noise of spectra, whatever their unit.

    Args:
        spectra: Shape (n, points), in the order of the axis.
        strength: Multiplies all four effects.
        draws: Standard normal numbers, shape (n, points + EXTRA_DRAWS).
    """
    points = spectra.shape[1]
    blur, gain, loudness, background, noise = np.split(draws, [1, 2, 3, EXTRA_DRAWS], axis=1)
    quartiles = np.quantile(spectra, [0.25, 0.75], axis=1, keepdims=True)

    widths = strength * BLUR * ndtr(blur)
    frequencies = np.pi * np.arange(points) / points
    result = idct(dct(spectra) * np.exp(-0.5 * (widths * frequencies) ** 2))
    result *= np.exp(strength * GAIN * gain)
    cosines = np.cos(np.outer(np.arange(COSINES), frequencies))
    result += strength * BACKGROUND * np.ptp(quartiles, axis=0) * (background @ cosines)
    result += strength * NOISE * ndtr(loudness) * _band_height(spectra) * noise
    # Counts stay counts. Raising the background keeps the shape, which clipping would not.
    floor = np.where(spectra.min(axis=1, keepdims=True) >= 0, 0, -np.inf)
    return result + (floor - result.min(axis=1, keepdims=True)).clip(min=0)


def _band_height(spectra: np.ndarray) -> np.ndarray:
    """Shape (n, 1). A smooth background has no such bends, and a laser line too few to count."""
    lag = max(1, int(BAND_WIDTH * spectra.shape[1]))
    bends = spectra[:, 2 * lag :] + spectra[:, : -2 * lag] - 2 * spectra[:, lag:-lag]
    return np.quantile(np.abs(bends), 0.75, axis=1, keepdims=True)
