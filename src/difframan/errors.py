"""The one error that bad input raises, and the one check for a whole number."""

from numbers import Integral
from typing import Any


class DiffRamanError(ValueError):
    """Bad input. The message names the cause, and is all that the command line prints."""


def check_integer(value: Any, name: str, minimum: int = 1, maximum: int | None = None) -> int:
    """`value` as a Python int. NumPy's integers are accepted; floats, True and False are not."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < minimum or (maximum is not None and int(value) > maximum):
        limits = f"{minimum:,} or more" if maximum is None else f"from {minimum:,} to {maximum:,}"
        raise DiffRamanError(f"{name} must be a whole number, {limits}, not {value!r:.60}.")
    return int(value)
