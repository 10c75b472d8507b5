"""Refusing a saved model that was cut short or edited, before it can give a wrong result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from ..errors import DiffRamanError

_LARGEST = 3e38  # of a float32


@contextmanager
def reporting_corruption(what: str) -> Iterator[None]:
    """Libraries meet an edited file with whatever error comes first. Make that one message."""
    try:
        yield
    except Exception as error:
        reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise DiffRamanError(f"{what} is damaged: {' '.join(reason.split()):.300}") from error


def check_arguments(taker: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    """Hold values from JSON to the annotations of the function or dataclass that takes them."""
    hints = get_type_hints(taker)
    check_types(arguments, **{name: hints[name] for name in arguments})


def check_types(values: Mapping[str, Any], /, **hints: Any) -> None:
    """Whole numbers must also be 0 or more, as sizes are, and other numbers finite."""
    for name, hint in hints.items():
        if not _fits(values.get(name), hint):
            raise DiffRamanError(f"{name} cannot be {values.get(name)!r:.60}")


def _fits(value: Any, hint: Any) -> bool:
    family, parts = get_origin(hint) or hint, get_args(hint)
    if family is UnionType:
        return any(_fits(value, part) for part in parts)
    if family in (list, tuple):
        return isinstance(value, list | tuple) and all(_fits(item, parts[0]) for item in value)
    if family is float:
        return type(value) in (int, float) and abs(value) < _LARGEST
    if family is int:
        return type(value) is int and value >= 0
    return family is Any or isinstance(value, family)
