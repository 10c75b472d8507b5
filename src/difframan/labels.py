"""Classes by name or id, and the rows that belong to each."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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


def class_means(
    rows: np.ndarray, classes: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The mean row of each class 0, 1, ..., shape (classes, columns)."""
    return np.stack(
        [
            np.average(rows[members], 0, None if weights is None else weights[members])
            for members in class_members(classes)
        ]
    )


def balanced_rows(labels: np.ndarray, at_least: int, at_most: int) -> np.ndarray:
    """Row numbers, as many of each class as the largest has, within these bounds on the total."""
    members = label_members(labels)
    total = min(max(at_least, len(members) * max(map(len, members))), at_most)
    each = math.ceil(total / len(members))
    return np.concatenate([rows[np.arange(each) * len(rows) // each] for rows in members])


def label_members(labels: ArrayLike | None) -> list[np.ndarray]:
    """The row numbers of each distinct label, in sorted order."""
    return class_members(np.unique(np.asarray(labels), return_inverse=True)[1])


def class_members(classes: np.ndarray) -> list[np.ndarray]:
    """The row numbers of each class 0, 1, ..."""
    return np.split(np.argsort(classes, kind="stable"), np.cumsum(np.bincount(classes))[:-1])
