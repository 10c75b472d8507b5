"""One reader for every table. The layout is found from the cells, not from the vendor."""

import numpy as np

from ...errors import DiffRamanError
from .. import vocabulary
from ..axes import FEWEST_POINTS, in_runs, is_count, looks_like_axis
from ..block import Block, NoSpectraError
from ..options import ReadOptions
from .by_column import read_columns
from .by_row import find_axis_row, read_rows
from .sheet import Sheet

_VAGUE_NAMES = ("", "x", "x axis", "unnamed 0")
_LONG = 100  # points from which a row or a column alone could well be the axis


def read_sheet(sheet: Sheet, options: ReadOptions) -> list[Block]:
    if np.isnan(sheet.numbers[-2:]).all() and np.isnan(sheet.numbers).all():
        raise NoSpectraError("there is no table of numbers in it")
    if options.wavenumbers is not None and (block := _bare_intensities(sheet, options)):
        return [block]
    found = None if options.layout == "columns" else find_axis_row(sheet)
    if found and (options.layout == "rows" or not _axis_runs_down(sheet, *found)):
        return read_rows(sheet, *found)
    if options.layout == "rows":
        raise DiffRamanError("no row holds the Raman shifts: give them with --wavenumbers FILE")
    return read_columns(sheet)


def _axis_runs_down(sheet: Sheet, row: int, across: np.ndarray) -> bool:
    """A row could be the axis. Is a column the better one, and the row only names or chance?"""
    header = sheet.row(row)
    points = int(np.count_nonzero(~np.isnan(across)))
    beside = [
        *np.flatnonzero(np.isnan(across[: sheet.numbers.shape[1]])),
        np.isnan(across).argmin(),
    ]
    for column in beside[:20] + beside[-1:]:
        down = sheet.numbers[row + 1 :, column]
        down = down[~np.isnan(down)]
        if is_count(down) or not in_runs(down) or len(np.unique(down)) < max(3, 0.9 * len(down)):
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
    """Bands leave the mean spectrum far from any smooth curve; a drift in time does not."""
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


def _bare_intensities(sheet: Sheet, options: ReadOptions) -> Block | None:
    """A table of nothing but intensities, whose axis the user has given."""
    known = ~np.isnan(sheet.numbers)
    rows = np.flatnonzero(known.any(axis=1))
    worded = sheet.words[rows].any(axis=0)
    columns = known.any(axis=0) & ~worded
    matrix, points = sheet.numbers[rows][:, columns], len(options.wavenumbers)
    down = matrix.shape[1] != points or options.layout == "columns"
    spectra = matrix.T if down else matrix
    if spectra.shape[1] != points or not len(spectra) or (down and worded.any()):
        return None
    if len(spectra) > 1 and looks_like_axis(spectra[0]):
        return None
    if worded.any() and rows[0] and sheet.words[rows[0] - 1].any():
        return None  # its header may name the columns
    texts = {f"column {c + 1}": sheet.column(c, rows) for c in np.flatnonzero(worded).tolist()}
    return Block(options.wavenumbers, spectra, "shift", columns=texts)
