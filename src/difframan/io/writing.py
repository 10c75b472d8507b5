"""Writing a SpectraSet in forms that `read_spectra` reads back unchanged."""

import csv
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DiffRamanError
from ..spectra import SpectraSet, as_text
from .escaping import escape
from .extras import require
from .files import atomic_file, user_path
from .vocabulary import REPLICATES, find_name

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame

FORMAT_VERSION = 1
VERSION_KEY = "difframan_format"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_BATCH_VALUES = 2**20
_OWN_NAMES = ("label", "replicate", "synthetic", "spectrum", "wavenumbers")

Parts = Iterable[SpectraSet]


def check_output(path: str | os.PathLike[str], sources: Iterable[Path] = ()) -> Path:
    """Refuse now, before any long work, a path that `SpectraSet.save` would refuse."""
    target = user_path(path)
    suffix = target.suffix.lower()
    if suffix not in _WRITERS:
        raise DiffRamanError(f"{target}: the name must end in one of {', '.join(_WRITERS)}")
    if suffix == ".xlsx":
        require("xlsxwriter", f"{target}: writing .xlsx")
    check_not_input(target, sources)
    return target


def check_not_input(target: Path, sources: Iterable[Path]) -> None:
    """Refuse an output of any kind that is a folder, or one of the files that were read."""
    if target.is_dir():
        raise DiffRamanError(f"{target} is a folder: name a file to write")
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise DiffRamanError(f"{target} is an input, and is never replaced: choose another name")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise DiffRamanError(f"cannot write {target}: {folder} is not a folder open to writing")


def write(data: SpectraSet, path: str | os.PathLike[str]) -> Path:
    check_output(path, data.sources)
    return write_parts([data], len(data), path)


def write_parts(parts: Parts, count: int, path: str | os.PathLike[str]) -> Path:
    """Write `count` spectra as they come, in parts that have the same axis and columns.

    Memory holds one part. Only .npz, which stores column after column, also keeps all the labels.
    """
    target, parts = check_output(path), iter(parts)
    first = next(parts)
    with atomic_file(target) as draft:
        _WRITERS[target.suffix.lower()](first, chain([first], parts), count, draft)
    return target


def to_dataset(data: SpectraSet) -> "Dataset":
    return require("datasets", "to_dataset").Dataset(pa.concat_tables(_arrow_tables(data)))


def to_pandas(data: SpectraSet) -> "DataFrame":
    import pandas as pd

    spectra = pd.DataFrame(data.spectra, columns=data.wavenumbers)
    return pd.concat([pd.DataFrame(descriptions(data)), spectra], axis=1)


def descriptions(data: SpectraSet) -> dict[str, np.ndarray]:
    """Every column but the intensities, under the name that it has in a file."""
    own = zip(_OWN_NAMES, (data.labels, data.groups, data.synthetic), strict=False)
    columns = {name: values for name, values in own if values is not None}
    for name, values in data.columns.items():
        while name.lower() in _OWN_NAMES or name in columns:
            name = f"original_{name}"
        columns[name] = values
    return columns


def _batches(data: SpectraSet) -> Iterator[slice]:
    size = max(1, _BATCH_VALUES // len(data.wavenumbers))
    return (slice(start, start + size) for start in range(0, max(len(data), 1), size))


def _lists(rows: np.ndarray) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), rows.shape[1])


def _arrow_tables(data: SpectraSet) -> Iterator[pa.Table]:
    described = descriptions(data)
    for rows in _batches(data):
        spectra = data.spectra[rows]
        yield pa.table(
            {name: values[rows] for name, values in described.items()}
            | {"spectrum": _lists(spectra)}
            # In every row, as metadata would not survive `datasets`. Parquet stores it once.
            | {"wavenumbers": _lists(np.broadcast_to(data.wavenumbers, spectra.shape))}
        )


