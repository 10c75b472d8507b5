"""Telling structure from noise in a few rows of pixels."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from ..models.autoencoders import roughness

BLURS = (0.7, 1.4, 2.8, 5.6)  # in points: the scales at which estimates are denoised
TINY = 1e-20


def levels(rows: np.ndarray) -> np.ndarray:
    """Each row's noise level, shape (n, 1)."""
    return roughness(torch.from_numpy(rows)).numpy()


def outside(directions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What is left of `rows` without their parts along orthonormal `directions`."""
    return rows - rows @ directions.T @ directions


def principal(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading singular values and right singular vectors."""
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return sizes[:count], directions[:count]


def denoised(estimates: np.ndarray, noise: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Wiener-filter each row, scale by scale and place by place.

    Row k holds noise like the rows of `noise`, with `shares[k]` of their variance. Left in, it
    would return in every synthetic spectrum and pass for a mark of the class. A band that stands
    out of the noise stays, however narrow.
    """
    result = estimates.copy()
    both = finer = np.vstack([estimates, noise[:200]])
    for blur in BLURS:
        coarser = gaussian_filter1d(both, blur)
        band, noise_band = np.split(finer - coarser, [len(estimates)])
        expected = shares[:, None] * gaussian_filter1d((noise_band**2).mean(axis=0), 4 * blur)
        found = gaussian_filter1d(band**2, 4 * blur)
        result -= band * np.minimum(expected / (found + TINY), 1)
        finer = coarser
    return result
