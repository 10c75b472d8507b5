"""Tables with a row per spectrum, under a row of shifts."""

import re
from collections import Counter

import numpy as np

from ...errors import DiffRamanError
from ...spectra import check_size
from .. import vocabulary
from ..axes import (
    FEWEST_POINTS,
    is_count,
    looks_like_axis,
    mostly_monotonic,
    precedes_axis,
    stray_shifts,
)
from ..block import Block, NoSpectraError, some
from .preamble import apply_notes
from .sheet import Sheet, truncated

# A shift within a column's name, as R, MATLAB or a person writes it: X400.5, x400_5, 400.5 cm-1.
_NAMED_SHIFT = re.compile(
    r"(?P<before>(?:[xwviλ]|wn|wl|cm|cm-1|px|pixel|band|raman|(?:raman.?)?shift|wave[a-z]*|"
    r"intensity|feature|f|)[_ (]*)(?P<sign>-|(?<=x)\.)?(?P<digits>\d+(?:[.,_]\d+)?)"
    r"(?P<after>[_ (\[]*(?:cm.{0,3}1|cm⁻¹|1/cm|nm)?[)\]]?)",
    re.IGNORECASE,
)


def find_axis_row(sheet: Sheet) -> tuple[int, np.ndarray] | None:
    """The first full row, if it can be an axis, and the shift above each column or NaN."""
    if sheet.numbers.shape[1] < 3:
        return None
    counts = np.count_nonzero(~np.isnan(sheet.numbers), axis=1)
    first = int(np.argmax(counts > counts.max() / 2))
    first -= bool(first and counts[first - 1] > 1 and _is_header(sheet, first - 1))
    above = [row for row in range(max(first - 3, 0), first) if sheet.words[row].sum() > 2]
    for row in above:
        shifts = named_shifts(sheet.row(row), sheet.numbers.shape[1])
        # They must differ, or the heading "cm-1" over several columns would count as shifts.
        if len(np.unique(shifts[~np.isnan(shifts)])) > counts.max() / 2:
            return row, shifts
    shifts = sheet.numbers[first]
    values = shifts[~np.isnan(shifts)]
    # Numbers beside a heading such as "label" are shifts, however few or uneven they are.
    named = _is_header(sheet, first)
    if named or (len(values) >= FEWEST_POINTS and looks_like_axis(values)):
        return first, shifts
    headed = sheet.words[first].any() and not above and len(values) > 4 and mostly_monotonic(values)
    return (first, shifts) if headed else None


def _is_header(sheet: Sheet, row: int) -> bool:
    cells = sheet.row(row)
    names = [cells[column] for column in np.flatnonzero(sheet.words[row])]
    if not vocabulary.find_name(names, vocabulary.LABELS + vocabulary.REPLICATES):
        return False
    # A row of numbered classes above spectra in columns has such a heading too, but repeats.
    values = sheet.numbers[row][~np.isnan(sheet.numbers[row])]
    return len(np.unique(values)) > max(1, 0.8 * len(values))


def named_shifts(cells: list[str], width: int) -> np.ndarray:
    """The shift in each of these column names, or NaN. Only the commonest form of name counts."""
    matches = [_NAMED_SHIFT.fullmatch(cell) for cell in cells]
    forms = Counter((match["before"], match["after"]) for match in matches if match)
    usual = max(forms, key=forms.__getitem__, default=None)
    shifts = np.full(width, np.nan)
    for column, match in enumerate(matches):
        if match and (match["before"], match["after"]) == usual:
            shifts[column] = float(re.sub("[,_]", ".", match["digits"])) * (
                -1 if match["sign"] else 1
            )
    return shifts


