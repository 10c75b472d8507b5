"""Finding the runs of numeric rows in a sheet, and the header above each."""

import re
from dataclasses import dataclass

import numpy as np

from ...errors import DiffRamanError
from .. import vocabulary
from ..block import NoAxisError, NoSpectraError
from .sheet import Sheet, truncated

HEADER_ROWS = 4
_FEWEST_ROWS = 8  # of a block beside a longer one; fewer are settings that happen to be numbers


@dataclass
class Region:
    """Rows of numbers, the header rows above them from the top down, and the text before that."""

    rows: np.ndarray
    header: list[list[str]]
    notes: str

    def names(self, column: int) -> list[str]:
        return [cells[column] for cells in self.header if cells[column]]


def find_regions(sheet: Sheet) -> list[Region]:
    known, words = ~np.isnan(sheet.numbers), sheet.words
    # Matrix products, because NumPy sums along a short axis slowly.
    ones = np.ones(known.shape[1], np.float32)
    counts = known @ ones
    paired = counts > 1
    if not paired.any():
        if counts.sum() < words.sum():
            raise NoSpectraError("there is no table of numbers in it")
        raise NoAxisError(
            "no line holds both a Raman shift and an intensity; "
            "for intensities alone, give the axis with --wavenumbers FILE"
        )
    weights = paired.astype(np.float32)
    numeric = (weights @ known) > (weights @ words)
    width = int(np.bincount(sheet.widths[paired]).argmax())
    used = np.flatnonzero(counts + words @ ones)
    measured = (known @ numeric.astype(np.float32) > 0)[used]
    body = measured & (words @ numeric.astype(np.float32) == 0)[used]
    # One line with a word in it, amid numbers, is a damaged line and not the start of a new block.
    whole = sheet.widths[used] >= width
    body[1:-1] |= (measured & whole)[1:-1] & body[:-2] & body[2:]
    if len(used) > 2 and body[-2] and measured[-1] and (whole[-1] or sheet.open_ended):
        body[-1] |= not (words[used[-1], 0] and numeric[0])  # unless it is a setting
    if words[used[-1]].any() and _is_total(sheet, used[-1], used[-2:][0]):
        body[-1] = False

    edges = np.flatnonzero(np.diff(body, prepend=False, append=False)).reshape(-1, 2)
    longest = int((edges[:, 1] - edges[:, 0]).max(initial=0))
    regions: list[Region] = []
    previous = 0
    for start, end in edges:
        if not paired[used[start:end]].any():
            continue  # settings, with a number each
        if (
            regions
            and not counts[used[previous:start]].any()
            and _axis_continues(sheet, regions[-1].rows, used[start:end])
        ):
            regions[-1].rows, previous = np.append(regions[-1].rows, used[start:end]), end
            continue
        if end - start < min(_FEWEST_ROWS, longest):
            if regions and start - previous < 3 and whole[start:end].all():
                raise DiffRamanError(f"line {used[start - 1] + 1} breaks into the table")
            continue
        while start < end - 1 and _above_the_data(sheet, used[start], used[start + 1]):
            start += 1
        regions.append(_region(sheet, used[previous:start], used[start:end], width))
        previous = end
    if not regions:
        raise NoSpectraError("there is no table of numbers in it")
    for region in regions:
        _check_adjacent_lines(sheet, region.rows, np.flatnonzero(numeric), width)
    # Some instruments put their settings below the numbers.
    regions[-1].notes += "\n" + sheet.lines(used[previous:][:500])
    last = regions[-1].rows
    if len(last) > 1 and sheet.widths[last[-1]] < sheet.widths[last[-2]]:
        raise truncated(last[-1])
    sheet.check_last_number(last)
    return regions


