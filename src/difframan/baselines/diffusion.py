"""DiffRaman itself, as `DiffRamanSampler` runs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..sampler import DiffRamanSampler
from ..spectra import SpectraSet
from ..training.recipes import Recipe, recipe_for
from .base import SpectrumGenerator


@dataclass
class DiffRaman(SpectrumGenerator):
    """
    Attributes:
        preset: "fast", "paper" or a `Recipe`.
    """

    preset: str | Recipe = "fast"

    def settings(self, count: int) -> dict[str, Any]:
        recipe = recipe_for(self.preset)
        stages = {name: vars(getattr(recipe, name)(count)) for name in ("stage_one", "stage_two")}
        return {"kind": "DiffRaman", "recipe": vars(recipe) | stages}

    def _fit(self, real: SpectraSet) -> None:
        sampler = DiffRamanSampler(
            real.wavenumbers, preset=self.preset, random_state=self.seed_, device=self.device_
        )
        self.sampler_ = sampler.fit(real.spectra, np.asarray(real.labels), real.groups)

    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        sampler = self.sampler_
        if faithful:
            generator = torch.Generator().manual_seed(sampler.seed_)
            return sampler.pipeline_(sampler.classes_, per_class, generator=generator).spectra
        sampler.counts_ = np.full(len(sampler.classes_), per_class)
        return sampler.sample()[0]