def read_rows(sheet: Sheet, top: int, shifts: np.ndarray) -> list[Block]:
    """Read the table under row `top`, and any that follow under a header of their own."""
    used = np.flatnonzero(~np.isnan(sheet.numbers).all(axis=1) | sheet.words.any(axis=1))
    below = used[used > top]
    # Files joined end to end repeat the header, whether by its names or by its shifts.
    again = (sheet.numbers[below, : FEWEST_POINTS * 2] == shifts[: FEWEST_POINTS * 2]).sum(
        axis=1
    ) > 8
    if (named := np.flatnonzero(sheet.words[top] & np.isnan(shifts))).size:
        again = np.logical_and.reduce(
            [sheet.column(column, below) == sheet.row(top)[column] for column in named[:3]]
        )
        again[again] = [looks_like_axis(sheet.numbers[row]) for row in below[again]]
    tops = [top, *below[again]]
    blocks = []
    for start, end in zip(tops, [*tops[1:], len(sheet.widths)], strict=True):
        rows = below[(below > start) & (below < end)]
        blocks.append(
            _read_table(sheet, start, rows, shifts if start == top else sheet.numbers[start])
        )
    apply_notes(blocks, sheet.lines(used[used < top]), len(blocks[0].axis))
    return blocks


def _read_table(sheet: Sheet, top: int, rows: np.ndarray, shifts: np.ndarray) -> Block:
    header = sheet.row(top)
    while not header[-1]:
        header.pop()
    known = np.isfinite(sheet.numbers[_as_slice(rows)])
    full = rows[known.sum(axis=1, dtype=np.uint32) > len(header) / 2]
    # R, and some instruments, leave the cells above the row names out of the header.
    missing = int(sheet.widths[full].min() - sheet.widths[top]) if full.size else 0
    if missing > 0 and known[:, len(header) + missing - 1].any():
        header, shifts = [""] * missing + header, np.roll(shifts, missing)
    columns = np.flatnonzero(~np.isnan(shifts))
    strays = columns[stray_shifts(shifts[columns])]
    columns, shifts = np.setdiff1d(columns, strays), shifts.copy()
    shifts[strays] = np.nan
    check_size(len(rows), len(columns))
    if (
        beyond := known[:, len(header) :].any(axis=1)
        & (sheet.widths[rows] > sheet.widths[top] + max(missing, 0))
    ).any():
        raise DiffRamanError(
            f"line {rows[beyond.argmax()] + 1} has more cells than the header: "
            "a label or a number may hold the delimiter"
        )

    others = [column for column in range(sheet.numbers.shape[1]) if np.isnan(shifts[column])]
    heading = " ".join(header[column] for column in others[:1] if column < len(header))
    # A first column such as "Wavelength", with 532 in every row, says nothing of the axis.
    setting = (
        bool(others) and known[:, others[0]].all() and not is_count(sheet.numbers[rows, others[0]])
    )
    unit = vocabulary.axis_unit(header[columns[0]])
    unit = unit or (None if setting else _corner_unit(heading, shifts[columns]))
    block = Block(shifts[columns], np.empty(0), unit)
    if strays.size:
        names = some([header[column] for column in strays])
        block.notices.append(f"took columns named far off the axis as descriptions: {names}")
    filled, rows = (
        rows,
        _spectrum_rows(
            sheet, rows, known[:, _as_slice(columns)].any(axis=1), columns, others, block
        ),
    )
    if not rows.size:
        raise NoSpectraError("there is a row of shifts, but no spectra under it")
    if (short := sheet.widths[rows] <= columns[-1]).any():
        raise truncated(rows[short.argmax()])
    sheet.check_numbers(rows, columns)
    sheet.check_last_number(rows)
    block.spectra = sheet.numbers[_as_slice(rows)][:, _as_slice(columns)]
    if (empty := np.setdiff1d(np.arange(top + 1, rows[-1]), filled, assume_unique=True)).size:
        block.rows = np.arange(1, len(rows) + 1) + np.searchsorted(empty, rows)
        block.notices.append(f"passed over empty lines: {some((empty + 1).tolist())}")
    for column in others:
        name = header[column] if column < len(header) else ""
        if column not in strays and _lacks_its_shift(
            sheet, top, rows, column, name, columns, shifts
        ):
            sheet.check_numbers(np.array([top]), [column])
            block.notices.append(f"left out column {column + 1}, which has no shift above it")
            continue
        texts = sheet.column(column, rows)
        if not name or name.startswith("Unnamed: "):
            numbers = sheet.numbers[rows, column]
            if (texts == "").all() or is_count(numbers) or numbers.tolist() == [0]:
                continue  # nothing, or the index that pandas saves
            name = f"column {column + 1}"
        elif unit and name == heading:
            name = "name"
        block.columns[f"{name} {column + 1}" if name in block.columns else name] = texts
    return block


