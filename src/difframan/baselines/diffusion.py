"""DiffRaman itself, as `DiffRamanSampler` runs it."""

from dataclasses import dataclass

import numpy as np
import torch

from ..io import SpectraSet
from ..sampler import DiffRamanSampler
from ..training import Recipe
from .base import SpectrumGenerator


@dataclass
class DiffRaman(SpectrumGenerator):
    """
    Attributes:
        preset: "fast", "paper" or a `Recipe`.
    """

    preset: str | Recipe = "fast"

    def _networks(self) -> list[torch.nn.Module]:
        components = self.sampler_.pipeline_.components.values()
        return [component for component in components if isinstance(component, torch.nn.Module)]

    def _fit(self, real: SpectraSet) -> None:
        sampler = DiffRamanSampler(
            real.wavenumbers, preset=self.preset, random_state=self.seed_, device=self.device_
        )
        self.sampler_ = sampler.fit(real.spectra, np.asarray(real.labels))

    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        sampler = self.sampler_
        if faithful:
            generator = torch.Generator().manual_seed(sampler.seed_)
            return sampler.pipeline_(sampler.classes_, per_class, generator=generator).spectra
        return sampler.sample(per_class)[0]
