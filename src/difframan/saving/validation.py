"""Refusing a saved model that was cut short or edited, before it can give a wrong result."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, get_type_hints

from ..errors import DiffRamanError


@contextmanager
def reporting_corruption(what: str) -> Iterator[None]:
    """Turn any error that a library raises on a damaged file into one DiffRamanError."""
    try:
        yield
    except Exception as error:
        reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise DiffRamanError(f"{what} is damaged: {' '.join(reason.split()):.300}") from error


def check_arguments(function: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    """Check values from JSON against the annotations of the function or class that takes them."""
    hints = get_type_hints(function, include_extras=True)
    check_types(arguments, **{name: hints[name] for name in arguments})


def check_types(values: Mapping[str, Any], /, **hints: Any) -> None:
    """Check values from JSON against type hints, strictly: "3" and 3.5 are no int, NaN no float.

    A missing value counts as None. A plain `int` is a size, and cannot be negative; for other
    ranges, use hints such as `list[pydantic.PositiveInt]`.
    """
    for name, hint in hints.items():
        try:
            # As JSON, so that a list is taken where the hint says tuple.
            _validator(hint).validate_json(json.dumps([values.get(name)]), strict=True)
        except ValueError as error:
            raise DiffRamanError(f"{name} cannot be {values.get(name)!r:.60}") from error


@cache
def _validator(hint: Any) -> Any:
    from pydantic import ConfigDict, NonNegativeInt, TypeAdapter

    hint = NonNegativeInt if hint is int else hint
    # Within a list, because pydantic takes no configuration for a dataclass on its own.
    return TypeAdapter(list[hint], config=ConfigDict(allow_inf_nan=False))
