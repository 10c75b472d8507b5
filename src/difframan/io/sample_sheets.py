"""Sample sheets: tables with a row per file or sample, which give its label and more."""

import posixpath
import unicodedata
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_text
from .block import Columns, NoSpectraError, blaming, some
from .columns import per_value
from .formats import WORKBOOKS, reporting_damage, stem_of
from .tables.delimited import read_utf8
from .tables.sheet import Sheet, from_text, from_workbook
from .vocabulary import LABELS, REPLICATES, SAMPLES, SUBJECTS, find_name


class NoMatchError(DiffRamanError):
    """The table is about something else, as opposed to a sample sheet with a fault."""


def open_plain_table(path: Path) -> Sheet:
    """The cells of a small table of names: a text file, or the first sheet of a workbook."""
    with reporting_damage():
        if path.suffix.lower() in WORKBOOKS:
            return next(iter(from_workbook(path).values()))
        return from_text(read_utf8(path), ".", delimiters="\t;,")


def read_sample_sheet(path: Path) -> Columns:
    with blaming(str(path)):
        if not path.is_file():
            raise DiffRamanError("there is no such sample sheet")
        sheet = open_plain_table(path)
        filled = np.array([sum(map(bool, sheet.row(row))) for row in range(len(sheet.widths))])
        rows = np.flatnonzero(filled)
        if len(rows) > 1:
            # The cell above the first column may be empty, as pandas leaves it above an index.
            unnamed = np.array([not sheet.row(row)[0] for row in range(len(filled))]) & (filled > 0)
            top = int(np.argmax(filled + unnamed >= max(2, np.median(filled[rows]))))
            table = {
                name or f"column {index + 1}": sheet.column(index, rows[rows > top])
                for index, name in enumerate(sheet.row(top))
            }
            table = {name: cells for name, cells in table.items() if (cells != "").any()}
            if len(table) > 1:
                return table
        raise NoSpectraError("a sample sheet needs a header, a column of files and one of labels")


def join_sample_sheet(table: Columns, columns: Columns) -> tuple[Columns, str, list[str]]:
    """Look up each spectrum's row, by the pair of columns whose values match best.

    Returns:
        The sheet's columns for each spectrum, the one of `columns` that matched, and notices.
    """
    key, name, convincing = _best_match(table, columns)
    # A fault matters if the sheet was meant to name these spectra. Otherwise it is another table.
    meant = convincing and find_name(table.keys() - {key}, LABELS + REPLICATES + SUBJECTS)
    fault = DiffRamanError if meant else NoMatchError
    keep_key = bool(find_name([key], SAMPLES + REPLICATES))
    rows: dict[str, dict[str, str]] = {}
    for index, cell in enumerate(table[key]):
        row = {other: str(cells[index]) for other, cells in table.items() if other != key}
        if cell and rows.setdefault(_key(cell), row) != row:
            raise fault(f"{cell} has two rows in the sample sheet, and they differ")
    owners: dict[str, str] = {}

    def describe(value: str) -> dict[str, str]:
        form = next((form for form in _spellings(value) if form in rows), None)
        if form is None:
            raise fault(f"the sample sheet has no row for {value} under {key!r}")
        if owners.setdefault(form, value) != value:
            raise fault(f"{form} may be {owners[form]} or {value}: give the whole path")
        return rows[form] | ({key: cells[form]} if keep_key else {})

    cells = {_key(cell): str(cell) for cell in table[key]}
    found = per_value(as_text(columns[name]), describe)
    unused = [cell for cell in table[key] if cell and _key(cell) not in owners]
    return found, name, [f"no spectra were found for {some(unused)}"] * bool(unused)


def _best_match(table: Columns, columns: Columns) -> tuple[str, str, bool]:
    """The sheet's key, the column that it matches, and whether it does so for most spectra."""
    listed = {key: {_key(cell) for cell in cells if cell} for key, cells in table.items()}
    spellings = {
        name: [_spellings(value) for value in np.unique(as_text(values))]
        for name, values in columns.items()
        if values.dtype.kind != "f"
    }

    def score(pair: tuple[str, str]) -> tuple[bool, int, bool]:
        """A key that tells the sheet's rows apart and finds most names comes first."""
        key, name = pair
        hits = sum(not listed[key].isdisjoint(forms) for forms in spellings[name])
        unique = len(listed[key]) >= 0.8 * np.count_nonzero(table[key] != "")
        convincing = bool(unique) and 2 * hits > len(spellings[name])
        return convincing, hits, not key.startswith("column ")

    best = max(((key, name) for key in table for name in spellings), key=score)
    if not score(best)[1]:
        raise NoMatchError("no column of the sample sheet names the files, folders or samples")
    return *best, score(best)[0]


def _key(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip().replace("\\", "/")
    return name.removeprefix("./").removesuffix("/").casefold()


def _spellings(name: str) -> list[str]:
    """A path as a sample sheet may give it: with or without its suffix and its upper folders."""
    parts = _key(name).split("/")
    paths = [posixpath.join(*parts[start:]) for start in range(len(parts))]
    return [form for path in paths for form in (path, stem_of(path))]
