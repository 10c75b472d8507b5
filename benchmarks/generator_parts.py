"""What does each trained part of the default generator add to its realism?

Each variant changes one part, and is measured as in realism.py.

untrained-unet     the latents are independent standard normal numbers
gaussian-latents   no UNet, but a Gaussian with the full covariance of the training latents
untrained-decoder  stage one takes no step
no-quantising      the UNet is trained on latents that did not pass the codebook
"""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

import numpy as np
import realism
import torch
from tasks import fit_pipeline

from difframan import SpectraSet
from difframan.training import FAST, Recipe
from difframan.training.fast import FastParts

UNTRAINED = FAST.with_schedule(steps=0)


class Unquantised(FastParts):
    def stage_two(self, vqvae: Any, *others: Any) -> Any:
        with patch.object(vqvae.quantize, "forward", lambda latents: (latents,)):
            return super().stage_two(vqvae, *others)


class Recorded(FastParts):
    latents: ClassVar[torch.Tensor]

    def stage_two(self, *arguments: Any) -> Any:
        loss, tensors = super().stage_two(*arguments)
        Recorded.latents = tensors[0]
        return loss, tensors


def generate(recipe: Recipe, train: SpectraSet, labels: np.ndarray, seed: int) -> np.ndarray:
    generator = torch.Generator().manual_seed(seed)
    return fit_pipeline(train, seed, preset=recipe)(labels, generator=generator).spectra


def gaussian_latents(train: SpectraSet, labels: np.ndarray, seed: int) -> np.ndarray:
    recipe = replace(FAST, parts=Recorded, stage_two=UNTRAINED.stage_two)
    pipeline, generator = (
        fit_pipeline(train, seed, preset=recipe),
        torch.Generator().manual_seed(seed),
    )
    known = Recorded.latents
    mixes = torch.randn(len(labels), len(known), generator=generator) / len(known) ** 0.5
    return pipeline.decode(torch.tensordot(mixes, known, 1), labels, generator).spectra


VARIANTS = {
    "untrained-unet": partial(generate, replace(FAST, stage_two=UNTRAINED.stage_two)),
    "gaussian-latents": gaussian_latents,
    "untrained-decoder": partial(generate, replace(FAST, stage_one=UNTRAINED.stage_one)),
    "no-quantising": partial(generate, replace(FAST, parts=Unquantised)),
}

if __name__ == "__main__":
    parser = realism.make_realism_parser(__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    realism.report({name: VARIANTS[name] for name in options.variants}, options)
