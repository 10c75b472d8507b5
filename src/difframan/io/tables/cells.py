"""Parsing the numbers among the cells of a table, however they are written."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DiffRamanError
from .delimited import Cells, on_all_cores

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACES = " \t\r\u00a0\u202f\u2009"
_NO_VALUE = "|-|--|?|na|n/a|n.a.|nd|n.d.|nan|-nan|null|none|<na>|inf|-inf|infinity|-infinity"
_SPREADSHEET_ERRORS = "#n/a|#nv|#num!|#div/0!|#value!"
_MISSING = f"{_NO_VALUE}|{_SPREADSHEET_ERRORS}".split("|")
_BATCH = 2**17

# 1,234 and 1.234 are ambiguous. These patterns match numbers whose decimal mark is certain.
_DECIMAL = {
    mark: re.compile(
        rf"^[+-]?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}$)[\d{other}'{_SPACES}]*[{mark}]\d+(e[+-]?\d+)?$",
        re.IGNORECASE | re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}
_EITHER = re.compile(r"^[+-]?[1-9]\d{0,2},\d{3}$", re.MULTILINE)


def parse(cells: Cells | pa.Array, decimal: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or NaN; and which cells hold words, other than those for "missing"."""
    numbers, words = np.empty(len(cells)), np.zeros(len(cells), bool)
    thousands = "," if decimal else None

    def texts(indices: np.ndarray) -> pa.Array:
        trimmed = pc.utf8_trim(cells.take(indices), _SPACES)
        return _standard_form(trimmed, ".") if decimal == "," else trimmed

    def read_plain(start: int) -> np.ndarray:
        """Fill in a batch's plain numbers, and return the places of its other cells."""
        values = numbers[start : start + _BATCH]
        if decimal == ",":
            values[:] = _quick_cast(texts(np.arange(start, start + len(values))), 1)
        elif isinstance(cells, Cells):
            values[:] = _quick_cast(cells.with_gaps(slice(start, start + _BATCH)), 2)
        else:
            values[:] = _quick_cast(cells.take(np.arange(start, start + len(values))), 1)
        return start + np.flatnonzero(~np.isfinite(values))

    batches = on_all_cores(read_plain, range(0, len(cells), _BATCH))
    others = np.concatenate([np.empty(0, int), *batches])
    for start in range(0, len(others), _BATCH):
        unread = others[start : start + _BATCH]
        rest = texts(unread)
        present = ~_mask(pc.is_in(pc.ascii_lower(rest), pa.array(_MISSING, rest.type)))
        if pc.any(pc.match_substring_regex(rest, r"^[−+-]?[.,]?\d")).as_py():
            if thousands is None and (thousands := _thousands_mark(cells)) == ".":
                return parse(cells, ",")
            rest = _standard_form(rest, thousands or "")
            numbers[unread] = _cast(rest, _mask(pc.match_substring_regex(rest, _NUMBER)))
        words[unread] = present & np.isnan(numbers[unread])
        numbers[unread[np.isinf(numbers[unread])]] = np.nan
    return numbers, words


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _quick_cast(cells: pa.Array, step: int) -> np.ndarray | float:
    """The numbers in every `step`-th cell that begins and ends like one, or NaN if one is not.

    This spares most files a regular expression for every cell.
    """
    _, offsets, data = cells.buffers()
    if not data:
        return np.nan
    bounds, text = np.frombuffer(offsets, np.int64, len(cells) + 1), np.frombuffer(data, np.uint8)
    starts, ends = bounds[:-1:step], bounds[1::step]
    first, last = text.take(starts, mode="clip"), text.take(ends - 1, mode="clip")
    chosen = np.zeros(len(cells), bool)
    chosen[::step] = (first - ord("+") < 15) & (last - ord("0") < 10) & (ends > starts)
    try:
        return _cast(cells, chosen, step)
    except pa.ArrowInvalid:
        return np.nan


def _cast(cells: pa.Array, chosen: np.ndarray, step: int = 1) -> np.ndarray:
    # The same text with the other cells marked as null, which spares a copy.
    valid = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    masked = pa.Array.from_buffers(cells.type, len(cells), [valid, *cells.buffers()[1:]])
    values = np.frombuffer(pc.cast(masked, pa.float64()).buffers()[1], np.float64, len(cells))
    return np.where(chosen[::step], values[::step], np.nan)


def _thousands_mark(cells: Cells | pa.Array) -> str:
    """The mark that stands between thousands in this table, if one does."""
    chosen = np.linspace(0, len(cells) - 1, min(len(cells), 401)).astype(int)
    sample = "\n".join(cell.strip() for cell in cells.take(chosen).to_pylist())
    if both := re.search(r"^[+-]?\d{1,3}(?:(\.)\d{3},|(,)\d{3}\.)\d+$", sample, re.MULTILINE):
        return both[1] or both[2]
    points, commas = (len(_DECIMAL[mark].findall(sample)) for mark in ".,")
    if not points and not commas and (doubtful := _EITHER.search(sample)):
        raise DiffRamanError(
            f"the comma in {doubtful[0]} may mark decimals or thousands: "
            "name the decimal mark with --decimal , or --decimal ."
        )
    # A stray version number or date in a header must not decide for the whole table.
    return "." if commas > 20 * points else "," if points > 20 * commas else ""


def _standard_form(cells: pa.Array, thousands: str) -> pa.Array:
    """Rewrite 1.234,5 and 1 234,5 and 1,234.5 as 1234.5."""
    marks = f"[{thousands}'’{_SPACES}]"
    grouped = pc.match_substring_regex(cells, rf"^[−+-]?[1-9]\d{{0,2}}({marks}\d{{3}})+([.,]\d+)?$")
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), cells)
    return pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
