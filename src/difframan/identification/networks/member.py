"""The network member of an ensemble, trained on real spectra and on DiffRaman's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...io import SpectraSet
from ...training import Recipe, Run, train_pipeline
from ..ensemble import ViewNetwork
from ..views import View, features
from .synthetic import training_spectra
from .training import check_architecture, train_balanced


@dataclass(frozen=True)
class NetworkRecipe:
    """Called once for each fold, so that no generator has seen the spectra that test it."""

    shifts: np.ndarray
    names: np.ndarray
    architecture: str
    steps: int | None
    synthetic_per_class: int
    preset: str | Recipe
    run: Run

    def __call__(self, view: View, spectra: np.ndarray, targets: np.ndarray) -> ViewNetwork:
        check_architecture(self.architecture)
        synthetic = None
        if self.synthetic_per_class:
            data = SpectraSet(spectra, self.shifts, self.names[targets])
            pipeline = train_pipeline(data, self.preset, self.run)
            made = training_spectra(
                pipeline, self.names.tolist(), self.synthetic_per_class, self.run
            )
            (rows,) = features([view], self.shifts, made.spectra)
            synthetic = rows, np.arange(len(self.names)).repeat(self.synthetic_per_class)
        (real,) = features([view], self.shifts, spectra)
        steps: dict[str, Any] = {} if self.steps is None else {"steps": self.steps}
        return ViewNetwork(
            view, train_balanced(real, targets, synthetic, self.architecture, self.run, **steps)
        )
