"""The presets: two configurations of the same classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import DiffRamanError
from .fast import FastParts
from .loop import Schedule
from .paper import PaperParts
from .parts import Parts


@dataclass(frozen=True)
class Recipe:
    """Everything that a preset decides. Vary one with `dataclasses.replace`.

    Attributes:
        name: What the model card calls it.
        parts: Its codec, autoencoder and preparation of latents.
        stage_one, stage_two: The optimisation of each stage, given the number of spectra.
        inference_steps: The pipeline's default.
        vqvae, unet: Arguments of `RamanVQModel` and `RamanUNet2DModel`.
        noise_schedule: Arguments of `DDPMScheduler`.
    """

    name: str
    parts: type[Parts]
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
            stage_one=Changed(self.stage_one, changes),
            stage_two=Changed(self.stage_two, changes),
        )


# Schedules by the number of spectra. They are classes, as lambdas could not be pickled.
@dataclass(frozen=True)
class Epochs:
    epochs: int

    def __call__(self, count: int) -> Schedule:
        return Schedule(self.epochs * math.ceil(count / 32), 32, 1e-3)


@dataclass(frozen=True)
class Growing:
    """`schedule` up to `spectra` spectra. Beyond, its steps grow as the square root, to tenfold."""

    schedule: Schedule
    spectra: int = 60

    def __call__(self, count: int) -> Schedule:
        growth = min(max(count / self.spectra, 1), 100) ** 0.5
        return replace(self.schedule, steps=round(self.schedule.steps * growth))


@dataclass(frozen=True)
class Changed:
    original: Callable[[int], Schedule]
    changes: dict[str, Any]

    def __call__(self, count: int) -> Schedule:
        return replace(self.original(count), **self.changes)


_TABLE_1_NOISE = {
    "num_train_timesteps": 500,
    "beta_schedule": "linear",
    "beta_start": 1e-4,
    "beta_end": 0.02,
    "prediction_type": "epsilon",
}

PAPER = Recipe(  # Table 1
    name="paper",
    parts=PaperParts,
    stage_one=Epochs(600),
    stage_two=Epochs(1000),
    inference_steps=500,
    vqvae={"latent_channels": 16, "num_vq_embeddings": 1024, "commitment": 0.25},
    unet={"block_out_channels": (64, 128)},
    noise_schedule=_TABLE_1_NOISE,
)

FAST = Recipe(
    name="fast",
    parts=FastParts,
    stage_one=Growing(Schedule(60, 32, 5e-3, anneal=True)),
    stage_two=Growing(Schedule(300, 128, 1e-2, betas=(0.9, 0.95), anneal=True)),
    inference_steps=8,
    vqvae={"latent_channels": 2, "num_vq_embeddings": 256, "commitment": 0.25, "channels": 32},
    unet={"block_out_channels": (12, 128), "global_rows": 1},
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
