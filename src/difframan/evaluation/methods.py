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
    """

    key: str
    title: str
    phrase: str
    generator: GeneratorConfig | None = None

    @property
    def model(self) -> str:
        return self.key.partition("+")[0]

    @property
    def needs_torch(self) -> bool:
        return self.model == "network" or self.generator is not None


_PRESET_SECONDS = {"fast": (3, 0.003), "paper": (0, 8)}


def difframan(preset: "str | Recipe") -> GeneratorConfig:
    name = preset if isinstance(preset, str) else preset.name
    seconds = _PRESET_SECONDS.get(name, _PRESET_SECONDS["fast"])
    return GeneratorConfig("DiffRaman", {"preset": preset}, *seconds)


_MODELS = {  # the title, and the name in a sentence
    "classifier": ("DiffRamanClassifier", "DiffRamanClassifier"),
    "linear": ("Linear model", "the linear model"),
    "pls-da": ("PLS-DA", "PLS-DA"),
    "pca-lda": ("PCA-LDA", "PCA-LDA"),
    "network": ("Network", "the network"),
}
_GENERATORS = {
    "perturbation": ("perturbation", GeneratorConfig("Perturbation")),
    "jitter": ("jitter alone", GeneratorConfig("Jitter")),
    "difframan": ("DiffRaman", difframan("fast")),
    "cvae": ("cVAE", GeneratorConfig("ConditionalVAE", seconds_per_spectrum=0.12)),
    "cdcgan": ("cDCGAN", GeneratorConfig("ConditionalDCGAN", seconds_per_spectrum=0.3)),
}


def _method(key: str) -> Method:
    model, _, generator = key.partition("+")
    title, phrase = _MODELS[model]
    if not generator:
        return Method(key, title, phrase)
    name, config = _GENERATORS[generator]
    return Method(key, f"{title} + {name}", f"{phrase} with {name}", config)


# In order of how easy they are to put to use. The earlier one wins a tie.
DEFAULT_METHODS = (
    *("classifier", "linear", "pls-da", "pca-lda", "linear+difframan"),
    *("network", "network+perturbation", "network+jitter", "network+difframan"),
)
METHODS = {key: _method(key) for key in (*DEFAULT_METHODS, "network+cvae", "network+cdcgan")}


def get_method(key: str, preset: "str | Recipe" = "fast") -> Method:
    """The method of that key, with DiffRaman, if it uses it, set to `preset`."""
    if key not in METHODS:
        raise DiffRamanError(f"Unknown method {key!r}: choose from {', '.join(METHODS)}.")
    method = METHODS[key]
    return replace(method, generator=difframan(preset)) if key.endswith("+difframan") else method
