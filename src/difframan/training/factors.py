"""The closed-form fit of a `FactorCoder`.

For a linear encoder and decoder, principal components minimise the first term of Eq. 3. With ten
spectra a class the work is in telling structure from noise, in the class means, in the factors
and in the detail that is left.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from ..figures import class_means, class_members
from ..models.autoencoders import roughness

MAX_ROWS = 2000  # enough for the leading factors, and it bounds the cost of finding them
MAX_STRONG, MAX_WEAK = 63, 64
BLURS = (0.7, 1.4, 2.8, 5.6)  # in points: the scales at which estimates are denoised
PRIOR_SPECTRA = 3  # how many spectra the pooled covariance counts for in a class's own
TINY = 1e-20


@dataclass(frozen=True)
class Factors:
    """The class means, and the `FactorCoder` buffers of the same names."""

    centres: np.ndarray
    strong: np.ndarray
    weak: np.ndarray
    profile: np.ndarray
    colour: np.ndarray


def fit_factors(rows: np.ndarray, classes: np.ndarray) -> Factors:
    """Fit rows of pixels, shape (n, points), with the class ids 0, 1, ..."""
    counts = np.bincount(classes)
    # Noise differs severalfold between spectra, and a quiet one says more about the mean.
    means = class_means(rows, classes)
    levels = _levels(rows - means[classes])[:, 0].astype(float)
    weights = levels.clip(min=0.3 * class_means(levels, classes)[classes]) ** -2
    centres = class_means(rows, classes, weights)

    sample = np.random.default_rng(0).permutation(len(rows))[:MAX_ROWS]
    deviations = rows[sample] - centres[classes[sample]]
    freedom = min(len(sample), len(rows) - len(counts), rows.shape[1])
    strong = _strong_factors(deviations / _levels(deviations), freedom)

    detail = _outside(strong, deviations)
    detail_share = np.median(_levels(detail) / _levels(deviations)) ** 2
    noise_of_means = detail_share / (class_means(weights, classes) * (counts - 1))
    detail /= _levels(detail)
    overall = centres.mean(axis=0)
    centres = overall + _denoised(centres - overall, detail, noise_of_means * (1 - 1 / len(counts)))
    # Along the strong factors spectra really differ, so there each counts the same.
    centres += (means - centres) @ strong.T @ strong

    detail *= np.sqrt(counts / (counts - 1))[classes[sample], None]  # Bessel's correction
    sizes, directions = _principal(detail, min((freedom - len(strong)) // 2, MAX_WEAK))
    weak = directions * sizes[:, None] / math.sqrt(len(detail))
    noise = _outside(directions, detail)
    profile = np.sqrt(gaussian_filter1d((noise**2).mean(axis=0), 2))
    return Factors(centres, strong, weak, profile, _colour(noise / (profile + TINY)))


def standardisation(latents: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance root of raw latents in each class, and last over all classes."""
    shift = class_means(latents, classes)
    deviations, freedom = latents - shift[classes], np.bincount(classes)[:, None, None] - 1
    size = np.sqrt((deviations**2).sum(axis=0) / freedom.sum()) + 1e-7
    groups = [deviations[rows] / size for rows in class_members(classes)]
    scatter = np.stack([group.T @ group for group in groups])
    pooled = scatter.sum(axis=0) / freedom.sum() + 1e-3 * np.eye(len(size))
    covariances = (scatter + PRIOR_SPECTRA * pooled) / (freedom + PRIOR_SPECTRA)
    covariances *= 1 + 1 / (freedom + 1)  # a new spectrum also differs by the error of the mean
    # The symmetric root turns the factors least, so each latent still stands for its own.
    values, vectors = np.linalg.eigh(np.concatenate([covariances, pooled[None]]))
    roots = vectors * np.sqrt(values)[:, None] @ vectors.mT
    return np.vstack([shift, shift.mean(axis=0)]), size[:, None] * roots


def _levels(rows: np.ndarray) -> np.ndarray:
    return roughness(torch.from_numpy(rows)).numpy()


def _outside(directions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What is left of `rows` without their parts along orthonormal `directions`."""
    return rows - rows @ directions.T @ directions


def _principal(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading singular values and right singular vectors."""
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return sizes[:count], directions[:count]


def _strong_factors(rows: np.ndarray, freedom: int) -> np.ndarray:
    """The directions that stand clear of noise, by Gavish and Donoho's (2014) threshold."""
    sizes, directions = _principal(rows, freedom)
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], freedom / max(rows.shape)) * np.median(sizes)
    clear = int((sizes > max(threshold, 1e-4 * sizes[0])).sum())
    # Odd, so that with the noise level they fill codes of two numbers.
    count = min(clear | 1, freedom - 1 + freedom % 2, MAX_STRONG)
    strong = directions[:count]
    strong = _denoised(strong, _outside(strong, rows), 1 / (sizes[:count] ** 2 + TINY))
    return np.linalg.qr(strong.T).Q.T


def _denoised(estimates: np.ndarray, noise: np.ndarray, shares: np.ndarray) -> np.ndarray:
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


def _colour(noise: np.ndarray) -> np.ndarray:
    """The amplitude spectrum of noise, averaged over ±15% in frequency."""
    power = (np.abs(np.fft.rfft(noise, norm="ortho")) ** 2).mean(axis=0)
    frequency = np.arange(len(power))
    reach = 1 + (0.15 * frequency).astype(int)
    low, high = (frequency - reach).clip(min=0), (frequency + reach + 1).clip(max=len(power))
    total = np.r_[0, power.cumsum()]
    return np.sqrt((total[high] - total[low]) / (high - low))
