"""The ways in which synthetic spectra can depart from real ones, to be better to train on."""

import math
from dataclasses import dataclass
from numbers import Real

from ..errors import DiffRamanError


def check_factor(value: float, name: str, most: float = math.inf) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most):
        end = "up" if most == math.inf else f"to {most}"
        raise DiffRamanError(f"{name} must be a number from 0 {end}, not {value!r}.")


@dataclass(frozen=True)
class Style:
    """Arguments of `DiffRamanPipeline.__call__`, with their faithful defaults."""

    guidance_scale: float = 1.0
    diversity: float = 1.0
    swap: float = 0.0
    jitter: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_factor(value, name, 1 if name == "swap" else math.inf)


# The style of `DiffRamanSampler`, `SyntheticSpectra` and `generate --for-training`.
FOR_TRAINING = {"diversity": 1.5, "guidance_scale": 1.15, "swap": 0.3, "jitter": 1.0}
