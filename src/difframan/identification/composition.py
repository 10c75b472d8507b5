"""What share of a sample each class makes up.

The spectra of a sample are grouped by the class that each is called, and each group's mean is
unmixed. If the groups are nearly pure, the sample is a map of pure spectra, and the shares are
counted by expectation–maximisation (Saerens et al. 2002). If not, the spectra are themselves
mixed, and the mean of them all is unmixed.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from .confidence import Predictions
from .unmixing import Unmixer

UNKNOWN = "unknown"
LEVEL = 0.9  # the confidence level of the intervals
MIN_PURITY = 0.8  # that the groups need for the sample to count as a map of pure spectra
# How many times better than any one class a mixture must fit, for unknown spectra to count as
# mixed.
MIN_IMPROVEMENT = 3
MIN_PART, MIN_PART_SPECTRA = 0.15, 2.5  # for a class to be named as a part of a sample
# All spectra of a sample share the errors of its day and of the class means. So an interval is
# widened on each side by this multiple of the classifier's error rate, and a little more.
SHARED_ERROR, LEAST_ERROR = 0.5, 0.02


class Composition(NamedTuple):
    """The fractions of the classes in one sample.

    Attributes:
        fractions: The estimate, and the lower and upper end of its interval, for each class and
            last for unknown spectra. Shape (3, classes + 1).
        parts: The classes that are clearly present, the largest first.
        mixed_spectra: Whether single spectra are mixtures.
    """

    fractions: np.ndarray
    parts: np.ndarray
    mixed_spectra: bool
    n_spectra: int


class SampleSummary(NamedTuple):
    """A sample's predictions, and for each view the sums of its features by called class."""

    predictions: Predictions
    sums: list[np.ndarray]


def summarise_samples(
    batches: Iterable[tuple[Predictions, list[np.ndarray]]], sizes: Iterable[int]
) -> Iterator[SampleSummary]:
    """Cut batches of predictions and features into consecutive samples of these sizes.

    Only sums of the features are kept, so a map of any size needs little memory. The last sum is
    that of the unknown spectra.
    """
    batches, start, length = iter(batches), 0, 0
    for size in sizes:
        parts, sums = [], None
        while size:
            if start == length:
                predictions, view_features = next(batches)
                start, length = 0, len(predictions.unknown)
            rows = slice(start, min(start + size, length))
            start, size = rows.stop, size - (rows.stop - start)
            parts.append(Predictions(*(own[rows] for own in predictions)))
            groups = np.eye(predictions.probabilities.shape[1] + 1, dtype=np.float32)
            more = [groups[:, _groups(parts[-1])] @ own[rows] for own in view_features]
            sums = more if sums is None else [a + b for a, b in zip(sums, more, strict=True)]
        yield SampleSummary(Predictions(*map(np.concatenate, zip(*parts, strict=True))), sums or [])


def estimate_composition(
    sample: SampleSummary, unmix: Unmixer, unknown_level: float, error_rate: float
) -> Composition:
    """`error_rate` is the classifier's on held-out spectra, and widens the intervals."""
    predictions, n_classes = sample.predictions, sample.predictions.probabilities.shape[1]
    counts = np.bincount(_groups(predictions), minlength=n_classes + 1)
    total, sums = counts.sum(), sample.sums
    # Where classes differ much, a spectrum that is mixed from them is unlike each.
    explained = counts[-1] > total / 4 and (
        unmix([own[-1] / counts[-1] for own in sums], counts[-1]).improvement > MIN_IMPROVEMENT
    )
    used = slice(None if explained else -1)
    known = counts[used].sum()
    blank = 0 if explained else np.mean(predictions.unknown & (predictions.reliability == 0))
    unknown = _unknown_share(1 - known / total, float(blank), total, unknown_level)
    if not known:
        classes = np.outer([0, 0, 1 - unknown[1, 0]], np.ones(n_classes))
        return Composition(np.c_[classes, unknown], np.empty(0, int), False, total)

    called = np.flatnonzero(counts[:-1])
    pure = sum(
        counts[k] * unmix([own[k] / counts[k] for own in sums], counts[k]).mean[k] for k in called
    )
    if mixed_spectra := bool(pure / known < MIN_PURITY):
        mixture = unmix([own[used].sum(0) / known for own in sums], known)
        shares = np.vstack([mixture.mean, mixture.interval(LEVEL)])
        present = mixture.probabilities @ (mixture.mixtures > 0) > LEVEL
    else:
        shares = _count_interval(
            class_shares(predictions.probabilities[~predictions.unknown]), known
        )
        present = shares[0] * known >= MIN_PART_SPECTRA
    order = np.argsort(-shares[0], kind="stable")
    present = (present & (shares[0] >= MIN_PART)) | (np.arange(n_classes) == order[0])

    margin = LEAST_ERROR + SHARED_ERROR * error_rate
    shares = (shares + margin * np.c_[[0, -1, 1]]).clip(0, 1) * (1 - unknown[[0, 0, 1]])
    shares[1], shares[2] = shares[:2].min(0), shares[::2].max(0)
    return Composition(np.c_[shares, unknown], order[present[order]], mixed_spectra, total)


def class_shares(probabilities: np.ndarray) -> np.ndarray:
    """The shares of the classes that make these spectra likeliest."""
    shares = probabilities.mean(0)
    for _ in range(30):
        weights = 1 / (probabilities @ shares)
        shares = shares * (weights @ probabilities) / len(probabilities)
    return shares


def composition_table(
    samples: np.ndarray, compositions: list[Composition], names: np.ndarray
) -> pd.DataFrame:
    """A row for each sample and class, and one for each sample's unknown spectra."""
    other = UNKNOWN
    while other in names:
        other = f"({other})"
    classes = np.r_[names, [other]]
    fraction, low, high = np.hstack([own.fractions for own in compositions])
    kinds = np.where([own.mixed_spectra for own in compositions], "signal", "spectra")
    return pd.DataFrame(
        {
            "sample": samples.repeat(len(classes)),
            "class": np.tile(classes, len(samples)),
            "fraction": fraction,
            "low": low,
            "high": high,
            "share_of": kinds.repeat(len(classes)),
            "spectra": np.repeat([own.n_spectra for own in compositions], len(classes)),
        }
    )


def _unknown_share(called: float, blank: float, count: int, unknown_level: float) -> np.ndarray:
    """The share that was `called` unknown, less the expected false alarms, with its interval.

    A blank is never a false alarm.
    """
    corrected = (_count_interval(np.r_[called], count) - unknown_level) / (1 - unknown_level)
    return np.maximum(corrected, _count_interval(np.r_[blank], count))


def _groups(predictions: Predictions) -> np.ndarray:
    """The called class of each spectrum, or the number of classes for an unknown one."""
    probabilities = predictions.probabilities
    return np.where(predictions.unknown, probabilities.shape[1], probabilities.argmax(1))


def _count_interval(shares: np.ndarray, count: float) -> np.ndarray:
    """Shares of `count` spectra, with the ends of Jeffreys' interval. Shape (3, len(shares))."""
    ends = np.array([[1 - LEVEL], [1 + LEVEL]]) / 2
    low, high = betaincinv(count * shares + 0.5, count * (1 - shares).clip(0) + 0.5, ends)
    return np.stack(
        [shares, np.where(count * shares < 1, 0, low), np.where(count * (1 - shares) < 1, 1, high)]
    )
