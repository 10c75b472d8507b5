"""Spectra held as records with a list of intensities each: Parquet, Arrow and `datasets`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DiffRamanError
from ..spectra import MAX_VALUES, as_floats, as_text, check_size
from . import vocabulary
from .block import Block, NoAxisError
from .options import ReadOptions
from .tables.layout import read_sheet
from .tables.sheet import from_frame
from .writing import VERSION_KEY, check_version


def from_arrow(table: pa.Table, options: ReadOptions) -> list[Block]:
    """Records with a list of intensities each, or else an ordinary table."""
    metadata = table.schema.metadata or {}
    native = VERSION_KEY.encode() in metadata
    if native:
        check_version(int(metadata[VERSION_KEY.encode()]))
    table = _with_class_names(table, json.loads(metadata.get(b"huggingface", "{}")))
    lists = [field.name for field in table.schema if hasattr(field.type, "value_field")]
    if not lists:
        return read_sheet(from_frame(table.to_pandas(), options.decimal), options)
    axis_name = next((name for name in lists if vocabulary.axis_unit(name)), None)
    if not axis_name and len(lists) > 1:
        axis_name = vocabulary.find_name(lists, ("x", "axis", "x axis", "spectral axis"))
    rest = [name for name in lists if name != axis_name]
    name = rest[0] if len(rest) == 1 else vocabulary.find_name(rest, vocabulary.SPECTRA)
    if name is None:
        raise DiffRamanError(f"of the columns {', '.join(lists)}, none is named 'spectrum'")
    if axis_name is None and options.wavenumbers is None:
        raise NoAxisError(f"{name} has no column of wavenumbers beside it: give --wavenumbers FILE")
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
