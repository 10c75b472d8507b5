"""MATLAB files, with plain variables or with the data sets that WITec's software exports."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from . import vocabulary
from .arrays import from_variables
from .block import Block, some
from .options import ReadOptions


def read_mat(path: Path, options: ReadOptions) -> list[Block]:
    from scipy.io import loadmat

    try:
        content = loadmat(path, simplify_cells=True, appendmat=False)
    except NotImplementedError:
        raise DiffRamanError(
            "this is a v7.3 MAT-file: save it again with save(..., '-v7')"
        ) from None
    found = {
        name: _read_dataset(struct)
        for name, struct in {"": content, **content}.items()
        if isinstance(struct, Mapping) and {"data", "axisscale"} <= struct.keys()
    }
    blocks = {name: block for name, block in found.items() if block}
    if not blocks:
        return from_variables(dict(_flattened(content)), options)
    for name, block in blocks.items():
        if len(blocks) > 1:
            block.describe("name", name)
        if passed := [other for other in found if other not in blocks]:
            block.notices.append(f"passed over data sets without spectra: {some(passed)}")
    return list(blocks.values())


def _read_dataset(struct: Mapping[str, Any]) -> Block | None:
    """A struct laid out as Eigenvector's DataSet object, or None if it holds no spectra."""
    spectra = np.atleast_2d(struct["data"])
    axis, unit = (_scales(struct["axisscale"]) or [(np.empty(0), "")])[-1]
    if len(axis) < 2 or len(axis) != spectra.shape[-1] or (unit and not vocabulary.axis_unit(unit)):
        return None
    block = Block(axis, spectra.reshape(-1, len(axis)), vocabulary.axis_unit(unit))
    grid = [int(size) for size in np.ravel(struct.get("imagesize", []))]
    if len(grid) == 2 and grid[0] * grid[1] == len(block.spectra):
        positions = [values for values, _ in _scales(struct.get("imageaxisscale", []))]
        if [len(values) for values in positions] != grid:
            positions = [np.arange(size) for size in grid]
        # MATLAB unfolds an image column by column, so y changes fastest.
        y, x = positions
        block.columns = {"x": np.repeat(x, len(y)), "y": np.tile(y, len(x))}
    return block


def _scales(cells: Any) -> list[tuple[np.ndarray, str]]:
    """The values and the unit of each dimension, from a cell array with a row for each."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return [(cells.ravel().astype(float), "")]
    scales: list[tuple[np.ndarray, str]] = []
    for cell in cells.ravel() if isinstance(cells, np.ndarray) else cells:
        if isinstance(cell, str) and scales:
            scales[-1] = scales[-1][0], cell
        elif np.size(cell) and np.asarray(cell).dtype.kind in "iuf":
            scales.append((np.ravel(cell).astype(float), ""))
    return scales


def _flattened(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):  # a struct array
            fields = {key: [item[key] for item in value] for key in value[0]}
            yield from _flattened(
                {key: _stacked(v) for key, v in fields.items()}, f"{prefix}{name}."
            )
        elif not name.startswith("__"):
            array = _stacked(value) if isinstance(value, list) else np.asarray(value)
            # MATLAB pads the rows of a character matrix.
            yield prefix + name, np.char.rstrip(array) if array.dtype.kind == "U" else array


def _stacked(values: list[Any]) -> np.ndarray:
    return np.array(values) if len({np.shape(value) for value in values}) == 1 else np.empty(0)
