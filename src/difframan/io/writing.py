"""Writing a SpectraSet in forms that `read_spectra` reads back unchanged."""

import csv
import io
import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DiffRamanError
from ..files import atomic_file
from ..spectra import SpectraSet, as_text
from .escaping import escape
from .extras import require
from .vocabulary import REPLICATES, find_name

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame

FORMAT_VERSION = 1
VERSION_KEY = "difframan_format"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_BATCH_VALUES = 2**20
_OWN_NAMES = ("label", "replicate", "synthetic", "spectrum", "wavenumbers")


def check_output(path: str | os.PathLike[str], sources: Iterable[Path] = ()) -> Path:
    """Refuse now, before any long work, a path that `SpectraSet.save` would refuse."""
    target = Path(path).expanduser()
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
    target = check_output(path, data.sources)
    with atomic_file(target) as draft:
        _WRITERS[target.suffix.lower()](data, draft)
    return target


def to_dataset(data: SpectraSet) -> "Dataset":
    from datasets import Dataset

    return Dataset(pa.concat_tables(_arrow_tables(data)))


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


def _write_parquet(data: SpectraSet, path: Path) -> None:
    import pyarrow.parquet as pq

    schema = next(_arrow_tables(data)).schema.with_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for table in _arrow_tables(data):
            writer.write_table(table)


def _write_npz(data: SpectraSet, path: Path) -> None:
    extra = {name: values for name, values in descriptions(data).items() if name not in _OWN_NAMES}
    arrays = {name: getattr(data, name) for name in ("labels", "groups", "synthetic")} | {
        "spectra": data.spectra,
        "wavenumbers": data.wavenumbers,
        VERSION_KEY: np.array(FORMAT_VERSION),
        # Users' names are no safe names for members of an archive.
        "column_names": np.array(json.dumps(list(extra))),
        **{f"column_{index}": values for index, values in enumerate(extra.values())},
    }
    # Unlike `np.savez`, this leaves the name of the file alone and the clock out of it.
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            if values is not None:
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, values, allow_pickle=False)


def _write_text(data: SpectraSet, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    described = {name: as_text(values) for name, values in _labelled(data).items()}

    def cells(texts: Iterable[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow([*map(escape, texts), ""])
        return line.getvalue().removesuffix("\r\n")

    def numbers(rows: np.ndarray) -> list[str]:
        # As float64, so that the digits name the very number that was held.
        digits = _lists(rows.astype(np.float64)).cast(pa.list_(pa.string()))
        return pc.binary_join(digits, delimiter).to_pylist()

    # Excel needs the byte order mark to show α or ä, while some programs trip over it.
    plain = all("".join([name, *set(values)]).isascii() for name, values in described.items())
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        file.write(cells(described) + numbers(data.wavenumbers[None])[0] + "\n")
        for rows in _batches(data):
            texts = (values[rows].tolist() for values in described.values())
            for line, *text in zip(numbers(data.spectra[rows]), *texts, strict=True):
                file.write(f"{cells(text)}{line}\n")


def _labelled(data: SpectraSet) -> dict[str, np.ndarray]:
    """The columns of a sheet, with empty ones that keep others from being taken for them."""
    roles = ["label"] + ["replicate"] * bool(find_name(data.columns, REPLICATES))
    return dict.fromkeys(roles, np.full(len(data), "")) | descriptions(data)


def _write_xlsx(data: SpectraSet, path: Path) -> None:
    described = _labelled(data)
    start = len(described)
    if len(data) >= _SHEET_ROWS or start + len(data.wavenumbers) > _SHEET_COLUMNS:
        raise DiffRamanError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, "
            "too few for these spectra: write .parquet, .npz or .csv"
        )
    xlsxwriter = require("xlsxwriter", "writing .xlsx")
    with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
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

        write_row(0, described, data.wavenumbers)
        for row, spectrum in enumerate(data.spectra):
            write_row(row + 1, (values[row].item() for values in described.values()), spectrum)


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