def _write_parquet(first: SpectraSet, parts: Parts, count: int, path: Path) -> None:
    import pyarrow.parquet as pq

    schema = next(_arrow_tables(first)).schema.with_metadata({VERSION_KEY: str(FORMAT_VERSION)})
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
        for table in chain.from_iterable(map(_arrow_tables, parts)):
            writer.write_table(table)


def _write_npz(first: SpectraSet, parts: Parts, count: int, path: Path) -> None:
    extra = [name for name in descriptions(first) if name not in _OWN_NAMES]
    # Users' names are no safe names for members of an archive.
    members = dict(zip(_OWN_NAMES, ("labels", "groups", "synthetic"), strict=False))
    members |= {name: f"column_{index}" for index, name in enumerate(extra)}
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


def _write_text(first: SpectraSet, parts: Parts, count: int, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","

    def cells(texts: Iterable[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow([*map(escape, texts), ""])
        return line.getvalue().removesuffix("\r\n")

    def numbers(rows: np.ndarray) -> list[str]:
        # As float64, so that the digits name the very number that was held.
        digits = _lists(rows.astype(np.float64)).cast(pa.list_(pa.string()))
        return pc.binary_join(digits, delimiter).to_pylist()

    # Excel needs the byte order mark to show α or ä, while some programs trip over it.
    heads = _labelled(first)
    plain = all("".join([name, *set(as_text(own))]).isascii() for name, own in heads.items())
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        file.write(cells(heads) + numbers(first.wavenumbers[None])[0] + "\n")
        for part in parts:
            described = [as_text(values) for values in _labelled(part).values()]
            for rows in _batches(part):
                texts = (values[rows].tolist() for values in described)
                for line, *text in zip(numbers(part.spectra[rows]), *texts, strict=True):
                    file.write(f"{cells(text)}{line}\n")


def _labelled(data: SpectraSet) -> dict[str, np.ndarray]:
    """The columns of a sheet, with empty ones that keep others from being taken for them."""
    roles = ["label"] + ["replicate"] * bool(find_name(data.columns, REPLICATES))
    return dict.fromkeys(roles, np.full(len(data), "")) | descriptions(data)


def _write_xlsx(first: SpectraSet, parts: Parts, count: int, path: Path) -> None:
    start = len(heads := _labelled(first))
    if count >= _SHEET_ROWS or start + len(first.wavenumbers) > _SHEET_COLUMNS:
        raise DiffRamanError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, "
            "too few for these spectra: write .parquet, .npz, .csv or .tsv"
        )
    with _workbook(path) as book:
        book.set_custom_property(VERSION_KEY, FORMAT_VERSION)
        sheet = book.add_worksheet("spectra")
        sheet.freeze_panes(1, start)

        def write_row(row: int, cells: Iterable[Any], numbers: np.ndarray) -> None:
            for column, value in enumerate(cells):
                if not isinstance(value, str):
                    exact = _AllDigits(value) if isinstance(value, float) else value
                    sheet.write(row, column, exact if np.isfinite(value) else None)
                elif sheet.write_string(row, column, value):
                    raise DiffRamanError(f"a cell holds at most {_CELL_CHARACTERS:,} characters")
            for column, number in enumerate(numbers.tolist(), start):
                sheet.write_number(row, column, _AllDigits(number))

        write_row(0, heads, first.wavenumbers)
        rows = (row for p in parts for row in zip(p.spectra, *_labelled(p).values(), strict=True))
        for row, (spectrum, *cells) in enumerate(rows, 1):
            write_row(row, (cell.item() for cell in cells), spectrum)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    """Rows wait on disk until the end. After a failure they are dropped, and not packed first."""
    xlsxwriter = require("xlsxwriter", "writing .xlsx")
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(path, options)
        try:
            yield book
            book.close()
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()


class _AllDigits(float):
    """XlsxWriter keeps 16 digits of a float, and a float64 can need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self)


_WRITERS = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".xlsx": _write_xlsx,
    ".npz": _write_npz,
    ".parquet": _write_parquet,
}
