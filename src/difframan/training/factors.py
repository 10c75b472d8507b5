"""The closed-form fit of a `FactorCoder`.

For a linear encoder and decoder, principal components minimise the first term of Eq. 3. With ten
spectra a class the work is in telling structure from noise, which this module does three times:
in the class means, in the number of factors, and in the detail that is left.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from ..figures import class_means
from ..models.autoencoders import roughness

MAX_ROWS = 2000  # enough for the leading factors, and it bounds the cost of finding them
MAX_STRONG, MAX_WEAK = 63, 64
BLURS = (0.7, 1.4, 2.8, 5.6)  # in points: the scales at which class means are denoised
PRIOR_SPECTRA = 3  # how many spectra the pooled variance counts for in a class's own
TINY = 1e-20
X = {"wm": 1.5, "wk": 1.5, "centre": 1}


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
    levels = _levels(rows - class_means(rows, classes)[classes])[:, 0].astype(float)
    levels = levels.clip(min=0.1 * class_means(levels, classes)[classes])
    weights = levels ** -X["wm"]
    centres = class_means(rows, classes, weights)

    sample = np.random.default_rng(0).permutation(len(rows))[:MAX_ROWS]
    deviations = rows[sample] - centres[classes[sample]]
    freedom = min(len(sample), len(rows) - len(counts), rows.shape[1])
    sizes, directions = _principal(deviations / _levels(deviations), freedom)
    strong = directions[: _count_strong(sizes, max(deviations.shape))]

    detail = deviations - deviations @ strong.T @ strong
    noise_of_means = class_means(
        (weights * _detail_levels(rows, centres, classes, strong)) ** 2, classes
    )
    noise_of_means /= class_means(weights, classes) ** 2 * (counts - 1)
    detail /= _levels(detail)
    centres = _denoised(centres, detail, noise_of_means)

    # Deviations from a mean of n spectra are too small by this factor.
    detail *= np.sqrt(counts / (counts - 1))[classes[sample], None]
    sizes, directions = _principal(detail, min((freedom - len(strong)) // 2, MAX_WEAK))
    noise = detail - detail @ directions.T @ directions
    profile = np.sqrt(gaussian_filter1d((noise**2).mean(axis=0), 2))
    weak = directions * sizes[:, None] / math.sqrt(len(detail))
    return Factors(centres, strong, weak, profile, _colour(noise / (profile + TINY)))


def standardisation(latents: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and spread of raw latents in each class, and in a last row over all classes."""
    freedom = np.bincount(classes)[:, None] - 1
    shift = class_means(latents, classes)
    if not X["centre"]:
        shift[:, :-1] = 0
    squares = class_means((latents - shift[classes]) ** 2, classes) * (freedom + 1)
    pooled = squares.sum(axis=0) / freedom.sum()
    variance = (squares + PRIOR_SPECTRA * pooled) / (freedom + PRIOR_SPECTRA)
    return np.vstack([shift, shift.mean(axis=0)]), np.sqrt(np.vstack([variance, pooled])) + 1e-7


def _levels(rows: np.ndarray) -> np.ndarray:
    return roughness(torch.from_numpy(rows)).numpy()


def _detail_levels(
    rows: np.ndarray, centres: np.ndarray, classes: np.ndarray, strong: np.ndarray
) -> np.ndarray:
    parts = []
    for start in range(0, len(rows), MAX_ROWS):
        part = rows[start : start + MAX_ROWS] - centres[classes[start : start + MAX_ROWS]]
        parts.append(_levels(part - part @ strong.T @ strong)[:, 0])
    return np.concatenate(parts)


def _principal(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading singular values and right singular vectors."""
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return sizes[:count], directions[:count]


def _count_strong(sizes: np.ndarray, longer_side: int) -> int:
    """The factors that stand clear of noise, by Gavish and Donoho's (2014) threshold."""
    aspect = len(sizes) / longer_side
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], aspect) * np.median(sizes)
    clear = int((sizes > max(threshold, 1e-4 * sizes[0])).sum())
    # Odd, so that with the noise level they fill codes of two numbers.
    return min(clear | 1, (len(sizes) - 1) | 1, MAX_STRONG)


def _denoised(centres: np.ndarray, detail: np.ndarray, noise_of_means: np.ndarray) -> np.ndarray:
    """Wiener-filter the differences between classes, scale by scale and place by place.

    Otherwise the noise in a mean of ten spectra would return in every synthetic spectrum, and
    pass for a mark of the class. A band that stands out of the noise stays, however narrow.
    """
    differences, result = centres - centres.mean(axis=0), centres.copy()
    share = noise_of_means[:, None] * (1 - 1 / len(centres))
    both = finer = np.vstack([differences, detail[:200]])
    for blur in BLURS:
        coarser = gaussian_filter1d(both, blur)
        band, noise = np.split(finer - coarser, [len(centres)])
        expected = share * gaussian_filter1d((noise**2).mean(axis=0), 4 * blur)
        found = gaussian_filter1d(band**2, 4 * blur)
        result -= band * np.minimum(X["wk"] * expected / (found + TINY), 1)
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
