"""Spectra held as named arrays (npz, npy, mat) or as records with a list per row (Arrow)."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DiffRamanError
from ..spectra import MAX_VALUES, as_floats, as_text, check_size
from . import vocabulary
from .axes import is_count, looks_like_axis
from .block import Block, NoSpectraError
from .options import ReadOptions
from .tables.layout import read_sheet
from .tables.sheet import from_frame
from .writing import FORMAT_VERSION, VERSION_KEY

_SPECTRA = ("spectra", "spectrum", "intensity", "intensities", "spectral data", "data", "x", "y")


def read_npz(path: Path, options: ReadOptions) -> list[Block]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > 9 * MAX_VALUES:
            raise DiffRamanError(f"its arrays pass the limit of {MAX_VALUES:,} values")
        variables = {name: _unpickled(partial(archive.get, name), name) for name in archive}
    if VERSION_KEY not in variables:
        return from_variables(variables, options)
    _check_version(int(variables[VERSION_KEY]))
    own = {"label": "labels", "replicate": "groups", "synthetic": "synthetic"}
    columns = {name: variables[key] for name, key in own.items() if key in variables}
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
    return _unpickled(lambda: np.load(path, allow_pickle=False), "the array")


def _unpickled(load: Callable[[], np.ndarray], name: str) -> np.ndarray:
    try:
        return load()
    except (ValueError, EOFError) as error:
        if "Object arrays" not in str(error):
            raise DiffRamanError(f"{name} is truncated, or is not in NumPy's format") from None
        raise DiffRamanError(
            f"{name} holds pickled objects, which are never loaded because they can run code: "
            "save text with dtype=str"
        ) from None


def _check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise DiffRamanError(f"a later difframan wrote this in format {version}: please upgrade")


def read_mat(path: Path, options: ReadOptions) -> list[Block]:
    from scipy.io import loadmat

    try:
        content = loadmat(path, simplify_cells=True, appendmat=False)
    except NotImplementedError:
        raise DiffRamanError(
            "this is a v7.3 MAT-file: save it again with save(..., '-v7')"
        ) from None
    return from_variables(dict(_flattened(content)), options)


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


def from_variables(variables: Mapping[str, Any], options: ReadOptions) -> list[Block]:
    """Find the axis, the spectra and their descriptions among named arrays."""
    arrays = {name: np.squeeze(value) for name, value in variables.items()}
    short = {name: name.rpartition(".")[2] for name in arrays}
    numeric = {name: a for name, a in arrays.items() if a.dtype.kind in "iuf" and a.size > 1}
    if not numeric:
        raise NoSpectraError("it holds no array of numbers")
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
    usual = vocabulary.find_name([short[name] for name in fitting], _SPECTRA)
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
        elif vocabulary.find_name([short[name]], ("label", "group", "replicate")):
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
        raise DiffRamanError(
            f"the axis has {points} points, and no array of spectra does: {shapes}"
        )
    matrix, *others = numeric.values()
    if not others and matrix.ndim == 2:
        row, column = (looks_like_axis(v.astype(float)) for v in (matrix[0], matrix[:, 0]))
        if row or column:
            return read_sheet(
                from_frame(pd.DataFrame(matrix, columns=[""] * matrix.shape[1])), options
            )
    raise DiffRamanError(
        f"no array holds an axis of Raman shifts ({shapes}): "
        "give it with --wavenumbers FILE, or wavenumbers= in Python"
    )


def from_arrow(table: pa.Table, options: ReadOptions) -> list[Block]:
    """Records with a list of intensities each, or else an ordinary table."""
    metadata = table.schema.metadata or {}
    native = VERSION_KEY.encode() in metadata
    if native:
        _check_version(int(metadata[VERSION_KEY.encode()]))
    table = _with_class_names(table, json.loads(metadata.get(b"huggingface", "{}")))
    lists = [field.name for field in table.schema if hasattr(field.type, "value_field")]
    if not lists:
        return read_sheet(from_frame(table.to_pandas(), options.decimal), options)
    axis_name = next((name for name in lists if vocabulary.axis_unit(name)), None)
    if not axis_name and len(lists) > 1:
        axis_name = vocabulary.find_name(lists, ("x", "axis", "x axis", "spectral axis"))
    rest = [name for name in lists if name != axis_name]
    name = rest[0] if len(rest) == 1 else vocabulary.find_name(rest, _SPECTRA)
    if name is None:
        raise DiffRamanError(f"of the columns {', '.join(lists)}, none is named 'spectrum'")
    if axis_name is None and options.wavenumbers is None:
        raise DiffRamanError(
            f"{name} has no column of wavenumbers beside it: give --wavenumbers FILE"
        )
    unit = vocabulary.axis_unit(axis_name) if axis_name else "shift"
    described = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    blocks = []
    for part, axis in _runs_on_one_axis(table, axis_name, options.wavenumbers):
        spectra = _matrix(part[name], len(axis), name)
        columns = {key: _values(part[key]) for key in described}
        blocks.append(Block(axis.astype(float), spectra, unit, columns=columns, native=native))
    return blocks


def _with_class_names(table: pa.Table, info: dict[str, Any]) -> pa.Table:
    """`datasets` stores a class as its number, and the names in the metadata."""
    for name, feature in info.get("info", {}).get("features", {}).items():
        if isinstance(feature, dict) and "names" in feature and name in table.column_names:
            numbers = pc.if_else(pc.less(table[name], 0), None, table[name])
            names = pa.array(feature["names"]).take(numbers)
            table = table.set_column(table.column_names.index(name), name, names)
    return table


def _values(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    values = column.to_numpy(zero_copy_only=False)
    return values if values.dtype.kind in "biuf" else as_text(np.array(column.to_pylist(), object))


def _matrix(lists: pa.Array, points: int, name: str) -> np.ndarray:
    if lists.null_count or (pc.list_value_length(lists).to_numpy() != points).any():
        raise DiffRamanError(f"not every {name} has the {points} points of its axis")
    return as_floats(lists.flatten().to_numpy(zero_copy_only=False), name).reshape(-1, points)


def _runs_on_one_axis(
    table: pa.Table, axis_name: str | None, given: np.ndarray
) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
    for batch in table.to_batches():
        if not len(batch):
            continue
        if axis_name is None:
            yield batch, given
            continue
        if batch[axis_name].null_count:
            raise DiffRamanError(f"some rows have no {axis_name}")
        lengths = pc.list_value_length(batch[axis_name]).to_numpy()
        check_size(len(table), int(lengths.max()))
        axes = _matrix(batch[axis_name], lengths[0], axis_name) if np.ptp(lengths) == 0 else None
        if axes is not None and (axes == axes[0]).all():
            yield batch, axes[0]
        else:
            for row in range(len(batch)):
                yield (
                    batch.slice(row, 1),
                    _matrix(batch[axis_name].slice(row, 1), lengths[row], axis_name)[0],
                )


def read_parquet(path: Path, options: ReadOptions) -> list[Block]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        sizes = [group.column(i).num_values for group in groups for i in range(group.num_columns)]
        if sum(sizes) > 2.1 * MAX_VALUES:  # the axis is in every row
            raise DiffRamanError(f"it passes the limit of {MAX_VALUES:,} values")
        if not any(hasattr(field.type, "value_field") for field in file.schema_arrow):
            return from_arrow(file.read(), options)
        # In batches, so that the axis of every row is never in memory at once.
        tables = (pa.Table.from_batches([batch]) for batch in file.iter_batches(1024))
        metadata = file.schema_arrow.metadata
        return [b for t in tables for b in from_arrow(t.replace_schema_metadata(metadata), options)]


def read_arrow(path: Path, options: ReadOptions) -> list[Block]:
    with path.open("rb") as file:
        return from_arrow(pa.ipc.open_stream(file).read_all(), options)
