"""Measuring how unlike every class a spectrum is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .ensemble import Outputs

# Each class's usual distance is shrunk to the overall mean, with the weight of this many spectra.
_POOLING = 1


@dataclass(frozen=True)
class NoveltyDetector:
    """Compares a spectrum's distances with those of held-out spectra of the trained classes.

    Attributes:
        reference: The `_statistics` of those spectra, shape (n, 4).
        class_offsets: By how much each class's two distances exceed the usual, shape (classes, 2).
    """

    reference: np.ndarray
    class_offsets: np.ndarray

    @classmethod
    def fit(cls, held_out: Outputs, targets: np.ndarray) -> "NoveltyDetector":
        none = np.zeros((held_out.logits.shape[1], 2))
        own = _statistics(held_out, targets, none)
        # A ridge regression on the class and the noise, which may itself differ between classes.
        design = np.c_[np.eye(len(none))[targets], own[:, 1], np.ones(len(own))]
        penalty = np.diag([*[_POOLING] * len(none), 1e-6, 0])
        offsets = np.linalg.solve(design.T @ design + penalty, design.T @ own[:, 2:])[: len(none)]
        reference = _statistics(held_out, held_out.log_distances.argmin(1), offsets)
        return cls(reference[np.argsort(reference[:, 0])], offsets)

    def outlier_scores(self, outputs: Outputs) -> np.ndarray:
        """Scores with mean 0 and variance 1 in the trained classes, and infinite for a blank."""
        statistics = _statistics(outputs, outputs.log_distances.argmin(1), self.class_offsets)
        return np.where(self.is_blank(outputs), np.inf, self._excess(statistics) @ self._scaling)

    def is_blank(self, outputs: Outputs) -> np.ndarray:
        """A blank is no further off than its noise explains, but has none of the classes' bands."""
        return outputs.similarity <= np.median(self.reference[:, 0]) / 2

    def typicality(self, outlier_scores: np.ndarray) -> np.ndarray:
        """The share of the held-out spectra whose score was at least as high."""
        known = np.sort(self._excess(self.reference) @ self._scaling)
        return 1 - np.searchsorted(known, outlier_scores) / len(known)

    def relative_noise(self, outputs: Outputs) -> np.ndarray:
        """In standard deviations from that of the held-out spectra, and within their range."""
        known = self.reference[:, 1]
        return (outputs.noise.clip(known.min(), known.max()) - known.mean()) / max(known.std(), 0.1)

    def _excess(self, statistics: np.ndarray) -> np.ndarray:
        """How far both distances exceed those of held-out spectra that are just as noisy."""
        noise = self.reference[:, 1]

        def line(levels: np.ndarray) -> np.ndarray:
            return np.vander(levels.clip(noise.min(), noise.max()) - noise.mean(), 2)

        slopes = np.linalg.lstsq(line(noise), self.reference[:, 2:])[0]
        return statistics[:, 2:] - line(statistics[:, 1]) @ slopes

    @cached_property
    def _scaling(self) -> np.ndarray:
        excess = self._excess(self.reference)
        evenly = 1 / excess.std(0).clip(1e-6)
        return evenly / max((excess @ evenly).std(), 0.1)


def _statistics(outputs: Outputs, classes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Similarity, noise, the log distance to a class, and that less the mean over the classes."""
    distance = outputs.log_distances[np.arange(len(classes)), classes]
    distances = np.c_[distance, distance - outputs.log_distances.mean(1)] - offsets[classes]
    return np.c_[outputs.similarity, outputs.noise, distances]
