"""Generate, restore, evaluate and identify Raman spectra from a few per class."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import DiffRamanError as DiffRamanError
    from .identification.classifier import DiffRamanClassifier as DiffRamanClassifier
    from .io import SpectraSet as SpectraSet
    from .io import read_spectra as read_spectra
    from .models import RamanUNet2DModel as RamanUNet2DModel
    from .models import RamanVQModel as RamanVQModel
    from .pipelines.generation import DiffRamanPipeline as DiffRamanPipeline
    from .pipelines.restoration import DiffRamanRestorePipeline as DiffRamanRestorePipeline
    from .pipelines.streaming import SyntheticSpectra as SyntheticSpectra
    from .preprocessing import Preprocessing as Preprocessing
    from .sampler import DiffRamanSampler as DiffRamanSampler

__version__ = "0.2.0"

# Names load on first use, so that reading files never waits for torch.
_HOMES = {
    "DiffRamanClassifier": "identification.classifier",
    "DiffRamanError": "errors",
    "DiffRamanPipeline": "pipelines.generation",
    "DiffRamanRestorePipeline": "pipelines.restoration",
    "DiffRamanSampler": "sampler",
    "RamanUNet2DModel": "models",
    "RamanVQModel": "models",
    "Preprocessing": "preprocessing",
    "SpectraSet": "io",
    "SyntheticSpectra": "pipelines.streaming",
    "read_spectra": "io",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
