"""How much work an evaluation does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from ..errors import DiffRamanError
from ..identification.network import SCHEDULES, check_architecture
from ..models.devices import pick_device
from ..training.data import MIN_PER_CLASS
from ..training.recipes import Recipe, recipe_for

_LEAST = {"shots": MIN_PER_CLASS, "folds": 2, "seed": 0}
_LEAST |= dict.fromkeys(("repeats", "steps", "synthetic", "workers"), 1)


@dataclass(frozen=True)
class Settings:
    """None lets the size of the data decide.

    Attributes:
        shots: Train on at most this many real spectra per class. None takes all.
        folds: The most parts that the data is cut into. Each is tested on once in a repeat.
        repeats: How often that is done, each time with other parts, draws and seeds.
        curve: The smaller numbers of real spectra per class to try as well. Empty tries none.
        network: "compact", "sanet" or "resnet".
        steps: The training steps of every network.
        synthetic: How many spectra a generator adds to each class.
        preset: DiffRaman's: "fast", "paper" or a `Recipe`.
        seed: Fixes the splits and all training.
        device: Where networks run, such as "cpu" or "cuda:1". None takes a GPU if there is one.
        workers: How many processes share the work. None takes one for each core, within limits.
    """

    shots: int | None = None
    folds: int = 4
    repeats: int | None = None
    curve: Sequence[int] | None = None
    network: str = "compact"
    steps: int | None = None
    synthetic: int = 200
    preset: str | Recipe = "fast"
    seed: int = 0
    device: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        check_architecture(self.network)
        recipe_for(self.preset)
        pick_device(self.device)
        counts = [(name, getattr(self, name), least) for name, least in _LEAST.items()]
        counts += [("each size of curve", size, MIN_PER_CLASS) for size in self.curve or ()]
        for name, value, least in counts:
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise DiffRamanError(
                    f"{name} must be a whole number from {least} up, not {value!r}."
                )

    def steps_for(self, count: int) -> int:
        """The steps for `count` real spectra: enough that the real-only network is not starved."""
        return self.steps or max(SCHEDULES[self.network].steps, round(20 * math.sqrt(count)))

    def repeats_for(self, folds: int) -> int:
        # A draw of few spectra from many is a source of chance of its own.
        return self.repeats or math.ceil((6 if self.shots else 3) / folds)

    def curve_for(self, most: int) -> list[int]:
        """The sizes below `most`, the number per class in the main comparison."""
        usual = (3,) if most < 15 else (5, round(math.sqrt(5 * most)))
        sizes = usual if self.curve is None else self.curve
        return sorted({int(size) for size in sizes if size < most})
