"""Classes by name or id, and the rows that belong to each."""

import math
from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import DiffRamanError
from .spectra import as_text


def class_ids(labels: Any, names: Sequence[str]) -> np.ndarray:
    """The id of each label, given as one or many names, or as ids.

    A number could be either. Where all classes are whole numbers, it is a name: 7 can only mean
    the class "7". Elsewhere the integers of one call are all names if each one is, and otherwise
    all ids, so that one call never mixes the two.
    """
    labels = _plain(labels)
    asked = (
        list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    )
    asked = [_plain(label) for label in asked]
    if not all(isinstance(label, Hashable) for label in asked):
        raise DiffRamanError("labels must be a name, an id, or a flat list of them.")
    ids = {name: index for index, name in enumerate(names)}
    # Many labels have few distinct values. The type keeps True apart from 1.
    texts = {key: str(as_text([key[1]])[0]) for key in dict.fromkeys((type(x), x) for x in asked)}
    integers = {key for key in texts if issubclass(key[0], Integral) and key[0] is not bool}
    numbered = all(name.removeprefix("-").isdecimal() for name in names)
    as_ids = not numbered and not all(texts[key] in ids for key in integers)
    if as_ids and any(texts[key] in ids for key in integers) and len(integers) < len(texts):
        raise DiffRamanError(
            "Some classes are named by numbers, so give names or ids in one call, but not both."
        )

    def find(key: tuple[type, Any]) -> int:
        name = texts[key]
        if as_ids and key in integers:
            if not 0 <= key[1] < len(names):
                raise DiffRamanError(f"Class ids run from 0 to {len(names) - 1}, not to {name}.")
            return int(key[1])
        if name in ids:
            return ids[name]
        folded = {known.casefold(): known for known in names}
        closest = [folded[match] for match in get_close_matches(name.casefold(), folded, 3, 0)]
        raise DiffRamanError(
            f"Unknown label {name!r}. The closest are {', '.join(map(repr, closest))}."
        )

    found = {key: find(key) for key in texts}
    return np.array([found[type(label), label] for label in asked], dtype=np.int64)


def _plain(values: Any) -> Any:
    """Arrays and tensors as Python's values. A float32 0.1 stays 0.1, and not 0.10000000149."""
    if not hasattr(values, "tolist"):
        return values
    if str(getattr(values, "dtype", "")).endswith("float32"):
        values = np.array(values.tolist(), np.float32).astype(str).astype(float)
    return values.tolist()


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
