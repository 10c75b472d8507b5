"""The network member of an ensemble, trained on real spectra and on DiffRaman's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..pipelines.generation import DiffRamanPipeline
from ..spectra import SpectraSet
from ..training import Recipe, Run, train_pipeline
from .ensemble import ViewNetwork
from .network import check_architecture, device_of, train_network
from .views import View, features


@dataclass(frozen=True)
class NetworkRecipe:
    """Called once for each fold, so that no generator has seen the spectra that judge it."""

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
            made = generate(pipeline, self.names.tolist(), self.synthetic_per_class, self.run)
            (rows,) = features([view], self.shifts, made.spectra)
            synthetic = rows, np.arange(len(self.names)).repeat(self.synthetic_per_class)
        (real,) = features([view], self.shifts, spectra)
        steps: dict[str, Any] = {} if self.steps is None else {"steps": self.steps}
        model = train_network(
            real, targets, synthetic, architecture=self.architecture, run=self.run, **steps
        )
        return ViewNetwork(view, model)


def generate(pipeline: DiffRamanPipeline, names: list[str], count: int, run: Run) -> SpectraSet:
    """`count` synthetic spectra of each class in turn."""
    pipeline.to(device_of(run)).set_progress_bar_config(disable=True)
    output: Any = pipeline(names, count, generator=torch.Generator().manual_seed(run.seed))
    return output.to_spectra_set()
