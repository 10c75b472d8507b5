"""How noisy a spectrum is, and how far its bands stand above that noise."""

import numpy as np

from .axis import polynomial_basis

_BACKGROUND_WIDTH = 200  # cm⁻¹, several times that of a broad band


def noise_level(rows: np.ndarray) -> np.ndarray:
    """The standard deviation of white noise, from the upper quartile of the second differences."""
    bends = np.diff(rows, 2)
    rank = 3 * bends.shape[1] // 4
    np.abs(bends, out=bends).partition(rank)
    return bends[:, rank] / (1.15 * np.sqrt(6))


def signal_to_noise(rows: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The height of each row's tallest band above a running median, over its noise level.

    The rows must be despiked, and not smoothed or interpolated. Pure noise gives about 2.
    """
    from scipy.ndimage import gaussian_filter1d, median_filter

    # A running median follows a curved background well, but on a slope a band would lift it.
    trend = polynomial_basis(axis, 3)
    smooth = gaussian_filter1d(rows - rows @ trend @ trend.T, 1)
    window = int(np.clip(_BACKGROUND_WIDTH / np.median(np.diff(axis)), 5, len(axis)))
    # Row by row, because SciPy's running median is far quicker in one dimension.
    heights = np.array([(row - median_filter(row, window, mode="nearest")).max() for row in smooth])
    noise = np.maximum(noise_level(rows), 1e-9 * np.abs(rows).max(axis=1))
    return heights / np.where(noise > 0, noise, np.inf)
