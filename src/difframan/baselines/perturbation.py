"""Baselines that learn nothing: copies of real spectra, changed at random."""

import math
from abc import abstractmethod
from dataclasses import asdict, dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..labels import label_members
from ..pipelines.style import FOR_TRAINING
from ..preprocessing.augmentation import EXTRA_DRAWS, jittered
from ..preprocessing.spikes import noise_level
from .base import SpectrumGenerator


class _Augmentation(SpectrumGenerator):
    def _fit(self, real: SpectraSet) -> None:
        self.spectra_, self.members_ = real.spectra, label_members(real.labels)

    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        rng = np.random.default_rng(self.seed_)
        rows = np.concatenate([np.resize(rng.permutation(own), per_class) for own in self.members_])
        return self._vary(self.spectra_[rows], rng)

    @abstractmethod
    def _vary(self, copies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The copies, changed. It may change them in place."""


@dataclass
class Perturbation(_Augmentation):
    """The paper's "DA": random blur, noise and scaling.

    Each copy draws its own amounts, evenly up to these limits. None of them has a unit of
    intensity, so raw counts and normalised spectra are treated alike.

    Attributes:
        blur: The largest σ of the Gaussian blur, in points.
        noise: The largest σ of the Gaussian noise, as a multiple of the spectrum's own noise.
        scaling: The largest change in gain, as a share.
    """

    blur: float = 2.0
    noise: float = 3.0
    scaling: float = 0.1

    def __post_init__(self) -> None:
        if not all(0 <= limit < math.inf for limit in asdict(self).values()) or self.scaling >= 1:
            raise DiffRamanError(f"Limits must be 0 or more, and scaling below 1, not {self}.")

    def _vary(self, copies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        for copy, level in zip(copies, noise_level(copies), strict=True):
            if width := rng.uniform(0, self.blur):
                copy[:] = gaussian_filter1d(copy, width, mode="nearest")
            copy += rng.normal(0, level * rng.uniform(0, self.noise), len(copy))
            copy *= 1 + rng.uniform(-self.scaling, self.scaling)
        return copies


@dataclass
class Jitter(_Augmentation):
    """The jitter that `DiffRamanSampler` adds, without the generator: the control for its gain."""

    strength: float = FOR_TRAINING["jitter"]

    def _vary(self, copies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        draws = rng.normal(size=(len(copies), copies.shape[1] + EXTRA_DRAWS))
        return jittered(copies, self.strength, draws)