def _check_adjacent_lines(sheet: Sheet, rows: np.ndarray, numeric: np.ndarray, width: int) -> None:
    """Refuse lines of numbers in an unknown form, such as (12.5), next to the table."""
    for near, far in ((rows[0] - 1, rows[0] - 2), (rows[-1] + 1, rows[-1] + 2)):
        if 0 <= far < len(sheet.widths) and sheet.widths[near] == sheet.widths[far] == width:
            lines = sheet.row(near), sheet.row(far)
            cells = (line[column] for line in lines for column in numeric[numeric < width])
            if all(re.fullmatch(r"\W*\d[\W\d]*", cell) for cell in cells):
                sheet.check_numbers(np.array([near]), numeric)


def _axis_continues(sheet: Sheet, before: np.ndarray, after: np.ndarray) -> bool:
    """Whether an axis runs on evenly past a remark, in which case no new spectrum begins there."""
    steps = np.diff(sheet.numbers[np.append(before[-_FEWEST_ROWS:], after[:_FEWEST_ROWS])], axis=0)
    return bool((np.abs(steps - steps[0]) < 0.5 * np.abs(steps[0])).all(axis=0).any())


def _is_total(sheet: Sheet, row: int, before: int) -> bool:
    name = next(filter(None, sheet.row(row)), "")
    return bool(vocabulary.SUMMARY.fullmatch(vocabulary.plain(name))) and name not in sheet.row(
        before
    )


def _above_the_data(sheet: Sheet, row: int, following: int) -> bool:
    """Whether a first row of numbers is a lone count, or column numbers as pandas saves them."""
    values = [value for value in sheet.numbers[row].tolist() if value == value]
    if sheet.widths[row] < sheet.widths[following] and len(values) < 2:
        return True
    named = len(values) > 1 or np.isnan(sheet.numbers[row, 0])
    return bool(named and values == list(range(len(values))))


def _region(sheet: Sheet, above: np.ndarray, rows: np.ndarray, width: int) -> Region:
    width = max(width, int(sheet.widths[rows].max()))
    if width > sheet.widths[rows].min():
        _check_cell_counts(sheet, rows)
    header: list[list[str]] = []
    for row in above[::-1][:HEADER_ROWS]:
        cells = _header_cells(sheet, row, width)
        if cells is None or (header and row + len(header) != above[-1]):
            break
        header.insert(0, cells)
    return Region(rows, header, sheet.lines(above[-2000:]))


def _check_cell_counts(sheet: Sheet, rows: np.ndarray) -> None:
    usual = int(np.bincount(sheet.widths[rows]).argmax())
    beyond = ~np.isnan(sheet.numbers[rows, usual:]).all(axis=1)
    if 0 < beyond.sum() < _FEWEST_ROWS:
        raise DiffRamanError(
            f"line {rows[beyond.argmax()] + 1} has more cells than the others: "
            "a label or a number may hold the delimiter"
        )


def _header_cells(sheet: Sheet, row: int, width: int) -> list[str] | None:
    """The cells of a row, one per column of the table, or None if it is no header."""
    cells = sheet.row(row)
    filled = [cell for cell in cells if cell]
    if len(cells) > width and any(cells[width:]):
        cells = filled  # Renishaw doubles the tabs of its header
    if len(cells) == width - 1 and len(filled) > 1 and sheet.numbers.shape[1] >= width:
        after = sheet.numbers[row + 1 : row + 3]
        # R leaves the cell above the row numbers out; others end data rows with a delimiter.
        cells = [*cells, ""] if np.isnan(after[:, width - 1]).all() else ["", *cells]
    if len(cells) < width or any(cells[width:]) or cells[0].endswith(("=", ":")):
        return None
    numbers = np.count_nonzero(~np.isnan(sheet.numbers[row]))
    if numbers == 1 and len(filled) == 2 and sheet.words[row, 0] and not _names_axis(filled):
        return None  # a setting and its value
    if len(filled) == 1 and cells[0] and not _names_axis(filled):
        return None  # a title
    return cells[:width]


def _names_axis(cells: list[str]) -> bool:
    return vocabulary.axis_unit(cells[0]) in ("shift", "wavenumber") and len(cells[0]) < 25