def _as_slice(indices: np.ndarray) -> np.ndarray | slice:
    """Indices without a gap as a slice, which spares a large table a copy."""
    gapless = indices.size and np.ptp(indices) == len(indices) - 1
    return slice(indices[0], indices[-1] + 1) if gapless else indices


def _lacks_its_shift(
    sheet: Sheet,
    top: int,
    rows: np.ndarray,
    column: int,
    name: str,
    columns: np.ndarray,
    shifts: np.ndarray,
) -> bool:
    """Whether a column holds intensities whose shift is missing or mistyped."""
    if np.isnan(sheet.numbers[rows, column]).any():
        return False
    before = column == columns[0] - 1
    if not sheet.words[top, column]:
        return bool(columns[0] < column or (before and (name or sheet.words[top, :column].any())))
    return bool(columns[0] < column < columns[-1] and re.search(r"\d", name)) or (
        before and precedes_axis(name, shifts[columns[:2]])
    )


def _corner_unit(heading: str, axis: np.ndarray) -> str | None:
    """The unit in the header's first cell, if that cell names the shifts and not its column."""
    unit = vocabulary.axis_unit(heading)
    if unit == "pixel" and not is_count(axis):
        return None
    return (
        unit
        if vocabulary.plain(heading).startswith(("raman", "wave", "shift", "pixel", "cm", "nm"))
        else None
    )


def _spectrum_rows(
    sheet: Sheet,
    rows: np.ndarray,
    measured: np.ndarray,
    columns: np.ndarray,
    others: list[int],
    block: Block,
) -> np.ndarray:
    """Leave out units, remarks and totals. A further axis row may replace the block's axis."""
    # An empty spectrum has all its cells and no words in them; it is reported later.
    keep = measured | (
        ~sheet.words[_as_slice(rows)][:, _as_slice(columns)].any(axis=1)
        & (sheet.widths[rows] > columns[-1])
    )
    if sheet.open_ended and rows.size and sheet.widths[rows[-1]] > 1:
        keep[-1] = True  # so that a line cut off after its label is found
    names = sheet.column(others[0], rows) if others else np.full(len(rows), "")
    ranks = [*vocabulary.AXES, None]
    for index, name in enumerate(names[:3]):
        unit, values = vocabulary.axis_unit(name), sheet.numbers[rows[index], columns]
        if unit and measured[index] and mostly_monotonic(values):
            keep[index] = False
            if ranks.index(unit) < ranks.index(block.unit):
                block.axis, block.unit = values, unit
    end = len(rows)
    while end > 2 and vocabulary.SUMMARY.fullmatch(vocabulary.plain(names[end - 1])):
        end -= 1
    if end < len(rows):
        above = rows[:end][keep[:end] & measured[:end]]
        last, spectra = (sheet.numbers[np.ix_(part, columns)] for part in (rows[end:], above))
        keep[end:] &= ~_are_summaries(last, names[end:], spectra, block.axis)
    if (passed := rows[~keep]).size:
        block.notices.append(
            f"passed over lines that hold no spectrum: {some((passed + 1).tolist())}"
        )
    return rows[keep]


def _are_summaries(
    rows: np.ndarray, names: np.ndarray, above: np.ndarray, axis: np.ndarray
) -> np.ndarray:
    """Which `rows` hold the statistic that they are named after. A strain may be named SD too."""
    if len(above) < 2:
        return np.zeros(len(rows), bool)
    statistics = {
        "total|sum": [above.sum(0), above.sum(0) + axis],  # AutoSum includes a numeric header
        "mean|average": [above.mean(0)],
        "median": [np.median(above, 0)],
        "st ?d|sd": [above.std(0), above.std(0, ddof=1)],
    }
    spectra = {row.tobytes() for row in above}

    def is_summary(row: np.ndarray, name: str) -> bool:
        kind = next(kind for kind in statistics if re.search(kind, vocabulary.plain(name)))
        rounding = 0.005 * np.nanmax(np.abs(row), initial=0)
        close = np.isclose(statistics[kind], row, rtol=0.02, atol=rounding)
        return bool(rounding and (close.mean(axis=1) > 0.9).any()) and row.tobytes() not in spectra

    return np.array(list(map(is_summary, rows, names)))
