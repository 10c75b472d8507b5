"""Class means and principal components of a few spectra, without the noise that they pick up."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...labels import class_means

BLURS = (0.7, 1.4, 2.8, 5.6)  # in points: the scales at which estimates are denoised
MAX_ROWS = 400  # enough for the leading components, and it bounds the cost of finding them
NOISE_ROWS = 48
# A component is chosen for its size, and so holds more than its share of noise.
OVERSUBTRACTION = 1.7
TINY = 1e-20


def fit_factors(
    shapes: np.ndarray, classes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each class, and `count` orthonormal loadings for the deviations from them."""
    sizes = np.bincount(classes)
    # Noise differs severalfold between spectra, and a quiet one says more about the mean.
    noisiness = _roughness(shapes - class_means(shapes, classes)[classes])[:, 0]
    weights = (noisiness.clip(min=np.median(noisiness) / 2) / noisiness.max()).clip(min=1e-3) ** -2
    means = class_means(shapes, classes, weights)

    sample = np.random.default_rng(0).permutation(len(shapes))[:MAX_ROWS]
    deviations = shapes[sample] - means[classes[sample]]
    # Each row gets the same noise, unless that would let one large deviation rule the components.
    lengths = np.linalg.norm(deviations, axis=1, keepdims=True) + TINY
    roughness = _roughness(deviations)
    deviations /= np.maximum(roughness, 0.7 * lengths * np.median(roughness / lengths))
    variances, mixes = np.linalg.eigh(deviations @ deviations.T)
    variances, mixes = variances[::-1][:count].clip(min=1e-6), mixes[:, ::-1][:, :count]
    loadings = mixes.T @ deviations / np.sqrt(variances)[:, None]

    noise = deviations[:NOISE_ROWS] - deviations[:NOISE_ROWS] @ loadings.T @ loadings
    freedom = len(sample) * (1 - len(sizes) / len(shapes)) - count
    noise *= np.sqrt(len(sample) / max(freedom, 1))
    of_means = noisiness.max() ** 2 / (class_means(weights, classes) * sizes)
    # The mean of all classes is left as it is. Smoothing would bias it, which a detector can see.
    overall = means.mean(axis=0)
    shares = np.r_[of_means * (1 - 1 / len(sizes)), OVERSUBTRACTION / variances]
    denoised = _denoised(np.vstack([means - overall, loadings]), noise, shares)
    return overall + denoised[: len(sizes)], np.linalg.qr(denoised[len(sizes) :].T).Q.T


def cross_fitted(shapes: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Each row as a model that was fitted without it reconstructs it.

    A model fits its own spectra far better than new ones. What it misses in held-out spectra is
    the honest measure of the detail that synthetic spectra need.
    """
    folds = 10 if len(shapes) <= 100 else 4
    fold_of_row = np.argsort(classes, kind="stable").argsort() % folds
    fits = np.empty_like(shapes)
    for fold in np.unique(fold_of_row):
        held = fold_of_row == fold
        means, loadings = fit_factors(shapes[~held], classes[~held], count)
        centres = means[classes[held]]
        fits[held] = centres + (shapes[held] - centres) @ loadings.T @ loadings
    return fits


def _roughness(rows: np.ndarray) -> np.ndarray:
    """Each row's noise level, shape (n, 1), by second differences, which smooth bands lack."""
    return np.sqrt((np.diff(rows, 2) ** 2).mean(axis=1, keepdims=True)).clip(min=1e-7)


def _denoised(estimates: np.ndarray, noise: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Wiener-filter each row, scale by scale and place by place.

    Row k holds noise like the rows of `noise`, with `shares[k]` of their variance. Left in, it
    would return in every synthetic spectrum and pass for a mark of the class. A band that stands
    out of the noise stays, however narrow.
    """
    result = estimates.copy()
    both = finer = np.vstack([estimates, noise])
    for blur in BLURS:
        coarser = gaussian_filter1d(both, blur, truncate=3)
        band, noise_band = np.split(finer - coarser, [len(estimates)])
        powers = np.vstack([(noise_band**2).mean(axis=0), band**2])
        expected, found = np.split(gaussian_filter1d(powers, 4 * blur, truncate=2.5), [1])
        result -= band * np.minimum(shares[:, None] * expected / (found + TINY), 1)
        finer = coarser
    return result
