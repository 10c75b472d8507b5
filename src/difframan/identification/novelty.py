"""Telling when a spectrum is unlike every class."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Novelty:
    """Compares a spectrum with held-out spectra of the known classes.

    Attributes:
        reference: Their clues, shape (n, 4): the likeness to the nearest class mean, the noise
            level, the log distance to the nearest class, and that less the mean over the classes.
    """

    reference: np.ndarray

    def typicality(self, clues: np.ndarray) -> np.ndarray:
        """The share of the held-out spectra that were at least as strange, shape (n,)."""
        known = np.sort(self._strangeness(self.reference))
        share = 1 - np.searchsorted(known, self._strangeness(clues)) / len(known)
        # A blank is no further off than its noise explains, but has none of the classes' bands.
        return np.where(clues[:, 0] <= np.median(self.reference[:, 0]) / 2, 0, share)

    def _strangeness(self, clues: np.ndarray) -> np.ndarray:
        """How far both distances exceed those of known spectra that are just as noisy."""
        noise, distances = self.reference[:, 1], self.reference[:, 2:]

        def line(levels: np.ndarray) -> np.ndarray:
            return np.vander(levels.clip(noise.min(), noise.max()) - noise.mean(), 2)

        slopes = np.linalg.lstsq(line(noise), distances)[0]
        spread = (distances - line(noise) @ slopes).std(0).clip(1e-6)
        return ((clues[:, 2:] - line(clues[:, 1]) @ slopes) / spread).sum(1)
