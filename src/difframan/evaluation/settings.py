"""What an evaluation compares, and how much work it does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import check_integer
from .methods import DEFAULT_METHODS, METHODS, Method, get_method
from .study import MIN_PER_CLASS

if TYPE_CHECKING:
    from ..training import Recipe

MIN_STEPS = 400
_MINIMUMS = {"shots": MIN_PER_CLASS, "folds": 2, "seed": 0}
_MINIMUMS |= dict.fromkeys(("repeats", "steps", "synthetic", "workers"), 1)


@dataclass(frozen=True)
class Settings:
    """The settings of `evaluate`. None lets the size of the data decide.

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
        methods: The keys of the methods to compare. Empty takes the default ones.
        include_restored: Also train and test on spectra that are marked as restored.
    """

    shots: int | None = None
    folds: int = 4
    repeats: int | None = None
    curve: Sequence[int] | None = None
    network: str = "compact"
    steps: int | None = None
    synthetic: int = 200
    preset: "str | Recipe" = "fast"
    seed: int = 0
    device: str | None = None
    workers: int | None = None
    methods: Sequence[str] = ()
    include_restored: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.methods, str):
            object.__setattr__(self, "methods", (self.methods,))
        for name, minimum in _MINIMUMS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_integer(value, name, minimum))
        for size in () if self.curve is None else self.curve:
            check_integer(size, "each size of curve", MIN_PER_CLASS)
        for key in self.methods:
            get_method(key)
        # These checks import PyTorch, and the defaults do not need them.
        if (self.network, self.preset, self.device or "cpu") != ("compact", Settings.preset, "cpu"):
            from ..identification.networks.training import check_architecture
            from ..models.devices import pick_device
            from ..training.recipes import recipe_for

            check_architecture(self.network)
            recipe_for(self.preset)
            pick_device(self.device)

    def chosen_methods(self) -> list[Method]:
        """A method with a generator brings its model alone too, to measure the gain against."""
        keys = set(self.methods or DEFAULT_METHODS)
        keys |= {METHODS[key].model for key in keys}
        return [get_method(key, self.preset) for key in METHODS if key in keys]

    def steps_for(self, count: int) -> int:
        """The steps for `count` real spectra: enough to train the real-only network fully."""
        return self.steps or max(MIN_STEPS, round(20 * math.sqrt(count)))

    def repeats_for(self, folds: int) -> int:
        # Drawing a few spectra from many adds variance, which more splits average out.
        return self.repeats or math.ceil((6 if self.shots else 3) / folds)

    def curve_for(self, per_class: int) -> list[int]:
        """The sizes below `per_class`, which is that of the main comparison."""
        default = (3,) if per_class < 15 else (5, round(math.sqrt(5 * per_class)))
        sizes = default if self.curve is None else self.curve
        return sorted({int(size) for size in sizes if size < per_class})
