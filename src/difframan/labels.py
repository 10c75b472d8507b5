"""Classes by name or id."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

from .errors import DiffRamanError
from .spectra import as_text


def class_names(labels: np.ndarray) -> list[str]:
    """The distinct labels in the order of their ids: alphabetical, but 2 before 10."""
    names = sorted(set(labels.tolist()))
    return sorted(names, key=int) if all(name.isdecimal() for name in names) else names


def class_ids(labels: Any, names: Sequence[str]) -> np.ndarray:
    """The id of each label, given as one or many names or ids.

    Where classes are themselves numbered, a number is a name: 7 can only mean the class "7".
    """
    labels = labels.tolist() if hasattr(labels, "tolist") else labels
    asked = (
        list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    )
    ids = {name: index for index, name in enumerate(names)}
    numbered = all(name.removeprefix("-").isdecimal() for name in names)

    def find(label: Any) -> int:
        name = label if isinstance(label, str) else str(as_text([label])[0])
        if name in ids:
            return ids[name]
        if isinstance(label, Integral) and not isinstance(label, bool) and not numbered:
            if not 0 <= int(label) < len(names):
                raise DiffRamanError(f"Class ids run from 0 to {len(names) - 1}, not to {label}.")
            return int(label)
        folded = {known.casefold(): known for known in names}
        closest = [folded[match] for match in get_close_matches(name.casefold(), folded, 3, 0)]
        raise DiffRamanError(
            f"Unknown label {name!r}. The closest are {', '.join(map(repr, closest))}."
        )

    return np.array([find(label) for label in asked], dtype=np.int64)
