"""How alike two sets of spectra are (the paper's Table 2). Each takes shapes (n, d) and (m, d).

MMD, JSD and FD compare the Gaussians that have each set's mean and covariance. With fewer spectra
than points those are singular, which matters only to JSD.
"""

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import minmax_scale

from ...io import SpectraSet
from ..realism import nearest_training_spectra, without_laser_line


def cosine(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The mean cosine over all pairs of one spectrum from each set."""
    return float(cosine_similarity(real, synthetic).mean())


def mmd(real: np.ndarray, synthetic: np.ndarray, width: float | None = None) -> float:
    """The maximum mean discrepancy with the kernel exp(−‖x − y‖² / 2 width²), from 0 to √2.

    The default width is the median distance between two real spectra.
    """
    width = width or float(np.median(pdist(real))) or 1.0
    gap, first, second = _gaussians(real / width, synthetic / width)

    def mean_kernel(gap: np.ndarray, covariance: np.ndarray) -> float:
        blurred = np.eye(len(gap)) + covariance
        return np.exp(-(_log_det(blurred) + gap @ np.linalg.solve(blurred, gap)) / 2)

    within = mean_kernel(0 * gap, 2 * first) + mean_kernel(0 * gap, 2 * second)
    return max(within - 2 * mean_kernel(gap, first + second), 0.0) ** 0.5


def jsd(real: np.ndarray, synthetic: np.ndarray, ridge: float | None = None) -> float:
    """½ KL(P ‖ M) + ½ KL(Q ‖ M) in nats, where M is the Gaussian with the mixture's moments.

    That has a closed form, and like the paper's figures it can pass ln 2. `ridge` is added to
    every variance. The default is the real spectra's mean variance at a point.
    """
    ridge = (real.var(axis=0, ddof=1).mean() or 1.0) if ridge is None else ridge
    gap, first, second = _gaussians(real, synthetic)
    first, second = (covariance + ridge * np.eye(len(gap)) for covariance in (first, second))
    middle = (first + second) / 2 + np.outer(gap, gap) / 4
    return max(_log_det(middle) / 2 - (_log_det(first) + _log_det(second)) / 4, 0.0)


def frechet(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The Fréchet distance, which is the 2-Wasserstein distance. It is not squared."""
    first, second = _root(real), _root(synthetic)
    gap = real.mean(axis=0) - synthetic.mean(axis=0)
    shared = np.linalg.norm(first @ second.T, "nuc")  # the trace of (Σ₁ Σ₂)^½
    return max(float(gap @ gap + (first**2).sum() + (second**2).sum() - 2 * shared), 0.0) ** 0.5


def spread(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The standard deviation of `synthetic` over that of `real`, all points taken together."""
    return float(np.linalg.norm(_root(synthetic)) / (np.linalg.norm(_root(real)) or np.nan))


METRICS = {"COS": cosine, "MMD": mmd, "JSD": jsd, "FD": frechet, "Spread": spread}


def quality_scores(train: SpectraSet, synthetic: SpectraSet) -> dict[str, float]:
    """Each of `METRICS` within each class, averaged, and the novelty.

    Spectra lose any laser line and are scaled to 0..1 first, so no result has a unit of intensity.
    Novelty is the median distance to the nearest training spectrum, in units of the distance from
    one training spectrum to the next: 0 for copies, and about 1 for new real spectra.
    """
    train, synthetic = without_laser_line(train), without_laser_line(synthetic)
    pairs = [
        [
            minmax_scale(data.spectra[data.labels == name].astype(float), axis=1)
            for data in (train, synthetic)
        ]
        for name in np.unique(np.asarray(train.labels))
    ]
    scores = {name: float(np.mean([f(*pair) for pair in pairs])) for name, f in METRICS.items()}
    return scores | {
        "Novelty": float(np.median(nearest_training_spectra(train, synthetic).distances))
    }


def _root(rows: np.ndarray) -> np.ndarray:
    """R, such that RᵀR is the sample covariance."""
    return (rows - rows.mean(axis=0)) / max(len(rows) - 1, 1) ** 0.5


def _gaussians(
    real: np.ndarray, synthetic: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gap between the means and both covariances, in the subspace where the sets differ."""
    basis = np.linalg.qr(np.vstack([real, synthetic]).T).Q
    first, second = _root(real) @ basis, _root(synthetic) @ basis
    return (real.mean(axis=0) - synthetic.mean(axis=0)) @ basis, first.T @ first, second.T @ second


def _log_det(matrix: np.ndarray) -> float:
    return float(np.linalg.slogdet(matrix).logabsdet)
