"""The methods that can be compared. Each is a model, perhaps with a generator to add spectra."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..errors import DiffRamanError

if TYPE_CHECKING:
    from ..baselines import SpectrumGenerator
    from ..training import Recipe


@dataclass(frozen=True)
class GeneratorConfig:
    """A generator of `difframan.baselines`, described without importing PyTorch.

    Attributes:
        name, options: Its class and that class's arguments.
        seconds, seconds_per_spectrum: Its rough cost on one CPU thread, for the estimate of time:
            a fixed part, and a part for each training spectrum.
    """

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.1
    seconds_per_spectrum: float = 0.0

    def build(self) -> "SpectrumGenerator":
        from .. import baselines

        return getattr(baselines, self.name)(**self.options)


@dataclass(frozen=True)
class Method:
    """A row of a table of results.

    Attributes:
        key: The model, then "+" and the generator if there is one.
        title, phrase: Its name in a table, and in a sentence.
        description: What it is, for the report.
    """

    key: str
    title: str
    phrase: str
    description: str
    generator: GeneratorConfig | None = None

    @property
    def model(self) -> str:
        return self.key.partition("+")[0]

    @property
    def needs_torch(self) -> bool:
        return self.model == "network" or self.generator is not None


_PRESET_SECONDS = {"fast": (4, 0.003), "paper": (0, 8)}


def difframan(preset: "str | Recipe") -> GeneratorConfig:
    name = preset if isinstance(preset, str) else preset.name
    seconds = _PRESET_SECONDS.get(name, _PRESET_SECONDS["fast"])
    return GeneratorConfig("DiffRaman", {"preset": preset}, *seconds)


def _network_with(key: str, title: str, description: str, generator: GeneratorConfig) -> Method:
    phrase = f"the network with {title}"
    return Method(f"network+{key}", f"Network + {title}", phrase, description, generator)


# In order of how easy they are to put to use. The earlier one wins a tie.
_METHODS = (
    Method(
        "classifier",
        "DiffRamanClassifier",
        "DiffRamanClassifier",
        "With its default settings, on the real spectra.",
    ),
    Method(
        "linear",
        "Linear model",
        "the linear model",
        "Logistic regression on the fingerprint and C–H regions, filtered of noise and background.",
    ),
    Method(
        "pls-da",
        "PLS-DA",
        "PLS-DA",
        "Linear discriminant analysis on partial least squares scores. Cross-validation within the "
        "training spectra chooses their number, and between filtered and SNV-scaled spectra.",
    ),
    Method("pca-lda", "PCA-LDA", "PCA-LDA", "As PLS-DA, with principal components."),
    Method(
        "linear+difframan",
        "Linear model + DiffRaman",
        "the linear model with DiffRaman",
        "The synthetic spectra together weigh as much as the real ones.",
        difframan("fast"),
    ),
    Method(
        "network",
        "Network, real only",
        "the network on real spectra alone",
        "A convolutional network. With or without synthetic spectra, it starts from the same "
        "weights and takes the same steps. Where there are any, they fill half of each batch.",
    ),
    _network_with(
        "perturbation",
        "perturbation",
        "Copies of real spectra, with random blur, noise and gain.",
        GeneratorConfig("Perturbation"),
    ),
    _network_with(
        "jitter",
        "jitter alone",
        "Copies of real spectra, with the random changes that DiffRaman's spectra also get. What "
        "DiffRaman gains beyond this is due to the generator itself.",
        GeneratorConfig("Jitter"),
    ),
    _network_with(
        "difframan",
        "DiffRaman",
        "The spectra of DiffRamanSampler, which is trained anew in each split.",
        difframan("fast"),
    ),
    _network_with(
        "cvae",
        "cVAE",
        "A conditional variational autoencoder.",
        GeneratorConfig("ConditionalVAE", seconds_per_spectrum=0.12),
    ),
    _network_with(
        "cdcgan",
        "cDCGAN",
        "A conditional deep convolutional GAN.",
        GeneratorConfig("ConditionalDCGAN", seconds_per_spectrum=0.3),
    ),
)
METHODS = {method.key: method for method in _METHODS}
DEFAULT_METHODS = tuple(key for key in METHODS if key not in ("network+cvae", "network+cdcgan"))


def get_method(key: str, preset: "str | Recipe" = "fast") -> Method:
    """The method of that key, with DiffRaman, if it uses it, set to `preset`."""
    if key not in METHODS:
        raise DiffRamanError(f"Unknown method {key!r}: choose from {', '.join(METHODS)}.")
    method = METHODS[key]
    return replace(method, generator=difframan(preset)) if key.endswith("+difframan") else method
