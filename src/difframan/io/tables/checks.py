"""Tables that hold something other than spectra, though their numbers could pass for some."""

import re

import numpy as np

from ...errors import DiffRamanError
from .. import vocabulary
from ..axes import FEWEST_POINTS, is_count, is_lone_axis, mostly_monotonic, same_axis_in_nm
from ..block import OtherContentError, axis_only
from .sheet import Sheet

# The decimals of one number, the file's real delimiter, and the whole part of the next number.
_TWO_HALVES = re.compile(r"\d+(e[+-]?\d+)?\s*[;\t |]\s*-?\d+(;.*)?", re.IGNORECASE)
_SETTING = re.compile(r"[^\W\d][^:=]*[:=]|\[.*\]$")


def check_content(sheet: Sheet) -> None:
    """Refuse results, settings, an axis without spectra, and numbers split at their commas."""
    names = set(sheet.row(0)) if sheet.words[0].sum() > 1 else set()
    has_shifts = np.count_nonzero(~np.isnan(sheet.numbers[0])) >= FEWEST_POINTS
    if not has_shifts and any(columns <= names for columns in vocabulary.RESULTS):
        raise OtherContentError("this is a table of difframan's results, not of spectra")
    if _is_settings(sheet):
        raise OtherContentError("it holds settings, but no spectra")
    _check_not_axis(sheet)
    if evidence := _split_decimals(sheet):
        raise DiffRamanError(
            f"{evidence} looks like the decimals of a number split at its comma: "
            "export the table again with semicolons or decimal points"
        )


def _is_settings(sheet: Sheet) -> bool:
    """Whether most lines read `name: value`, and none is just numbers."""
    worded = sheet.words.any(axis=1) if len(sheet.widths) < 1000 else None
    if worded is None or worded.sum() < 3:
        return False
    numbers = np.count_nonzero(~np.isnan(sheet.numbers), axis=1)
    if numbers[~worded].any() or numbers.max() >= FEWEST_POINTS:
        return False
    lines = sheet.lines(np.flatnonzero(worded)[:50]).splitlines()
    keys = {found[0] for line in lines if (found := _SETTING.match(line))}
    return len(keys) > len(lines) / 2


def _check_not_axis(sheet: Sheet) -> None:
    """One row or column of shifts, perhaps beside the numbers of the pixels, is an axis file."""
    for numbers in (sheet.numbers, sheet.numbers.T):  # the axis may be there once per spectrum
        first = numbers[0]
        repeated = len(numbers) > 1 and first[0] == numbers[1, 0] and (numbers == first).all()
        if repeated and is_lone_axis(first):
            raise axis_only(first, None)
    if min(sheet.numbers.shape) > 4:
        return
    known = ~np.isnan(sheet.numbers)
    across = known.shape[1] > len(known)
    lines = [line[~np.isnan(line)] for line in (sheet.numbers if across else sheet.numbers.T)]
    lines = [line for line in lines if len(line) > 1]
    if len(lines) > 1 and is_count(lines[0]):
        lines = lines[1:]
    if len(lines) == 2 and len(lines[0]) == len(lines[1]) >= FEWEST_POINTS:
        # The same axis may be there as wavelengths too.
        for wavelengths, shifts in (lines, lines[::-1]):
            if same_axis_in_nm(wavelengths, shifts) and is_lone_axis(shifts):
                raise axis_only(shifts, "shift")
    if len(lines) != 1:
        return
    axis = lines[0]
    if axis[0] == 0 and len(axis) > 2 and abs(axis[1]) > 3 * abs(axis[2] - axis[1]):
        axis = axis[1:]  # the name that pandas gives to a column
    if is_lone_axis(axis):
        cells = sheet.row(0)
        units = [vocabulary.axis_unit(cells[index]) for index in np.flatnonzero(sheet.words[0])]
        raise axis_only(axis, next((u for u in units if u not in (None, "pixel")), None))


def _split_decimals(sheet: Sheet) -> str | None:
    """The cell or column that shows decimal commas to have been taken for delimiters, if any."""
    middle = len(sheet.widths) // 2
    rows = np.arange(middle, min(middle + 200, len(sheet.widths)))
    numbers = sheet.numbers[rows]
    if (numbers[0] % 1 > 0).any() or (numbers % 1 > 0).any():
        return None
    # 400,12;887,53 has become 400, "12;887" and 53.
    if sheet.words[middle].any() and np.count_nonzero(~np.isnan(numbers[0])) <= 2:
        halves = [next(filter(_TWO_HALVES.fullmatch, sheet.row(row)), "") for row in rows[:5]]
        if all(halves) and len(set(halves)) > len(halves) / 2:
            return f"{halves[0]!r:.40} in line {middle + 1}"
    # 400,12,887,53 has become four columns.
    top = sheet.numbers[0][~np.isnan(sheet.numbers[0])]
    if len(top) >= 2 * FEWEST_POINTS and not mostly_monotonic(top) and is_lone_axis(top[::2]):
        return "every second cell of line 1"
    columns = np.flatnonzero(~np.isnan(numbers).any(axis=0))
    if (
        len(columns) < 3
        or len(rows) < FEWEST_POINTS
        or not mostly_monotonic(numbers[:, columns[0]])
    ):
        return None
    for column in columns[1:4]:
        cells = sheet.column(column, rows)
        if padded := [cell for cell in cells if re.fullmatch(r"0\d+", cell)]:
            return f"{str(padded[0])!r} in column {column + 1}"
    before, last = numbers[:, columns[-2:]].T
    if _is_random_digits(last) and not _is_random_digits(before):
        return f"column {columns[-1] + 1}"
    return None


def _is_random_digits(values: np.ndarray) -> bool:
    """Whether the values fill 0 to 99, or 0 to 999 and so on, and jump about at random."""
    scaled = values / 10 ** np.ceil(np.log10(max(values.max(), 9) + 1))
    fills = 0 <= scaled.min() < 0.1 and scaled.max() >= 0.9 and scaled.std() > 0.22
    return bool(len(values) >= 50 and fills and np.diff(scaled).std() > 1.15 * scaled.std())
