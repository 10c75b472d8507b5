"""Libraries that come with the `formats` extra."""

from importlib import import_module
from types import ModuleType

from ..errors import DiffRamanError


def require(module: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise DiffRamanError(
            f'{purpose} needs the formats extra: run pip install ".[formats]" '
            "in your clone of difframan"
        ) from None
