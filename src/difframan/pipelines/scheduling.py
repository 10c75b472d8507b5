"""The paper's scheduler, and which other schedulers and step counts can stand in for it."""

import inspect
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import torch
from diffusers import DDPMScheduler

from ..errors import DiffRamanError
from ..models.convolutional import ConvolutionalDecoder
from ..models.unet import MAX_TIMESTEPS

MEANS = torch.tensor([0.5, 0.0, -0.5]).view(3, 1, 1, 1)
TOLERANCE = 0.1  # of the spread
SCHEDULE_KEYS = (
    "num_train_timesteps",
    "beta_schedule",
    "beta_start",
    "beta_end",
    "prediction_type",
)


def ddpm(schedule: Mapping[str, Any]) -> DDPMScheduler:
    """Eq. 9 for a noise schedule. diffusers' defaults clip the latents and use another variance."""
    try:
        if not 0 < schedule["num_train_timesteps"] <= MAX_TIMESTEPS:
            raise ValueError(f"it must have 1 to {MAX_TIMESTEPS} timesteps")
        return DDPMScheduler(
            **{key: schedule[key] for key in SCHEDULE_KEYS},
            clip_sample=False,
            variance_type="fixed_large",
            # Named, or a reloaded scheduler would hand `from_config` another spacing.
            timestep_spacing="trailing",
        )
    except (KeyError, TypeError, ValueError, NotImplementedError) as error:
        raise DiffRamanError(f"The noise schedule is damaged: {error}") from error


def check_schedule(scheduler: Any, trained_with: Mapping[str, Any] | None) -> None:
    for key, value in (trained_with or {}).items():
        if scheduler.config.get(key) != value:
            raise DiffRamanError(
                f"The UNet was trained with {key}={value!r}, which this scheduler does not have. "
                "Make it with from_config(pipe.scheduler.config)."
            )


def check_steps(
    scheduler: Any, steps: int, spreads: tuple[float, ...] = ConvolutionalDecoder.latent_spreads
) -> None:
    """Refuse `steps` unless `scheduler` gives the right distribution with that many.

    Too few steps, or a count that the spacing rounds badly, distorts the result with no error.
    Rules would differ for each scheduler and setting, so each choice is tried instead, on
    Gaussians with these three `spreads`, whose exact denoiser is known.
    """
    most = scheduler.config.num_train_timesteps
    if not 1 <= steps <= most:
        raise DiffRamanError(f"num_inference_steps must be from 1 to {most}, not {steps}.")
    if (good := nearest_faithful_steps(scheduler, steps, spreads)) != steps:
        advice = f"num_inference_steps={good} works" if good else "Use DDPM, DDIM or DPM-Solver"
        raise DiffRamanError(
            f"With {steps} steps, {type(scheduler).__name__} gives the wrong spread or mean. "
            f"{advice}."
        )


def nearest_faithful_steps(scheduler: Any, steps: int, spreads: tuple[float, ...]) -> int | None:
    """`steps` if they give the right distribution, or else the nearest usual count that does."""
    family: Any = type(scheduler)
    config, most = (
        json.dumps(dict(scheduler.config), default=list),
        scheduler.config.num_train_timesteps,
    )
    counts = sorted({steps, 10, 20, 25, 50, 100, 250, most}, key=lambda count: abs(count - steps))
    return next(
        (n for n in counts if 0 < n <= most and _is_faithful(family, config, spreads, n)), None
    )


@lru_cache
def _is_faithful(family: Any, config: str, sizes: tuple[float, ...], steps: int) -> bool:
    spreads = torch.tensor(sizes).view_as(MEANS)
    scheduler = family.from_config(json.loads(config) | {"_use_default_values": []})
    scheduler.set_timesteps(steps)
    generator = torch.Generator().manual_seed(0)
    start = torch.special.ndtri(torch.linspace(0, 1, 4098)[1:-1])
    latents = start.view(1, 1, 64, 64).repeat(3, 1, 1, 1) * scheduler.init_noise_sigma
    every_level = scheduler.alphas_cumprod
    for time in scheduler.timesteps:
        if not 0 <= time < len(every_level):
            return False
        signal, noise = every_level[int(time)].sqrt(), (1 - every_level[int(time)]).sqrt()
        noisy = scheduler.scale_model_input(latents, time)
        surprise = (noisy - signal * MEANS) / ((signal * spreads) ** 2 + noise**2)
        clean, epsilon = MEANS + signal * spreads**2 * surprise, noise * surprise
        velocity = signal * epsilon - noise * clean
        prediction = velocity if scheduler.config.prediction_type == "v_prediction" else epsilon
        latents = step(scheduler, prediction, time, latents, generator)
    standard = ((latents - MEANS) / spreads).flatten(1)
    errors = torch.cat([standard.mean(1), standard.std(1) - 1])
    return bool((errors.abs() < TOLERANCE).all())


def step(
    scheduler: Any,
    prediction: Any,
    time: torch.Tensor,
    latents: torch.Tensor,
    generator: Any,
) -> torch.Tensor:
    """One reverse step: Eq. 9, with the paper's scheduler."""
    draws_noise = "generator" in inspect.signature(scheduler.step).parameters
    random = {"generator": generator} if draws_noise else {}
    return scheduler.step(prediction, time, latents, **random).prev_sample
