"""Spectra held as named arrays: .npz and .npy files, and dicts."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..spectra import MAX_VALUES, as_floats, check_size
from . import vocabulary
from .axes import is_count, is_lone_axis, length_mismatch, looks_like_axis
from .block import Block, NoAxisError, NoSpectraError, axis_only
from .options import ReadOptions
from .tables.layout import read_sheet
from .tables.sheet import from_frame
from .writing import FIELDS, VERSION_KEY, check_version


def read_npz(path: Path, options: ReadOptions) -> list[Block]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > 9 * MAX_VALUES:
            raise DiffRamanError(f"its arrays pass the limit of {MAX_VALUES:,} values")
        variables = {name: _without_pickle(partial(archive.get, name), name) for name in archive}
    if VERSION_KEY not in variables:
        return from_variables(variables, options)
    check_version(int(variables[VERSION_KEY]))
    columns = {name: variables[key] for name, key in FIELDS.items() if key in variables}
    for index, name in enumerate(json.loads(str(variables["column_names"]))):
        columns[name] = variables[f"column_{index}"]
    return [
        Block(variables["wavenumbers"], variables["spectra"], "shift", columns=columns, native=True)
    ]


def read_npy(path: Path, options: ReadOptions) -> list[Block]:
    return from_variables({"the array": load_array(path)}, options)


def load_array(path: Path) -> np.ndarray:
    if path.stat().st_size > 8 * MAX_VALUES:
        raise DiffRamanError(f"the array passes the limit of {MAX_VALUES:,} values")
    return _without_pickle(lambda: np.load(path, allow_pickle=False), "the array")


def _without_pickle(load: Callable[[], np.ndarray], name: str) -> np.ndarray:
    try:
        return load()
    except (ValueError, EOFError) as error:
        if "Object arrays" not in str(error):
            raise DiffRamanError(f"{name} is truncated, or is not in NumPy's format") from None
        raise DiffRamanError(
            f"{name} holds pickled objects, which are never loaded because they can run code: "
            "save text with dtype=str"
        ) from None


def from_variables(variables: Mapping[str, Any], options: ReadOptions) -> list[Block]:
    """Find the axis, the spectra and their descriptions among named arrays."""
    arrays = {name: np.squeeze(value) for name, value in variables.items()}
    short = {name: name.rpartition(".")[2] for name in arrays}
    numeric = {name: a for name, a in arrays.items() if a.dtype.kind in "iuf" and a.size > 1}
    if not numeric:
        raise NoSpectraError("it holds no array of numbers")
    (first_name, first), *others = numeric.items()
    if not others and first.ndim == 1 and is_lone_axis(first.astype(float)):
        raise axis_only(first.astype(float), vocabulary.axis_unit(short[first_name]))
    axis_name, axis = _find_axis(numeric, short, options)
    fitting = [
        n
        for n, a in numeric.items()
        if n != axis_name and axis is not None and len(axis) in a.shape
    ]
    if axis is None or not fitting:
        return _as_table(numeric, axis_name, options)
    fitting = [name for name in fitting if numeric[name].ndim > 1] or fitting
    fitting = [name for name in fitting if not vocabulary.axis_unit(short[name])] or fitting
    usual = vocabulary.find_name([short[name] for name in fitting], vocabulary.SPECTRA)
    chosen = [name for name in fitting if short[name] == usual] or fitting
    if len(chosen) > 1:
        raise DiffRamanError(
            f"each of {', '.join(chosen)} could be the spectra: name one 'spectra'"
        )
    spectra = numeric[chosen[0]]
    if spectra.shape[-1] != len(axis) or (
        options.layout == "columns" and len(spectra) == len(axis)
    ):
        spectra = np.moveaxis(spectra, spectra.shape.index(len(axis)), -1)
    check_size(spectra.size // len(axis), len(axis))
    spectra = as_floats(spectra, "spectra").reshape(-1, len(axis))
    block = Block(axis, spectra, vocabulary.axis_unit(short[axis_name]) if axis_name else "shift")
    for name, values in arrays.items():
        if name in (axis_name, chosen[0]) or values.ndim > 1:
            continue
        if values.size == 1 and values.dtype.kind in "iuf":
            block.laser = block.laser or vocabulary.stated_laser(f"{short[name]} {values}")
        if values.size == len(spectra):
            block.columns[short[name]] = values.reshape(-1)
        elif vocabulary.plain(short[name]).removesuffix("s") in ("label", "group", "replicate"):
            raise DiffRamanError(f"there are {len(spectra)} spectra, but {values.size} {name}")
    if passed := [name for name in fitting if name != chosen[0]]:
        block.notices.append(f"read {chosen[0]}, and passed over {', '.join(passed)}")
    return [block]


def _find_axis(
    numeric: dict[str, np.ndarray], short: dict[str, str], options: ReadOptions
) -> tuple[str | None, np.ndarray | None]:
    ranks = [*vocabulary.AXES, None]
    candidates = {}
    for name, values in numeric.items():
        unit = vocabulary.axis_unit(short[name])
        if unit and values.ndim == 2 and (values == values[0]).all():
            values = values[0]  # the axis once for every spectrum
        if values.ndim == 1 and (
            unit or (looks_like_axis(values.astype(float)) and not is_count(values))
        ):
            candidates[name] = (ranks.index(unit), -len(values)), values.astype(float)
    best = min(candidates, key=lambda name: candidates[name][0], default=None)
    if options.wavenumbers is not None and not (best and vocabulary.axis_unit(short[best])):
        return None, options.wavenumbers
    return best, candidates[best][1] if best else None


def _as_table(
    numeric: dict[str, np.ndarray], axis_name: str | None, options: ReadOptions
) -> list[Block]:
    """A lone matrix may carry its axis as its first row or column."""
    import pandas as pd

    shapes = ", ".join(f"{name} {values.shape}" for name, values in numeric.items())
    if list(numeric) == [axis_name]:
        raise DiffRamanError(f"it holds an axis, but no spectra: {shapes}")
    if axis_name or options.wavenumbers is not None:
        points = len(numeric[axis_name] if axis_name else options.wavenumbers)
        sizes = [values.shape[-1] for values in numeric.values()]
        raise length_mismatch(f"only these arrays: {shapes}", sizes, points)
    matrix, *others = numeric.values()
    if not others and matrix.ndim == 2:
        row, column = (looks_like_axis(v.astype(float)) for v in (matrix[0], matrix[:, 0]))
        if row or column:
            return read_sheet(
                from_frame(pd.DataFrame(matrix, columns=[""] * matrix.shape[1])), options
            )
    raise NoAxisError(
        f"no array holds an axis of Raman shifts ({shapes}): "
        "give it with --wavenumbers FILE, or wavenumbers= in Python"
    )
