"""A grid of cells, from a text file, a workbook or a DataFrame."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...errors import DiffRamanError
from ...spectra import MAX_VALUES, as_text
from ..block import check_text_size
from ..escaping import unescape
from ..extras import require
from .cells import parse
from .delimited import Cells, split

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_CELLS = 50_000_000  # of one sheet of a workbook
_WHOLE_PART = re.compile(r"^[−+-]?(\d{1,3}([ ',.]\d{3})+(?=[.,]\d)|\d*)")


@dataclass
class Sheet:
    """Cells in rows, which may differ in length.

    Attributes:
        numbers: Shape (rows, columns), NaN where a cell holds no number.
        words: True where a cell holds text other than "NA" and its like.
        widths: The number of cells in each row.
        row: Gives the text of each cell in a row.
        column: Gives the text in one column of the rows asked for, as it was typed.
        open_ended: The last line has no line end, as in a file that was cut off.
    """

    numbers: np.ndarray
    words: np.ndarray
    widths: np.ndarray
    row: Callable[[int], list[str]]
    column: Callable[[int, np.ndarray], np.ndarray]
    open_ended: bool = False

    def lines(self, rows: Sequence[int] | np.ndarray) -> str:
        return "\n".join(" ".join(self.row(row)) for row in rows)

    @cached_property
    def _worded(self) -> np.ndarray:
        return np.asarray(self.words.any(axis=0))

    def check_numbers(self, rows: np.ndarray, columns: Sequence[int] | np.ndarray) -> None:
        """Refuse a word where a number belongs."""
        # Most columns hold no word at all, and need no closer look.
        columns = np.asarray(columns, int)[np.take(self._worded, columns)]
        if (words := self.words[np.ix_(rows, columns)]).any():
            row, column = np.argwhere(words)[0]
            cell = self.row(rows[row])[columns[column]]
            raise DiffRamanError(
                f"line {rows[row] + 1}, column {columns[column] + 1}: {cell!r:.40} is not a number"
            )

    def check_last_number(self, rows: np.ndarray) -> None:
        """Refuse a last number that has no line end and breaks the pattern of those before it."""
        if not self.open_ended or rows[-1] != len(self.widths) - 1:
            return
        width = self.widths[rows[-1]]
        if width > 50:  # a row per spectrum
            cells, values = self.row(rows[-1])[-50:], self.numbers[rows[-1], width - 50 : width]
        else:
            cells = self.column(width - 1, rows[-200:]).tolist()
            values = self.numbers[rows[-200:], width - 1]
        known = np.isfinite(values[:-1])
        if known.sum() < 9:
            return
        *_, last = cells
        # The length of the decimals and the exponent of each number.
        *tails, tail = (len(_WHOLE_PART.sub("", cell)) for cell in np.array(cells)[[*known, True]])
        fixed = min(tails) == max(tails)
        # Without a fixed format, a number may be short because it ends in zeros, or is zero.
        shorter = tail < min(tails) if fixed else tail < min(tails) - 3 and values[-1] != 0
        # Such as 52 after numbers near 5210.4, or 5.21 after numbers near 5.2104e+03.
        before, size = np.abs(values[:-1][known][-20:]), abs(values[-1])
        lost_digits = not tail and size < before.min() / 5 and last != "0"
        lost_exponent = "e" not in last.lower() and all("e" in c.lower() for c in cells[-20:-1])
        lost_all = last in ("", "-") and np.isfinite(self.numbers[rows[-1] - 1, width - 1])
        if (last and shorter) or lost_digits or lost_exponent or lost_all:
            raise truncated(rows[-1])


def truncated(row: int) -> DiffRamanError:
    return DiffRamanError(f"line {row + 1} stops short: the file seems to be truncated")


def from_text(content: bytes, decimal: str | None = None, delimiters: str = "\t;,| ") -> Sheet:
    """The cells of delimited text in UTF-8."""
    cells = split(content, delimiters)
    sheet = _from_cells(cells, cells.rows, decimal, lambda cell: unescape(cell.replace('""', '"')))
    sheet.open_ended = not cells.content.endswith(b"\n")
    return sheet


def from_workbook(
    path: Path, decimal: str | None = None, only: str | None = None
) -> dict[str, Sheet]:
    calamine = require("python_calamine", "reading a workbook")
    with path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
        if only is not None and only not in book.sheet_names:
            raise DiffRamanError(f"there is no sheet {only!r}, only {book.sheet_names}")
        sheets = {}
        for name in [only] if only else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > _MOST_CELLS:
                raise DiffRamanError(
                    f"the sheet {name!r} passes the limit of {_MOST_CELLS:,} cells"
                )
            rows = sheet.to_python(skip_empty_area=False) or [[""]]
            texts = [[_cell_text(cell) for cell in row] for row in rows]
            # A label merged over several rows belongs to each of them.
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
                for row in texts[top + 1 : bottom + 1] if left == right < len(texts[0]) else ():
                    row[left] = texts[top][left]
            cells = pa.array(texts, pa.large_list(pa.large_string()))
            sheets[name] = _from_cells(cells.values, cells.offsets.to_numpy(), decimal, str)
    return sheets


def _cell_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _from_cells(
    cells: Cells | pa.Array, starts: np.ndarray, decimal: str | None, clean: Callable[[str], str]
) -> Sheet:
    """Row j holds the `cells` from `starts[j]` up to `starts[j + 1]`."""
    widths = np.diff(starts)
    width = int(widths.max())
    if len(widths) * width > min(MAX_VALUES, 20 * len(cells) + 10**7):
        raise DiffRamanError(
            f"line {widths.argmax() + 1} has {width:,} cells, far beyond the others"
        )

    def grid(values: np.ndarray, padding: Any) -> np.ndarray:
        if len(values) == len(widths) * width:
            return values.reshape(len(widths), width)
        padded = np.full((len(widths), width), padding)
        padded[np.arange(width) < widths[:, None]] = values
        return padded

    def row(index: int) -> list[str]:
        texts = cells.take(np.arange(starts[index], starts[index + 1])).to_pylist()
        return [clean(text).strip() for text in texts] or [""]

    def column(index: int, chosen: np.ndarray) -> np.ndarray:
        present = widths[chosen] > index
        coded = cells.take(starts[chosen[present]] + index).dictionary_encode()
        codes = np.full(len(chosen), -1)
        codes[present] = coded.indices.to_numpy()
        texts = [*map(clean, coded.dictionary.to_pylist()), ""]
        check_text_size(max(map(len, texts)), len(chosen))
        return np.array(texts)[codes]

    numbers, words = parse(cells, decimal)
    return Sheet(grid(numbers, np.nan), grid(words, False), widths, row, column)


def from_frame(frame: "DataFrame", decimal: str | None = None) -> Sheet:
    """The column names make the first row, and a meaningful index the first column."""
    import pandas as pd

    if frame.index.names != [None] or frame.index.dtype.kind != "i" or frame.index.min() > 99:
        frame = frame.reset_index(
            names=[name or "" for name in frame.index.names], allow_duplicates=True
        )
    names = [
        " ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns
    ]
    header = as_text(names).tolist()
    numbers = np.full((len(frame) + 1, len(header)), np.nan)
    words = np.zeros(numbers.shape, bool)
    numbers[0], words[0] = parse(pa.array(header, pa.large_string()), decimal)

    def texts(index: int) -> np.ndarray:
        values = frame.iloc[:, index]
        return as_text(values.astype(object).where(values.notna(), None).to_numpy())

    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], bool)
    numbers[1:, numeric] = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    numbers[np.isinf(numbers)] = np.nan
    for index in np.flatnonzero(~numeric).tolist():
        cells = pa.array(texts(index).tolist(), pa.large_string())
        numbers[1:, index], words[1:, index] = parse(cells, decimal)

    def row(index: int) -> list[str]:
        cells = frame.iloc[index - 1].tolist() if index else header
        return ["" if pd.isna(cell) is True else _cell_text(cell).strip() for cell in cells]

    def column(index: int, chosen: np.ndarray) -> np.ndarray:
        return np.append(header[index], texts(index))[chosen]

    return Sheet(numbers, words, np.full(len(numbers), len(header)), row, column)
