"""What every generator does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import nn

from ..errors import DiffRamanError, check_integer
from ..io import SpectraSet


@dataclass
class SpectrumGenerator(ABC):
    """Learns from real labelled spectra, and makes more. A subclass's fields are its settings."""

    def fit(self, data: SpectraSet, seed: int = 0, device: str | None = None) -> Self:
        """Learn from the real rows of `data`. The seed fixes the training and every sample.

        Networks run on `device`, or else on a GPU if there is one.
        """
        real = data.real
        if real.labels is None or not len(real):
            raise DiffRamanError("A generator needs real spectra with labels.")
        self.seed_, self.device_ = seed, device
        self._fit(real)
        self.classes_, self.wavenumbers_ = np.unique(real.labels), real.wavenumbers
        return self

    def sample(self, per_class: int, *, faithful: bool = False) -> SpectraSet:
        """`per_class` spectra of each class, marked as synthetic.

        They are the ones to train on, which may be more varied than real spectra. With `faithful`,
        they are as like real spectra as the generator can make them.
        """
        if not hasattr(self, "classes_"):
            raise DiffRamanError("Fit the generator before sampling from it.")
        check_integer(per_class, "per_class")
        labels = self.classes_.repeat(per_class)
        spectra = self._sample(per_class, faithful)
        return SpectraSet(spectra, self.wavenumbers_, labels, synthetic=np.ones(len(labels), bool))

    def weight_bytes(self) -> int:
        """The size of the weights that were trained."""
        networks = self._networks()
        return sum(weight.nbytes for own in networks for weight in own.state_dict().values())

    def _networks(self) -> list[nn.Module]:
        return []

    @abstractmethod
    def _fit(self, real: SpectraSet) -> None:
        """Train on real, labelled spectra."""

    @abstractmethod
    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        """A block of `per_class` rows for each of `classes_` in turn."""
