"""What every generator does."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from ..errors import DiffRamanError
from ..spectra import SpectraSet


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
        they are the generator's best likeness instead.
        """
        if not hasattr(self, "classes_"):
            raise DiffRamanError("Fit the generator before sampling from it.")
        if not isinstance(per_class, Integral) or per_class < 1:
            raise DiffRamanError(f"per_class must be a whole number from 1 up, not {per_class!r}.")
        labels = self.classes_.repeat(per_class)
        spectra = self._sample(per_class, faithful)
        return SpectraSet(spectra, self.wavenumbers_, labels, synthetic=np.ones(len(labels), bool))

    def settings(self, count: int) -> dict[str, Any]:
        """Everything but the data and the seed that decides the output, for `count` spectra."""
        return {"kind": type(self).__name__, **asdict(self)}

    @abstractmethod
    def _fit(self, real: SpectraSet) -> None:
        """Train on real, labelled spectra."""

    @abstractmethod
    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        """A block of `per_class` rows for each of `classes_` in turn."""
