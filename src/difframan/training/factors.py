"""The closed-form fit of a `FactorCoder`.

For a linear encoder and decoder, principal components minimise the first term of Eq. 3. With ten
spectra a class the work is in telling structure from noise, in the class means, in the factors
and in the detail that is left.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..labels import class_means, class_members
from .estimation import TINY, denoised, levels, outside, principal

MAX_ROWS = 2000  # enough for the leading factors, and it bounds the cost of finding them
MAX_STRONG, MAX_WEAK = 63, 64
PRIOR_SPECTRA = 3  # how many spectra the pooled covariance counts for in a class's own


@dataclass(frozen=True)
class Factors:
    """The class means, and the `FactorCoder` buffers of the same names."""

    centres: np.ndarray
    strong: np.ndarray
    weak: np.ndarray
    weak_root: np.ndarray
    profile: np.ndarray
    colour: np.ndarray


def fit_factors(rows: np.ndarray, classes: np.ndarray, borrowed: np.ndarray) -> Factors:
    """Fit rows of pixels, shape (n, points), with the class ids 0, 1, ...

    `borrowed` are another model's deviations from its class means. They help to find the
    directions in which spectra vary, and have no say in the means or the noise.
    """
    counts = np.bincount(classes)
    # Noise differs severalfold between spectra, and a quiet one says more about the mean.
    means = class_means(rows, classes)
    noisiness = levels(rows - means[classes])[:, 0].astype(float)
    weights = noisiness.clip(min=0.3 * class_means(noisiness, classes)[classes]) ** -2
    centres = class_means(rows, classes, weights)

    sample = np.random.default_rng(0).permutation(len(rows))[:MAX_ROWS]
    deviations = rows[sample] - centres[classes[sample]]
    freedom = min(min(len(sample), len(rows) - len(counts)) + len(borrowed), rows.shape[1])
    strong = _strong_factors(_joined(deviations / levels(deviations), borrowed), freedom)

    detail = outside(strong, deviations)
    detail_share = np.median(levels(detail) / levels(deviations)) ** 2
    noise_of_means = detail_share / (class_means(weights, classes) * (counts - 1))
    detail /= levels(detail)
    overall = centres.mean(axis=0)
    centres = overall + denoised(centres - overall, detail, noise_of_means * (1 - 1 / len(counts)))
    # Along the strong factors spectra really differ, so there each counts the same.
    centres += (means - centres) @ strong.T @ strong

    detail *= np.sqrt(counts / (counts - 1))[classes[sample], None]  # Bessel's correction
    both = _joined(detail, outside(strong, borrowed))
    sizes, directions = principal(both, min((freedom - len(strong)) // 2, MAX_WEAK))
    spreads = sizes / math.sqrt(len(both)) + TINY
    # The own spectra alone say how much varies along these directions in all.
    variances = ((both @ directions.T) ** 2).sum(axis=1) + TINY
    spreads *= math.sqrt(variances[: len(detail)].mean() / variances.mean())
    weak_root = _own_roots(detail @ directions.T / spreads, classes[sample], len(counts))
    noise = outside(directions, detail)
    profile = np.sqrt(gaussian_filter1d((noise**2).mean(axis=0), 2))
    colour = _colour(noise / (profile + TINY))
    return Factors(centres, strong, directions * spreads[:, None], weak_root, profile, colour)


def standardisation(
    latents: np.ndarray, classes: np.ndarray, borrowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance root of raw latents in each class, and last over all classes.

    `borrowed` are the strong factors of another model's deviations. They are pooled with these.
    """
    shift = class_means(latents, classes)
    deviations, freedom = latents - shift[classes], np.bincount(classes)[:, None, None] - 1
    total = deviations.T @ deviations
    if len(borrowed):
        scale = np.trace(total[:-1, :-1]) / freedom.sum() / (borrowed**2).sum(axis=1).mean()
        total[:-1, :-1] += scale * borrowed.T @ borrowed
        total[-1, -1] *= 1 + len(borrowed) / freedom.sum()  # the noise level is not borrowed
    total /= freedom.sum() + len(borrowed)
    size = np.sqrt(total.diagonal()) + 1e-7
    groups = [deviations[rows] / size for rows in class_members(classes)]
    scatter = np.stack([group.T @ group for group in groups])
    pooled = total / np.outer(size, size) + 1e-3 * np.eye(len(size))
    covariances = (scatter + PRIOR_SPECTRA * pooled) / (freedom + PRIOR_SPECTRA)
    covariances *= 1 + 1 / (freedom + 1)  # a new spectrum also differs by the error of the mean
    # Triangular, so that the first latent is the strongest factor alone. Mixed with the others, its
    # modes and bounds would be hidden from `smoothing`, which treats each latent apart.
    roots = np.linalg.cholesky(np.concatenate([covariances, pooled[None]]))
    return np.vstack([shift, shift.mean(axis=0)]), size[:, None] * roots


def _joined(own: np.ndarray, borrowed: np.ndarray) -> np.ndarray:
    """Both, with each borrowed row as long as a typical own one."""
    lengths = np.linalg.norm(borrowed, axis=1, keepdims=True) + TINY
    return np.vstack([own, borrowed * (np.median(np.linalg.norm(own, axis=1)) / lengths)])


def _strong_factors(rows: np.ndarray, freedom: int) -> np.ndarray:
    """The directions that stand clear of noise, by Gavish and Donoho's (2014) threshold."""
    sizes, directions = principal(rows, freedom)
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], freedom / max(rows.shape)) * np.median(sizes)
    clear = int((sizes > max(threshold, 1e-4 * sizes[0])).sum())
    # Odd, so that with the noise level they fill codes of two numbers.
    count = min(clear | 1, freedom - 1 + freedom % 2, MAX_STRONG)
    strong = directions[:count]
    strong = denoised(strong, outside(strong, rows), 1 / (sizes[:count] ** 2 + TINY))
    return np.linalg.qr(strong.T).Q.T


def _own_roots(scores: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """The covariance root of standardised scores in each class, and last the identity."""
    prior = PRIOR_SPECTRA * np.eye(scores.shape[1])
    groups = [scores[classes == k] for k in range(count + 1)]
    return np.linalg.cholesky(
        np.stack([(own.T @ own + prior) / (len(own) + PRIOR_SPECTRA) for own in groups])
    )


def _colour(noise: np.ndarray) -> np.ndarray:
    """The amplitude spectrum of noise, averaged over ±15% in frequency."""
    power = (np.abs(np.fft.rfft(noise, norm="ortho")) ** 2).mean(axis=0)
    frequency = np.arange(len(power))
    reach = 1 + (0.15 * frequency).astype(int)
    low, high = (frequency - reach).clip(min=0), (frequency + reach + 1).clip(max=len(power))
    total = np.r_[0, power.cumsum()]
    return np.sqrt((total[high] - total[low]) / (high - low))
