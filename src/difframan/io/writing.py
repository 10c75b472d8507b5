"""Writing spectra in forms that `read_spectra` reads back unchanged."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DiffRamanError
from ..spectra import Spectra, as_text
from .files import PathLike, atomic_file, check_output
from .tables.writing import delimiter_for, encoding_for, text_cell, write_workbook
from .vocabulary import MARKS, REPLICATES, SOURCE_ROW, SUBJECTS, find_name

FORMAT_VERSION = 2
VERSION_KEY = "difframan_format"
# The columns that are fields of a Spectra, and the field's name, which .npz files use too.
FIELDS = {"label": "labels", "replicate": "groups"} | {mark: mark for mark in MARKS}
_RESERVED = (*FIELDS, "spectrum", "wavenumbers")
_BATCH_VALUES = 2**20

Parts = Iterable[Spectra]


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise DiffRamanError(f"a later difframan wrote this in format {version}: please upgrade")


def write_parts(parts: Parts, count: int, path: PathLike) -> Path:
    """Write `count` spectra as they come, in parts that have the same axis and columns.

    Memory holds one part. Only .npz, which stores column after column, also keeps all the labels.
    """
    target, parts = check_output(path), iter(parts)
    first = next(parts)
    with atomic_file(target) as draft:
        _WRITERS[target.suffix.lower()](first, chain([first], parts), count, draft)
    return target


def descriptions(data: Spectra) -> dict[str, np.ndarray]:
    """Every column but the intensities, under the name that it has in a file."""
    own = {name: getattr(data, field) for name, field in FIELDS.items()}
    columns = {name: values for name, values in own.items() if values is not None}
    for name, values in data.columns.items():
        if name == SOURCE_ROW:
            continue  # it counts the rows of the file that was read, not of the one being written
        while name.lower() in _RESERVED or name in columns:
            name = f"original_{name}"
        columns[name] = values
    return columns


def _batches(data: Spectra) -> Iterator[slice]:
    size = max(1, _BATCH_VALUES // len(data.wavenumbers))
    return (slice(start, start + size) for start in range(0, max(len(data), 1), size))


def _lists(rows: np.ndarray) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), rows.shape[1])


def arrow_tables(data: Spectra) -> Iterator[pa.Table]:
    described = descriptions(data)
    for rows in _batches(data):
        spectra = data.spectra[rows]
        yield pa.table(
            {name: values[rows] for name, values in described.items()}
            | {"spectrum": _lists(spectra)}
            # In every row, as metadata would not survive `datasets`. Parquet stores it once.
            | {"wavenumbers": _lists(np.broadcast_to(data.wavenumbers, spectra.shape))}
        )


def _write_parquet(first: Spectra, parts: Parts, count: int, path: Path) -> None:
    import pyarrow.parquet as pq

    schema = next(arrow_tables(first)).schema.with_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    # Dictionaries and statistics of the numbers would double the time, and save no space.
    described = list(descriptions(first))
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=described,
        write_statistics=described,
        data_page_size=8 * _BATCH_VALUES,  # the axis of a whole row group is compressed as one
    ) as writer:
        for table in chain.from_iterable(map(arrow_tables, parts)):
            writer.write_table(table)


def _write_npz(first: Spectra, parts: Parts, count: int, path: Path) -> None:
    extra = [name for name in descriptions(first) if name not in FIELDS]
    # Users' names are no safe names for members of an archive.
    members = FIELDS | {name: f"column_{index}" for index, name in enumerate(extra)}
    header = np.lib.format.header_data_from_array_1_0(first.spectra[:1].copy())
    described = []
    # Unlike `np.savez`, this leaves the name of the file alone and the clock out of it.
    with zipfile.ZipFile(path, "w") as archive:

        def member(name: str) -> IO[bytes]:
            return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)

        with member("spectra") as file:
            shape = count, len(first.wavenumbers)
            np.lib.format.write_array_header_1_0(file, header | {"shape": shape})
            for part in parts:
                file.writelines(part.spectra[rows].tobytes() for rows in _batches(part))
                described.append(descriptions(part))
        arrays = {members[key]: np.concatenate([d[key] for d in described]) for key in described[0]}
        arrays |= {
            "wavenumbers": first.wavenumbers,
            VERSION_KEY: np.array(FORMAT_VERSION),
            "column_names": np.array(json.dumps(extra)),
        }
        for name, values in arrays.items():
            with member(name) as file:
                np.save(file, values, allow_pickle=False)


def _write_text(first: Spectra, parts: Parts, count: int, path: Path) -> None:
    delimiter = delimiter_for(path)

    def cells(texts: Iterable[str]) -> str:
        return "".join(text_cell(text, delimiter) + delimiter for text in texts)

    def numbers(rows: np.ndarray) -> list[str]:
        # As float64, so that the digits name the very number that was held.
        digits = _lists(rows.astype(np.float64)).cast(pa.list_(pa.string()))
        return pc.binary_join(digits, delimiter).to_pylist()

    heads = _sheet_columns(first)
    words = "".join(text for name, own in heads.items() for text in (name, *set(as_text(own))))
    with path.open("w", encoding=encoding_for(words), newline="") as file:
        file.write(cells(heads) + numbers(first.wavenumbers[None])[0] + "\n")
        for part in parts:
            described = [as_text(values) for values in _sheet_columns(part).values()]
            for rows in _batches(part):
                texts = (values[rows].tolist() for values in described)
                for line, *text in zip(numbers(part.spectra[rows]), *texts, strict=True):
                    file.write(f"{cells(text)}{line}\n")


def _sheet_columns(data: Spectra) -> dict[str, np.ndarray]:
    """The descriptions, and columns that keep reading from choosing other labels or replicates."""
    roles = ["label"] + ["replicate"] * bool(find_name(data.columns, REPLICATES + SUBJECTS))
    columns = dict.fromkeys(roles, np.full(len(data), "")) | descriptions(data)
    subject = find_name(data.columns, SUBJECTS)
    if subject and not np.array_equal(as_text(data.columns[subject]), columns["replicate"]):
        columns[VERSION_KEY] = np.full(len(data), FORMAT_VERSION)
    return columns


def _write_xlsx(first: Spectra, parts: Parts, count: int, path: Path) -> None:
    heads = _sheet_columns(first)
    rows = (
        [*(cell.item() for cell in cells), *spectrum.tolist()]
        for part in parts
        for spectrum, *cells in zip(part.spectra, *_sheet_columns(part).values(), strict=True)
    )
    header, version = [*heads, *first.wavenumbers.tolist()], {VERSION_KEY: FORMAT_VERSION}
    write_workbook(
        path, "spectra", header, rows, count, frozen_columns=len(heads), properties=version
    )


_WRITERS = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".xlsx": _write_xlsx,
    ".npz": _write_npz,
    ".parquet": _write_parquet,
}
