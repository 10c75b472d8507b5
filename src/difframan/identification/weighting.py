"""Weighting the members of an ensemble by how well they named held-out spectra.

Scores have the shape (members, classes, n), and are centred over the classes.
"""

import numpy as np

# A member's share grows as exp(SHARPNESS × its mean log-likelihood). This is more accurate than
# picking the best member, or weighting all alike.
SHARPNESS = 10
MIN_VIEW_SHARE = 0.02  # a view with less is dropped


def fit_weights(
    scores: np.ndarray, targets: np.ndarray, prior: np.ndarray, views: np.ndarray
) -> np.ndarray:
    """Weights that make softmax(Σ weight × score) a calibrated probability of the class.

    Args:
        scores: Of held-out spectra.
        targets: Their classes, shape (n,).
        prior: Each member's relative share before the evidence, shape (members,).
        views: The number of each member's view.
    """
    slopes, log_likelihoods = fit_temperatures(scores, targets)
    shares = prior * np.exp(SHARPNESS * (log_likelihoods - log_likelihoods.max()))
    view_shares = np.bincount(views, shares / shares.sum())
    weights = slopes * shares / shares.sum() * (view_shares >= MIN_VIEW_SHARE)[views]
    return weights * fit_temperatures(np.tensordot(weights, scores, 1)[None], targets)[0]


def fit_temperatures(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each member's inverse temperature, by Newton's method, and its mean log-likelihood."""
    # As in Platt's scaling: n spectra without an error do not prove certainty.
    smoothing, row_weights = 1 / (len(targets) + 1), balanced_weights(targets)
    true = (1 - smoothing) * scores[:, targets, np.arange(len(targets))]
    top = scores.max(1)
    below_top, true = scores - top[:, None], (true - top) @ row_weights
    slopes = 2 / np.sqrt((scores**2).mean((1, 2))).clip(1e-6)
    for _ in range(7):
        odds = np.exp((slopes.astype(scores.dtype)[:, None, None] * below_top).clip(-50))
        total = odds.sum(1)
        odds *= below_top
        mean = odds.sum(1) / total
        variance = np.einsum("mkn,mkn->mn", odds, below_top) / total - mean**2
        log_likelihoods = slopes * true - np.log(total) @ row_weights
        step = (true - mean @ row_weights) / (variance @ row_weights).clip(1e-30)
        slopes = np.clip(slopes + step, slopes / 2, slopes * 2)
    return slopes, log_likelihoods


def balanced_weights(targets: np.ndarray) -> np.ndarray:
    """Row weights that sum to 1. A class is not more common because it was measured more often."""
    counts = np.bincount(targets)
    return 1 / (counts[targets] * np.count_nonzero(counts))
