"""Holding spectra out, and weighting the members of an ensemble by how they did on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

FOLDS = 5
MOST_HELD_OUT = 3000
STIFFNESS = 1.5  # the precision of the prior on each trait's log weight


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def make_folds(
    targets: np.ndarray, replicates: np.ndarray, rng: np.random.Generator
) -> dict[str, list[Fold]]:
    """Folds that hold out whole "replicates" if they can, and then folds of single "spectra".

    Every class stays on the training side of every fold. A class that one replicate holds alone
    is therefore never tested, and replicates count only if half of the classes can be.
    """
    whole, single = (_deal(targets, units, rng) for units in (replicates, np.arange(len(targets))))
    tested = {target for fold in whole for target in targets[fold.test]}
    enough = len(tested) >= max(2, (targets.max() + 1) / 2)
    return ({"replicates": whole} if enough else {}) | {"spectra": single}


def _deal(targets: np.ndarray, units: np.ndarray, rng: np.random.Generator) -> list[Fold]:
    """Deal units to the folds like cards, class by class, so that each class is spread evenly."""
    _, first_rows, units = np.unique(units, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first_rows)), targets[first_rows]))
    hands = (np.argsort(order) % FOLDS)[units]
    # Of a large set, the same number from each class is enough to judge by.
    chosen = rng.random(len(targets)) < MOST_HELD_OUT / (targets.max() + 1) / _sizes(targets)
    folds = []
    for hand in range(FOLDS):
        out = (hands == hand) & np.isin(targets, targets[hands != hand])
        if (out & chosen).any():
            folds.append(Fold(np.flatnonzero(~out), np.flatnonzero(out & chosen)))
    return folds


def fit_weights(
    scores: np.ndarray, targets: np.ndarray, prior: np.ndarray, traits: Sequence[Sequence[str]]
) -> np.ndarray:
    """Weights that make softmax(Σ weight × score) a calibrated probability of the class.

    Sixty spectra cannot set thirty weights, and picking the best member loses to averaging. So a
    member's weight is its prior times one factor for each of its traits, such as its region, and
    the factors are held near 1. Their common scale is the temperature.

    Args:
        scores: Held-out scores, shape (members, n, classes), centred over the classes.
        targets: The true classes, shape (n,).
        prior: Relative weights, shape (members,).
        traits: The names of each member's traits.
    """
    names = sorted({name for own in traits for name in own})
    design = np.array([[True, *(name in own for name in names)] for own in traits], dtype=float)
    precision = np.array([0.05, *[STIFFNESS] * len(names)])
    start = prior / prior.sum() / scores.std(axis=(1, 2)).clip(1e-9)
    # As in Platt's scaling: n spectra without an error do not prove certainty.
    count, classes = scores.shape[1:]
    doubt = 1 / (count + 1)
    wanted = (1 - doubt) * np.eye(classes)[targets] + doubt / classes
    balance = _balance(targets)[:, None]

    def cost(factors: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start * np.exp(design @ factors)
        log_chances = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        slope = weights * np.tensordot(scores, balance * (np.exp(log_chances) - wanted), 2)
        value = precision @ factors**2 / 2 - (balance * wanted * log_chances).sum()
        return value, slope @ design + precision * factors

    bounds = [(-8, 8)] * len(precision)
    best = minimize(cost, np.zeros(len(precision)), jac=True, method="L-BFGS-B", bounds=bounds)
    return start * np.exp(design @ best.x)


def accuracy(logits: np.ndarray, targets: np.ndarray) -> float:
    """The share of right calls, with every class counting alike."""
    return float(np.average(logits.argmax(1) == targets, weights=_balance(targets)))


def calibration_error(probabilities: np.ndarray, targets: np.ndarray, bins: int = 10) -> float:
    """The expected gap between the confidence of calls and the share of them that are right."""
    confidence = probabilities.max(1)
    gaps = (probabilities.argmax(1) == targets) - confidence
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, gaps)).sum() / len(targets))


def _sizes(targets: np.ndarray) -> np.ndarray:
    return np.bincount(targets)[targets]


def _balance(targets: np.ndarray) -> np.ndarray:
    """Row weights of mean 1. A class is not more common because it was measured more often."""
    return len(targets) / len(np.unique(targets)) / _sizes(targets)
