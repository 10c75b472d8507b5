"""Which experiments are run, and how large they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

from ...errors import DiffRamanError, check_integer
from ..settings import Settings

PAPER_SIZES = (300, 600)
RATIO = 2  # synthetic spectra for each real one
PROTOCOLS = {
    "validation": "validation protocol (equal steps, weights chosen on a validation split)",
    "paper": "PAPER PROTOCOL (early stopping on the test loss, so accuracies are optimistic)",
}
# The names that `--method` takes, and the title of each in the tables.
TITLES = {
    "real": "Real only",
    "da": "DA",
    "cvae": "cVAE",
    "cdcgan": "cDCGAN",
    "ddpm": "Pixel DDPM",
    "paper": "DiffRaman (paper)",
    "fast": "DiffRaman (fast)",
    "linear": "Logistic regression",
    "classifier": "DiffRamanClassifier",
}
RESULTS = (
    *(f"table{number}" for number in range(2, 7)),
    *(f"figure{number}" for number in (2, 5, 6, 7, 8, 9, 10)),
)


def title(method: str) -> str:
    """A variant, such as "paper d=8", is titled as its method and then its changes."""
    name, *changes = method.split()
    return " ".join([TITLES[name], *changes])


@dataclass(frozen=True)
class Design:
    """The defaults are the paper's sizes.

    Attributes:
        only: The tables and figures to make, such as "table3". Empty makes all.
        methods: Keys of `TITLES`. Empty runs all.
        protocol: "validation", "paper" or "both".
        real: The numbers of real training spectra, shared equally among the classes. Empty takes
            300 and 600, or as many as the data can give.
        trials: How often everything is repeated with other spectra and seeds. None is 5.
        random_split: Split each class 60/40 at random, even if whole replicates could be held out.
        test_per_class: Test on at most this many spectra of a class.
        network: The diagnostic model. None is "sanet".
        steps: Its training steps under the validation protocol. None follows the number of spectra.
        pixel_channels: The levels of the pixel DDPM's UNet. These weigh 270 MB, the paper's 266.
        pixel_epochs, pixel_sampling_steps: Its training, and its denoising steps.
        quick: Use tiny models and splits, to check that everything runs. The results mean nothing.
        seed: Fixes the splits and all training.
        device: Where networks run, such as "cpu" or "cuda:1". None takes a GPU if there is one.
        include_restored: Also train and test on spectra that are marked as restored.
    """

    only: Sequence[str] = ()
    methods: Sequence[str] = ()
    protocol: str = "validation"
    real: Sequence[int] = ()
    trials: int | None = None
    random_split: bool = False
    test_per_class: int | None = None
    network: str | None = None
    steps: int | None = None
    pixel_channels: Sequence[int] = (128, 256, 256, 512)
    pixel_epochs: int = 1000
    pixel_sampling_steps: int = 500
    quick: bool = False
    seed: int = 0
    device: str | None = None
    include_restored: bool = False

    def __post_init__(self) -> None:
        for name in ("only", "methods", "real"):
            if isinstance(value := getattr(self, name), str | Integral):
                object.__setattr__(self, name, (value,))
        for what, asked, known in (
            ("result", self.only, RESULTS),
            ("method", self.methods, TITLES),
            ("protocol", [self.protocol], [*PROTOCOLS, "both"]),
        ):
            if unknown := [name for name in asked if name not in known]:
                choices = ", ".join(known)
                raise DiffRamanError(f"Unknown {what} {unknown[0]!r}: choose from {choices}.")
        counts = [(n, getattr(self, n)) for n in ("trials", "test_per_class", "pixel_epochs")]
        for name, value in [*counts, *(("real", size) for size in self.real)]:
            if value is not None:
                check_integer(value, name)
        _ = self.settings  # which checks the rest

    @property
    def protocols(self) -> list[str]:
        return list(PROTOCOLS) if self.protocol == "both" else [self.protocol]

    @property
    def trial_count(self) -> int:
        return self.trials or (1 if self.quick else 5)

    @property
    def max_epochs(self) -> int:
        """Where the paper's protocol ends if the test loss keeps falling. The paper names none."""
        return 1 if self.quick else 200

    @cached_property
    def settings(self) -> Settings:
        return Settings(
            repeats=self.trial_count,
            network=self.network or ("compact" if self.quick else "sanet"),
            steps=2 if self.quick and self.steps is None else self.steps,
            seed=self.seed,
            device=self.device,
        )
