"""Intensities in one file and their Raman shifts in another."""

import os
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_floats
from . import vocabulary
from .arrays import load_array
from .axes import calibrate_pixels
from .block import Axis, AxisOnlyError, Block, blaming
from .files import user_path
from .formats import READERS, read_file, stem_of, suffix_of
from .options import ReadOptions
from .tables.delimited import read_utf8
from .tables.preamble import apply_notes
from .tables.sheet import from_text

# The words by which the files of one measurement differ, as in cell-x.dat and cell-y.dat.
_PART_WORDS = re.compile(
    r"\b([xy]|axis|raman|shifts?|wave ?\w*|wn|cm|spectr(a|um)|intensit(y|ies)|data|header)\b"
)


def _measurement(name: str) -> str:
    """What is left of a file's name without those words. Empty for raman_shift.csv."""
    words = vocabulary.plain(stem_of(posixpath.basename(name)))
    return " ".join(_PART_WORDS.sub("", words).split())


class AxisFiles:
    """The axis files of a folder, by their paths below it."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._by_folder: dict[str, dict[str, Axis]] = {}

    def add(self, name: str, found: Axis) -> None:
        self.names.append(name)
        self._by_folder.setdefault(posixpath.dirname(name), {})[_measurement(name)] = found

    def find(self, name: str) -> Axis | None:
        """The axis file named like `name`, or else the only one in its folder or above."""
        folder = name
        while folder.strip("/"):
            if axes := self._by_folder.get(folder := posixpath.dirname(folder)):
                only = next(iter(axes.values())) if len(axes) == 1 else None
                return axes.get(_measurement(name)) or axes.get("") or only
        return None


def read_with_axis(path: Path, found: Axis, options: ReadOptions, origin: str) -> list[Block]:
    """Read a file on the axis that was `found`, unless it has shifts of its own."""
    blocks = read_file(path, replace(options, wavenumbers=found.values), origin)
    with blaming(origin):
        for block in blocks:
            calibrate_pixels(block, found.values)
        on_axis = [block for block in blocks if np.array_equal(block.axis, found.values)]
        for block in on_axis:
            block.unit = found.unit
        # WITec puts the unit and the laser into a third file.
        header = path.with_name(re.sub(r"(?i)y[ -]?axis", "Header", path.name))
        if on_axis and header != path and header.is_file():
            apply_notes(on_axis, read_utf8(header).decode(), len(found.values))
    return blocks


def find_beside(path: Path) -> tuple[Path, Axis] | None:
    """The axis file next to a file that was named alone. Its name must mark it as one."""
    others = sorted(other for other in path.parent.iterdir() if suffix_of(other.name) in READERS)
    for wanted in (_measurement(path.name), ""):
        for other in others:
            if other != path and _measurement(other.name) == wanted and (found := _axis_in(other)):
                return other, found
    return None


def _axis_in(path: Path) -> Axis | None:
    try:
        read_file(path, ReadOptions(), path.name)
    except DiffRamanError as error:
        return error.found if isinstance(error, AxisOnlyError) else None
    return None


def given_axis(given: Any) -> np.ndarray | None:
    """The option `wavenumbers`, which may be a file, as an array."""
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        given = _read_axis(user_path(given))
    with blaming("wavenumbers"):
        return _as_axis(given)


def _read_axis(path: Path) -> np.ndarray:
    if not path.is_file():
        raise DiffRamanError(f"{path}: no such file")
    if found := _axis_in(path):
        return found.values
    # Too uneven to be recognised as an axis, but the user says that it is one.
    with blaming(str(path)):
        if path.suffix.lower() == ".npy":
            return _as_axis(load_array(path))
        numbers = from_text(read_utf8(path)).numbers
        known = ~np.isnan(numbers)
        return _as_axis(numbers[known.any(axis=1)][:, known.any(axis=0)])


def _as_axis(values: Any) -> np.ndarray:
    axis = np.squeeze(as_floats(values, "the shifts")).astype(np.float64)
    if axis.ndim != 1 or len(axis) < 2 or not np.isfinite(axis).all():
        raise DiffRamanError("the shifts must be one row or one column of numbers")
    return axis
