"""Spectra together with their axis, labels and replicates."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .errors import DiffRamanError

MAX_POINTS = 100_000
MAX_VALUES = 2**31
NO_CLASS = -100  # the id that torch's cross-entropy ignores
_ROW_FIELDS = ("spectra", "labels", "groups", "synthetic", "restored")


def check_size(count: int, points: int) -> None:
    """Refuse `count` spectra of `points` points if they pass the limits."""
    if points > MAX_POINTS:
        raise DiffRamanError(f"{points:,} points per spectrum pass the limit of {MAX_POINTS:,}")
    if count * points > MAX_VALUES:
        raise DiffRamanError(
            f"{count:,} spectra of {points:,} points pass the limit of {MAX_VALUES:,} values"
        )


def row_batches(count: int, points: int) -> list[slice]:
    """Slices of `count` rows, each small enough to be worked on in the processor's cache."""
    size = max(1, 2**18 // points)
    return [slice(start, start + size) for start in range(0, count, size)]


def as_floats(values: ArrayLike, what: str) -> np.ndarray:
    """Real numbers as float32 if they came so, and otherwise as float64."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise DiffRamanError(f"{what} must be real numbers, in rows of one length") from None


def as_text(values: ArrayLike) -> np.ndarray:
    """Names as a str array. The class 3.0 is called "3", and a missing name is empty."""
    array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    if array.dtype.kind in "Uiub":
        return array.astype(str, copy=False)
    return np.array([_name(value) for value in array.ravel()], dtype=str).reshape(array.shape)


def class_names(labels: np.ndarray) -> list[str]:
    """The distinct labels in the order of their ids: alphabetical, but 2 before 10."""
    names = sorted(set(labels.tolist()))
    return sorted(names, key=int) if all(name.isdecimal() for name in names) else names


def _name(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


@dataclass(frozen=True, eq=False, repr=False)
class Spectra:
    """Raman spectra on one axis. `data[rows]` selects by index, slice or mask.

    Users meet it as `SpectraSet`, which adds the methods that write files and tables.

    Attributes:
        spectra: Intensities, shape (n, points), all finite.
        wavenumbers: Raman shifts in cm⁻¹, ascending, shape (points,).
        labels: The class of each spectrum as text, or None.
        groups: The replicate of each spectrum as text, or None.
        synthetic: True for each spectrum that a generator made, or None if all are real.
        columns: Anything else known per spectrum, such as its file name.
        sources: The files that were read. Saving over one is refused.
        notices: What reading changed, passed over or found suspicious.
        restored: True for each spectrum that a model denoised or filled in, or None if none was.
    """

    spectra: np.ndarray
    wavenumbers: np.ndarray
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    synthetic: np.ndarray | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    sources: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()
    restored: np.ndarray | None = None

    def __post_init__(self) -> None:
        spectra, axis = _ascending(self.spectra, self.wavenumbers)
        count = len(spectra)
        checked = {
            "spectra": spectra,
            "wavenumbers": axis,
            "labels": _names(self.labels, "labels", count),
            "groups": _names(self.groups, "groups", count),
            "synthetic": _marks(self.synthetic, "synthetic", count),
            "restored": _marks(self.restored, "restored", count),
            "columns": {
                str(name): _column(values, name, count) for name, values in self.columns.items()
            },
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.spectra)

    def __getitem__(self, rows: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[rows])
        names = {name: getattr(self, name) for name in _ROW_FIELDS}
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            **{name: values[rows] for name, values in names.items() if values is not None},
        )

    def __getitems__(self, rows: Iterable[int]) -> list[tuple[Any, ...]]:
        """What a torch `DataLoader` fetches: a float32 spectrum and its class id for each row.

        Ids are places in `classes`. A set without labels gives the spectrum alone.
        """
        rows = [int(row) for row in rows]
        spectra = self.spectra[rows].astype(np.float32, copy=False)
        ids = [] if self.labels is None else [self._class_ids[rows]]
        return list(zip(spectra, *ids, strict=True))

    def __repr__(self) -> str:
        classes = "no labels" if self.labels is None else f"{len(set(self.labels))} classes"
        return (
            f"{type(self).__name__}({len(self)} spectra, {len(self.wavenumbers)} points from "
            f"{self.wavenumbers[0]:g} to {self.wavenumbers[-1]:g} cm-1, {classes})"
        )

    @property
    def classes(self) -> list[str]:
        """The distinct labels, in the order of their ids in a pipeline and in a `DataLoader`."""
        return [] if self.labels is None else class_names(self.labels[self.labels != ""])

    @cached_property
    def _class_ids(self) -> np.ndarray:
        ids = {name: index for index, name in enumerate(self.classes)}
        return np.array([ids.get(name, NO_CLASS) for name in np.asarray(self.labels)], np.int64)

    @property
    def real(self) -> Self:
        """The rows that are not marked as synthetic."""
        return self if self.synthetic is None else self[~self.synthetic]


def _ascending(values: ArrayLike, wavenumbers: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    spectra = np.atleast_2d(as_floats(values, "spectra"))
    axis = as_floats(wavenumbers, "wavenumbers").astype(np.float64, copy=False)
    if spectra.ndim != 2 or axis.shape != spectra.shape[1:] or not axis.size:
        raise DiffRamanError(
            "spectra must have shape (n, points) and wavenumbers (points,), "
            f"not {spectra.shape} and {axis.shape}"
        )
    check_size(*spectra.shape)
    if not np.isfinite(axis).all():
        raise DiffRamanError("the wavenumbers hold NaN or infinity")
    broken = ~np.isfinite(spectra).all(axis=1)
    if broken.any():
        raise DiffRamanError(f"spectrum {broken.argmax() + 1} holds NaN or infinity")
    if not (np.diff(axis) > 0).all():
        order = np.argsort(axis)
        spectra, axis = spectra.take(order, axis=1), axis[order]
        if (repeated := np.diff(axis) == 0).any():
            raise DiffRamanError(f"the wavenumber {axis[repeated.argmax()]:g} is repeated")
    return spectra, axis


def _column(values: ArrayLike, what: str, count: int) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != (count,):
        raise DiffRamanError(f"there are {count} spectra, but {what} has shape {array.shape}")
    return array if array.dtype.kind in "biuf" else as_text(array)


def _names(values: ArrayLike | None, what: str, count: int) -> np.ndarray | None:
    if values is None:
        return None
    names = _column(as_text(values), what, count)
    return None if count and (names == "").all() else names


def _marks(values: ArrayLike | None, what: str, count: int) -> np.ndarray | None:
    if values is None:
        return None
    marks = _column(values, what, count)
    if marks.dtype.kind == "U":
        raise DiffRamanError(f"{what} must hold True or False for each spectrum")
    return marks.astype(bool) if marks.any() else None
