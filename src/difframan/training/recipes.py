"""The presets: two configurations of the same classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import DiffRamanError
from .loop import Schedule


@dataclass(frozen=True)
class Recipe:
    """Everything that a preset decides. Vary one with `dataclasses.replace`.

    Attributes:
        name: What the model card calls it.
        factored: Use lossless figures of despiked spectra, a `FactorCoder`, smoothed latents and a
            dense UNet. Otherwise Eq. 1 and convolutions, as in the paper.
        vqvae, unet: Arguments of `RamanVQModel` and `RamanUNet2DModel`.
        noise_schedule: Arguments of `DDPMScheduler`.
        stage_one, stage_two: The optimisation of each stage, given the number of spectra.
        inference_steps: The pipeline's default.
    """

    name: str
    factored: bool
    stage_one: Callable[[int], Schedule]
    stage_two: Callable[[int], Schedule]
    inference_steps: int
    vqvae: dict[str, Any] = field(default_factory=dict)
    unet: dict[str, Any] = field(default_factory=dict)
    noise_schedule: dict[str, Any] = field(default_factory=dict)

    def with_schedule(self, **changes: Any) -> "Recipe":
        """The same recipe with fields of both stages' `Schedule` changed, such as `steps`."""
        Schedule(**{"steps": 1, **changes})  # refuse bad values before any work
        return replace(
            self,
            stage_one=lambda count: replace(self.stage_one(count), **changes),
            stage_two=lambda count: replace(self.stage_two(count), **changes),
        )


_TABLE_1_NOISE = {
    "num_train_timesteps": 500,
    "beta_schedule": "linear",
    "beta_start": 1e-4,
    "beta_end": 0.02,
    "prediction_type": "epsilon",
}

PAPER = Recipe(  # Table 1
    name="paper",
    factored=False,
    stage_one=lambda count: Schedule(600 * math.ceil(count / 32), 32, 1e-3),
    stage_two=lambda count: Schedule(1000 * math.ceil(count / 32), 32, 1e-3),
    inference_steps=500,
    vqvae={"latent_channels": 16, "num_vq_embeddings": 1024, "commitment": 0.25},
    unet={"block_out_channels": (64, 128)},
    noise_schedule=_TABLE_1_NOISE,
)

FAST = Recipe(
    name="fast",
    factored=True,
    stage_one=lambda count: Schedule(100, 32, 1e-2, anneal=True),
    stage_two=lambda count: Schedule(
        min(500 + round(40 * math.sqrt(count)), 6000), 192, 4e-3, anneal=True
    ),
    inference_steps=25,
    vqvae={"latent_channels": 2, "num_vq_embeddings": 1024, "commitment": 0.25},
    unet={"block_out_channels": (96, 64), "dense": True},
    # The cosine schedule ends in pure noise, where only v-prediction is well defined.
    noise_schedule=_TABLE_1_NOISE
    | {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction"},
)

PRESETS = {recipe.name: recipe for recipe in (FAST, PAPER)}


def recipe_for(preset: str | Recipe) -> Recipe:
    if isinstance(preset, Recipe):
        return preset
    if preset not in PRESETS:
        raise DiffRamanError(f"Unknown preset {preset!r}: choose from {', '.join(PRESETS)}.")
    return PRESETS[preset]
