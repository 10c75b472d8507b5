"""How a classifier did on held-out spectra, as plain numbers for `report_` and the card."""

from typing import Any

import numpy as np
from scipy.special import softmax, stdtrit

from .weighting import balanced_weights

FEW_SPECTRA = 5  # the accuracy of a class with fewer is too uncertain to rely on


def accuracy_report(
    logits: np.ndarray, targets: np.ndarray, replicates: np.ndarray, by_replicate: np.ndarray
) -> dict[str, Any]:
    """The balanced accuracy with its interval, and the accuracy of each class.

    Args:
        logits: Of held-out spectra, each once, shape (n, classes).
        targets, replicates: Their classes and replicates, as numbers.
        by_replicate: Whether the whole replicate of each was held out.
    """
    right, n_classes = logits.argmax(1) == targets, logits.shape[1]
    per_class = [
        {
            "held_out": "replicates" if by_replicate[rows].any() else "spectra",
            "accuracy": float(right[rows].mean()),
        }
        if (rows := targets == k).any()
        else {"held_out": None, "accuracy": None}
        for k in range(n_classes)
    ]
    # The two kinds of test are not mixed in one figure, unless most classes have one replicate.
    across = len(np.unique(targets[by_replicate])) >= max(2, n_classes / 2)
    rows = by_replicate if across else np.ones(len(targets), bool)
    units = np.where(by_replicate, replicates * n_classes + targets, -1 - np.arange(len(targets)))
    accuracy, low, high = accuracy_interval(right[rows], targets[rows], units[rows])
    return {
        "held_out": "replicates" if across else "spectra",
        "accuracy": accuracy,
        "accuracy_interval": [low, high],
        "classes_tested": len(np.unique(targets[rows])),
        "better_than_chance": low > 1 / n_classes,
        "calibration_error": calibration_error(softmax(logits[rows], axis=1), targets[rows]),
        "per_class": per_class,
    }


def accuracy_interval(
    right: np.ndarray, targets: np.ndarray, units: np.ndarray
) -> tuple[float, float, float]:
    """The balanced accuracy, and the ends of its 95% interval.

    The spectra of one unit, such as a patient, tend to be right or wrong together. So this is
    Wilson's interval at the effective sample size of Korn and Graubard (1998).
    """
    weights, units = balanced_weights(targets), np.unique_inverse(units).inverse_indices
    accuracy, n_units = float(np.average(right, weights=weights)), units.max() + 1
    freedom = max(n_units - 1, 1)
    variance = (np.bincount(units, weights * (right - accuracy)) ** 2).sum() * n_units / freedom
    size = accuracy * (1 - accuracy) / variance if variance > 1e-12 else n_units
    spread = stdtrit(freedom, 0.975) ** 2 / min(size, 1 / (weights @ weights))
    half = np.sqrt(spread * accuracy * (1 - accuracy) + spread**2 / 4)
    low, high = np.clip((accuracy + spread / 2 + np.array([-half, half])) / (1 + spread), 0, 1)
    return accuracy, float(low), float(high)


def calibration_error(probabilities: np.ndarray, targets: np.ndarray, bins: int = 10) -> float:
    """The expected gap between the confidence of calls and the share of them that are right."""
    confidence = probabilities.max(1)
    gaps = (probabilities.argmax(1) == targets) - confidence
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, gaps)).sum() / len(targets))


def caveats(report: dict[str, Any], names: np.ndarray) -> list[str]:
    """Sentences on what the reported accuracy does not show."""
    notes, per_class = [], report.get("per_class", [])
    if not report.get("better_than_chance", True):
        notes.append(
            f"The classifier is no better than chance ({1 / len(names):.0%}), as far as these "
            "spectra can show."
        )
    single = [own["held_out"] != "replicates" for own in per_class]
    if any(single) and not all(single):
        notes.append(
            f"Not tested across replicates, as they have only one: {', '.join(names[single])}. "
            "On a new day they may be named far less well."
        )
    elif report.get("held_out") == "spectra":
        notes.append(
            "No replicate could be held out, so the accuracy is for the same measurement run only. "
            "A new day or culture often scores far lower. If a column or the file tells them "
            "apart, name it with --group-column."
        )
    if (few := np.array(report["counts"]) < FEW_SPECTRA).any():
        notes.append(
            f"Too few spectra (under {FEW_SPECTRA}) to be sure of: {', '.join(names[few])}."
        )
    return notes
