"""One reader for every table. The layout is found from the cells, not from the vendor."""

import numpy as np

from ...errors import DiffRamanError
from .. import vocabulary
from ..axes import FEWEST_POINTS, is_count, length_mismatch, looks_like_axis, mostly_monotonic
from ..block import Block, NoAxisError, NoSpectraError, counted
from ..options import ReadOptions
from .by_column import read_columns
from .by_row import find_axis_row, read_rows
from .checks import check_content
from .sheet import Sheet

_VAGUE_NAMES = ("", "x", "x axis", "unnamed 0")
_LONG = 100  # points from which a row or a column alone could well be the axis


def read_sheet(sheet: Sheet, options: ReadOptions) -> list[Block]:
    check_content(sheet)
    if np.isnan(sheet.numbers[-2:]).all() and np.isnan(sheet.numbers).all():
        raise NoSpectraError("there is no table of numbers in it")
    if options.wavenumbers is None:
        return _read_with_axis(sheet, options)
    rows, columns, descriptions = _intensity_cells(sheet, options)
    spectra = _as_spectra(sheet.numbers[rows][:, columns], options, by_row=bool(descriptions))
    # A table's own axis outranks the given one. It may be in the header, or lead the numbers.
    named = bool(descriptions and rows[0])
    if spectra is None or named or (len(spectra) > 1 and looks_like_axis(spectra[0])):
        try:
            return _read_with_axis(sheet, options)
        except NoAxisError:
            if spectra is None:
                raise _mismatch(len(rows), columns, len(options.wavenumbers)) from None
    sheet.check_last_number(rows)
    texts = {name: sheet.column(column, rows) for column, name in descriptions.items()}
    block = Block(options.wavenumbers, spectra, "shift", columns=texts)
    if len(spectra) == len(rows) <= np.ptp(rows):
        block.rows = rows - rows[0] + 1
    return [block]


def _read_with_axis(sheet: Sheet, options: ReadOptions) -> list[Block]:
    found = None if options.layout == "columns" else find_axis_row(sheet)
    if found and (options.layout == "rows" or not _axis_runs_down(sheet, *found)):
        return read_rows(sheet, *found)
    if options.layout == "rows":
        raise NoAxisError("no row holds the Raman shifts: give them with --wavenumbers FILE")
    return read_columns(sheet)


def _axis_runs_down(sheet: Sheet, row: int, across: np.ndarray) -> bool:
    """Whether a column is a better axis than `row`, whose numbers would then be names or times."""
    header = sheet.row(row)
    points = int(np.count_nonzero(~np.isnan(across)))
    beside = [
        *np.flatnonzero(np.isnan(across[: sheet.numbers.shape[1]])),
        np.isnan(across).argmin(),
    ]
    for column in beside[:20] + beside[-1:]:
        down = sheet.numbers[row + 1 :, column]
        down = down[~np.isnan(down)]
        if (
            is_count(down)
            or not mostly_monotonic(down)
            or len(np.unique(down)) < max(3, 0.9 * len(down))
        ):
            continue
        name = header[column] if column < len(header) else ""
        if vocabulary.axis_unit(name) or (
            is_count(across[~np.isnan(across)]) and len(down) >= FEWEST_POINTS
        ):
            return True
        named = np.isnan(across[column]) and vocabulary.plain(name) not in _VAGUE_NAMES
        if named and (points >= FEWEST_POINTS or len(down) < _LONG):
            continue  # a time or a concentration, which happens to be in order
        if _spans_bands(down) != _spans_bands(across[~np.isnan(across)]):
            return _spans_bands(down)
        if min(points, len(down)) < _LONG:
            return len(down) > points
        return _bands_run_down(sheet.numbers[row + 1 :, np.flatnonzero(~np.isnan(across))])
    return False


def _spans_bands(values: np.ndarray) -> bool:
    """Whether these could be the shifts of a spectrum. Times and positions tend to start at 0."""
    return bool(np.ptp(values) > 300 and np.abs(values).max() < 5000 and values[0] != 0)


def _bands_run_down(intensities: np.ndarray) -> bool:
    """Whether spectra are columns: their mean has bands, while a drift in time is smooth."""
    intensities = intensities[~np.isnan(intensities).all(axis=1), 1:]
    sizes = []
    for direction in (1, 0):
        profile = np.nan_to_num(intensities).mean(axis=direction)
        place = np.linspace(-1, 1, len(profile))
        sizes.append(np.std(profile - np.polyval(np.polyfit(place, profile, 5), place)))
    if max(sizes) < 2 * min(sizes):
        raise DiffRamanError(
            "both the first row and the first column could be the Raman shifts: say where "
            "the spectra are with --layout rows or --layout columns"
        )
    return bool(sizes[0] > sizes[1])


def _intensity_cells(
    sheet: Sheet, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    """The rows and columns of intensities in a table with no axis, and other columns' names."""
    known = ~np.isnan(sheet.numbers)
    rows = np.flatnonzero(known.any(axis=1))
    header = sheet.row(rows[0] - 1) if rows[0] else []
    first = sheet.numbers[rows[0]][known[rows[0]]].tolist()
    points = len(options.wavenumbers)
    if len(rows) > points and len(rows) % points == 1 and first == list(range(len(first))):
        rows = rows[1:]  # the names that pandas gives to columns
    worded = np.asarray(sheet.words[rows].any(axis=0))
    wanted = [*vocabulary.LABELS, *vocabulary.REPLICATES, *vocabulary.SUBJECTS]
    wanted += filter(None, (options.label_column, options.group_column))
    wanted_names = {vocabulary.plain(name) for name in wanted}
    descriptions = {}
    for column in range(len(worded)):
        name = header[column] if len(header) == len(worded) else ""
        name = name or f"column {column + 1}"
        if worded[column] or vocabulary.plain(name) in wanted_names:
            descriptions[column] = name
    return rows, np.setdiff1d(np.flatnonzero(known.any(axis=0)), [*descriptions]), descriptions


def _as_spectra(matrix: np.ndarray, options: ReadOptions, by_row: bool) -> np.ndarray | None:
    """The intensities with a row per spectrum, or None if they do not fit the given axis."""
    points = len(options.wavenumbers)
    if matrix.shape[1] == points and options.layout != "columns":
        return matrix
    if by_row or not matrix.size:
        return None
    if min(matrix.shape) == 1 and not matrix.size % points:
        return matrix.reshape(-1, points)  # WITec writes the spectra of a map one after another
    return matrix.T if len(matrix) == points else None


def _mismatch(rows: int, columns: np.ndarray, points: int) -> DiffRamanError:
    error = length_mismatch(
        f"{len(columns)} numbers in each of {counted(rows, 'line')}", [len(columns)], points
    )
    if len(columns) != points + 1:
        return error
    return DiffRamanError(f'{error}, which --label-column "column {columns[-1] + 1}" reads')
