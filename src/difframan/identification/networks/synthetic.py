"""The synthetic spectra that a network trains on."""

from typing import Any

import numpy as np
import torch

from ...io import SpectraSet
from ...pipelines.generation import DiffRamanPipeline
from ...pipelines.style import FOR_TRAINING
from ...training import Run
from .training import device_of


def training_spectra(
    pipeline: DiffRamanPipeline, names: list[str], per_class: int, run: Run
) -> SpectraSet:
    """`per_class` spectra of each class in turn, varied as `DiffRamanSampler` varies them."""
    pipeline.to(device_of(run)).set_progress_bar_config(disable=True)
    generator = torch.Generator().manual_seed(run.seed)
    style: dict[str, Any] = FOR_TRAINING
    output: Any = pipeline(np.repeat(names, per_class), generator=generator, **style)
    return output.to_spectra_set()
