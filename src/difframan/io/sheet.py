"""A grid of cells, from a text file, a workbook or a DataFrame."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from ..errors import DiffRamanError
from ..spectra import MAX_VALUES, as_text
from .block import NoSpectraError
from .cells import parse
from .escaping import unescape
from .extras import require

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBER_LIKE = re.compile(
    r"\s*[−+-]?[.,]?\d(?:[\d.,'’\u00a0\u202f]| \d{3}\b)*(?<!,)(?:[eE][+-]?\d+)?\s*"
)
_MOST_CELLS = 50_000_000  # of one sheet of a workbook
_ROWS = pa.large_list(pa.large_string())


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

    def check_numbers(self, rows: np.ndarray, columns: Sequence[int] | np.ndarray) -> None:
        """Refuse a word where a number belongs."""
        if (words := self.words[rows][:, columns]).any():
            row, column = np.argwhere(words)[0]
            cell = self.row(rows[row])[columns[column]]
            raise DiffRamanError(
                f"line {rows[row] + 1}, column {columns[column] + 1}: {cell!r:.40} is not a number"
            )

    def check_last_number(self, rows: np.ndarray) -> None:
        """Refuse a last line that stops inside a number, where the lines above show its form."""
        if not self.open_ended or rows[-1] != len(self.widths) - 1 or len(rows) < 10:
            return
        *above, last = (self.row(row)[-1] for row in rows[-20:])
        decimals = {len(re.sub(r"^[+-]?\d*", "", cell)) for cell in above}
        if len(decimals) == 1 and len(re.sub(r"^[+-]?\d*", "", last)) < min(decimals) > 2:
            raise truncated(rows[-1])


def truncated(row: int) -> DiffRamanError:
    return DiffRamanError(f"line {row + 1} stops short: the file seems to be truncated")


def read_text(path: Path) -> str:
    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    text = from_bytes(path.read_bytes(), cp_isolation=encodings, steps=1, chunk_size=64).best()
    if text is None:
        raise DiffRamanError("this is not text in UTF-8, UTF-16 or Latin-1, nor a known format")
    return str(text)


def from_text(text: str, decimal: str | None = None, delimiters: str = "\t;,| ") -> Sheet:
    # Some instruments end a file with the old DOS mark.
    text = text.removesuffix("\x1a")
    if "\r" in text and "\n" not in text:
        text = text.replace("\r", "\n")
    if not text or text.isspace():
        raise NoSpectraError("the file is empty")
    if "\0" in text:
        raise DiffRamanError("it holds NUL bytes, so it is binary or damaged: export it as text")
    delimiter = _delimiter(text, delimiters)
    if '"' in text:
        rows = pa.array(_split_quoted(text, delimiter), _ROWS)
    else:
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
        if delimiter == " ":
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(
                pc.ascii_rtrim(lines, "\r") if "\r" in text else lines, delimiter
            )
    sheet = _from_rows(rows, decimal, unescape)
    sheet.open_ended = not text.endswith("\n")
    return sheet


def _split_quoted(text: str, delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +(?=\r?$)", "", text.replace("\t", " "))
    try:
        lines = io.StringIO(text, newline="")
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DiffRamanError(f"a quotation mark is not closed ({error})") from None


def _delimiter(text: str, delimiters: str) -> str:
    """The delimiter that makes the most of a few lines into numbers.

    Sniffers go by the shape of the lines, which a long header or a decimal comma misleads.
    """
    starts = {text.rfind("\n", 0, len(text) * part // 8) + 1 for part in (1, 3, 5, 6, 7)}
    lines = [text[start : start + 600].partition("\n")[0].partition("\r")[0] for start in starts]
    sample = "".join(lines)
    present = [delimiter for delimiter in delimiters if delimiter in sample] or [","]
    if len(present) == 1:
        return present[0]

    def digits(delimiter: str) -> int:
        spaced = [line.replace("\t", " ") for line in lines] if delimiter == " " else lines
        rows = (next(csv.reader([line], delimiter=delimiter), []) for line in spaced)
        numbers = ([cell for cell in row if _NUMBER_LIKE.fullmatch(cell)] for row in rows)
        return sum(len("".join(row).replace(" ", "")) for row in numbers if len(row) > 1)

    # A sample sheet has no numbers: there, the delimiter is the first that is in every line.
    return max(present, key=lambda mark: (digits(mark), all(mark in line for line in lines)))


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
            sheets[name] = _from_rows(pa.array(texts, _ROWS), decimal, str)
    return sheets


def _cell_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _from_rows(rows: pa.Array, decimal: str | None, clean: Callable[[str], str]) -> Sheet:
    cells, starts = rows.values, rows.offsets.to_numpy()
    widths = np.diff(starts)
    width = int(widths.max())
    if len(widths) * width > min(MAX_VALUES, 20 * len(cells) + 10**7):
        raise DiffRamanError(
            f"line {widths.argmax() + 1} has {width:,} cells, far beyond the others"
        )
    inside = np.arange(width) < widths[:, None]
    numbers, words = np.full(inside.shape, np.nan), np.zeros(inside.shape, bool)
    numbers[inside], words[inside] = parse(cells, decimal)

    def row(index: int) -> list[str]:
        return [
            clean(cell).strip() for cell in cells[starts[index] : starts[index + 1]].to_pylist()
        ]

    def column(index: int, chosen: np.ndarray) -> np.ndarray:
        places = pa.array(starts[chosen] + index, mask=widths[chosen] <= index)
        coded = cells.take(places).fill_null("").dictionary_encode()
        texts = np.array([clean(cell) for cell in coded.dictionary.to_pylist()], dtype=str)
        return texts[coded.indices.to_numpy()]

    return Sheet(numbers, words, widths, row, column)


def from_frame(frame: "DataFrame", decimal: str | None = None) -> Sheet:
    """The column names make the first row, and an index that says something the first column."""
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
