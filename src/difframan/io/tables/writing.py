"""Writing tables so that a spreadsheet shows their text as text, and their numbers in full."""

import math
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import DiffRamanError
from ..escaping import escape
from ..extras import require
from ..files import TABLE_SUFFIXES, PathLike, atomic_file, check_output

if TYPE_CHECKING:
    from pandas import DataFrame

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_table(table: "DataFrame", path: PathLike, sheet: str = "results") -> Path:
    """Write a .csv, .tsv, .xlsx or .parquet file, without the index. `sheet` names a worksheet."""
    target = check_output(path, suffixes=TABLE_SUFFIXES)
    suffix = target.suffix.lower()
    with atomic_file(target) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix == ".xlsx":
            rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
            write_workbook(draft, sheet, list(table.columns), rows, len(table))
        else:
            text = as_csv(table, delimiter_for(target))
            draft.write_text(text, encoding_for(text), newline="")
    return target


def as_csv(table: "DataFrame", delimiter: str = ",") -> str:
    """A table as the text of a CSV file."""

    def cells(column: Any) -> list[str]:
        # Formatting each distinct value once is three times as fast as `to_csv`.
        codes, distinct = column.factorize()
        texts = [text_cell(value, delimiter) for value in np.asarray(distinct)]
        return np.array([*texts, ""], object)[codes].tolist()  # a missing value has the code -1

    header = [text_cell(name, delimiter) for name in table.columns]
    rows = zip(*(cells(column) for _, column in table.items()), strict=True)
    return "\n".join(map(delimiter.join, [header, *rows])) + "\n"


def text_cell(value: Any, delimiter: str) -> str:
    """A value as a cell of a CSV file: never a formula, and quoted where it has to be."""
    if isinstance(value, int | float | np.number | np.bool_):
        return str(value)
    text = escape(str(value))
    return (
        '"{}"'.format(text.replace('"', '""')) if re.search(f'["\r\n{delimiter}]', text) else text
    )


def delimiter_for(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def encoding_for(text: str) -> str:
    """Excel needs the byte order mark to show α or ä, while some programs trip over it."""
    return "utf-8" if text.isascii() else "utf-8-sig"


def write_workbook(
    path: Path,
    name: str,
    header: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    count: int,
    *,
    frozen_columns: int = 0,
    properties: Mapping[str, int] | None = None,
) -> None:
    """Write `count` rows to the sheet `name`. They wait on disk, so memory holds only one."""
    if count >= _SHEET_ROWS or len(header) > _SHEET_COLUMNS:
        raise DiffRamanError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, "
            "too few for this table: write .parquet or .csv"
        )
    xlsxwriter = require("xlsxwriter", "writing .xlsx")
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(path, options)
        sheet = book.add_worksheet(name)
        try:
            for key, value in (properties or {}).items():
                book.set_custom_property(key, value)
            sheet.freeze_panes(1, frozen_columns)
            for row, cells in enumerate(chain([header], rows)):
                _write_row(sheet, row, cells)
            book.close()
        finally:
            sheet.row_data_fh.close()  # after a failure, the rows are dropped and not packed first


def _write_row(sheet: Any, row: int, cells: Sequence[Any]) -> None:
    for column, value in enumerate(cells):
        if isinstance(value, float):
            if math.isfinite(value):
                sheet.write_number(row, column, _AllDigits(value))
        elif isinstance(value, int):
            sheet.write(row, column, value)  # as a number, or as TRUE or FALSE
        elif value is not None and sheet.write_string(row, column, str(value)):
            raise DiffRamanError(f"a cell holds at most {_CELL_CHARACTERS:,} characters")


class _AllDigits(float):
    """XlsxWriter keeps 16 digits of a float, and a float64 can need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self)
