"""From an ensemble's outputs to calibrated probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from .ensemble import Outputs
from .novelty import NoveltyDetector
from .report import FEW_SPECTRA

# The share of new spectra that are taken to be of an untrained class, or from a day unlike any in
# training; and their mean outlier score, where that of the other spectra is 0.
UNTRAINED_SHARE, UNTRAINED_SCORE = 0.3, 2
NOISE_ALLOWANCE = 0.6  # a noisy spectrum already has flat probabilities, so its score is lowered


class Predictions(NamedTuple):
    """The probabilities and outlier checks of n spectra.

    Attributes:
        probabilities: Of each class, if there are no others, shape (n, classes).
        reliability: The chance that those probabilities apply: that the spectrum is of a trained
            class, and that the likeliest class was learnt well enough.
        unknown: Whether it is unlike every class.
        typicality: The share of held-out spectra that were at least as unlike their class.
        drift: As in `Outputs`.
    """

    probabilities: np.ndarray
    reliability: np.ndarray
    unknown: np.ndarray
    typicality: np.ndarray
    drift: np.ndarray

    def rejecting(self, rows: np.ndarray) -> "Predictions":
        """The same, but with the rows of this mask unknown."""
        return self._replace(unknown=self.unknown | rows, reliability=self.reliability * ~rows)


@dataclass(frozen=True)
class Confidence:
    """What held-out spectra have shown about the ensemble's calls.

    Attributes:
        novelty: Tells spectra that are unlike every class.
        ceilings: The highest probability that the evidence on each class supports.
        true_probabilities: What each held-out spectrum's own class got, in ascending order.
        drift_penalty: What is added to the outlier score of a spectrum that was moved.
    """

    novelty: NoveltyDetector
    ceilings: np.ndarray
    true_probabilities: np.ndarray
    drift_penalty: float

    def __call__(self, outputs: Outputs, unknown_level: float) -> Predictions:
        probabilities = softmax(outputs.logits, axis=1)
        scores = self.novelty.outlier_scores(outputs)
        # A class that was learnt poorly can pass for another one, as an untrained class can.
        untrained = UNTRAINED_SHARE + (1 - UNTRAINED_SHARE) * np.mean(1 - self.ceilings)
        typicality = self.novelty.typicality(scores)
        scores = scores - NOISE_ALLOWANCE * self.novelty.relative_noise(outputs)
        scores += self.drift_penalty * (outputs.drift != 0)
        # Bayes' rule, for two normal distributions of the score with unit variance.
        log_ratio = UNTRAINED_SCORE * (scores - UNTRAINED_SCORE / 2)
        trained = expit(np.log((1 - untrained) / untrained) - log_ratio)
        reliability = trained * self.ceilings[probabilities.argmax(1)]
        unknown = typicality < unknown_level
        return Predictions(probabilities, reliability, unknown, typicality, outputs.drift)

    @property
    def error_rate(self) -> float:
        """The mean probability that held-out spectra gave to wrong classes; a guess if unknown."""
        return float(1 - self.true_probabilities.mean()) if len(self.true_probabilities) else 0.3

    def short_list_threshold(self, coverage: float) -> float:
        """The probability under which a class is ruled out (split conformal prediction).

        A few replicates often understate how far off the next one is, so a class whose probability
        exceeds the allowed rate of misses is never ruled out.
        """
        rank = int((1 - coverage) * (len(self.true_probabilities) + 1) + 1e-9) - 1
        if not len(self.true_probabilities):
            return 1 - coverage
        return min(float(self.true_probabilities[rank]), 1 - coverage) if rank >= 0 else 0


def drift_penalty(least_drift_gain: float) -> float:
    """What is added to the outlier score of a spectrum whose drift was undone.

    It is high if even held-out spectra seemed to drift, because a shifted spectrum of one class can
    then look like another class.
    """
    return float(np.interp(least_drift_gain, (0, 0.1), (0.3, 1.5)))


def class_ceilings(targets: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """Laplace's rule of succession, (n + 1) / (n + 2), for each class with little evidence.

    Here n counts a class's spectra if it has few. It is 1 if the class has a single replicate
    while others have several.
    """
    counts = np.bincount(targets)
    n_replicates = np.bincount(np.unique(np.c_[targets, replicates], axis=0)[:, 0])
    evidence = np.where(counts < FEW_SPECTRA, counts, np.inf)
    evidence[(n_replicates == 1) & (n_replicates.max() > 1)] = 1
    return 1 - 1 / (evidence + 2)
