"""Tables whose axis runs down a column: one spectrum, a column per spectrum, or long form."""

import re

import numpy as np

from ...errors import DiffRamanError
from ...spectra import check_size
from .. import vocabulary
from ..axes import (
    FEWEST_POINTS,
    check_not_peak_list,
    is_count,
    is_even,
    looks_like_axis,
    mostly_monotonic,
    precedes_axis,
    same_axis_in_nm,
    stray_shifts,
)
from ..block import Block, NoAxisError, check_text_size, counted, some
from ..vocabulary import plain
from .long_form import split_spectra
from .preamble import apply_notes
from .regions import Region, find_regions
from .sheet import Sheet


def read_columns(sheet: Sheet) -> list[Block]:
    regions = find_regions(sheet)
    blocks: list[Block] = []
    for index, region in enumerate(regions):
        if (
            not region.header
            and index
            and sheet.widths[region.rows[0]] == sheet.widths[regions[0].rows[0]]
        ):
            region.header = regions[0].header
        found = _Table(sheet, region).blocks()
        if region.notes.strip():
            apply_notes(found, region.notes, len(found[0].axis))
        for block in found:
            if blocks:  # a file may name its unit and laser once, at the top
                block.unit, block.laser = (
                    block.unit or blocks[0].unit,
                    block.laser or blocks[0].laser,
                )
            if len(regions) > 1 and "name" not in block.columns:
                block.describe("name", _title(region.notes) or f"block {index + 1}")
        blocks += found
    if len(regions) > 1:
        blocks[0].notices.append(f"read {len(regions)} blocks of numbers as separate spectra")
    return blocks


def _title(notes: str) -> str:
    found = re.search(r"^\W*(?:title|names?|sample)\s*[=:]\s*(.+)", notes, re.I | re.M)
    lines = notes.strip().splitlines()
    return found[1].strip() if found else lines[0] if len(lines) == 1 else ""


class _Table:
    """One region, whose columns are sorted into axes, intensities and descriptions."""

    def __init__(self, sheet: Sheet, region: Region) -> None:
        self.sheet, self.region, self.rows = sheet, region, region.rows
        self.values = np.ascontiguousarray(sheet.numbers.take(self.rows, axis=0).T)
        width = len(region.header[0]) if region.header else len(self.values)
        self.names = [
            region.names(column) if column < width else [] for column in range(len(self.values))
        ]
        known = np.count_nonzero(~np.isnan(self.values), axis=1)
        words = np.count_nonzero(
            np.ascontiguousarray(sheet.words.take(self.rows, axis=0).T), axis=1
        )
        self.numeric: list[int] = np.flatnonzero(known > words).tolist()
        self.textual: list[int] = np.flatnonzero((known <= words) & (words > 0)).tolist()
        self.units = {column: self._unit(column) for column in self.numeric}
        self.empty: list[int] = [
            column
            for column in np.flatnonzero(known + words == 0).tolist()
            if self.names[column] and not self._is(column, vocabulary.AUXILIARY)
        ]
        self.notices = [f"the column {self.name(column)!r} is empty" for column in self.empty]

    def name(self, column: int) -> str:
        return self.names[column][0].lstrip("# ") if self.names[column] else f"column {column + 1}"

    def _is(self, column: int, kind: re.Pattern[str]) -> bool:
        return any(kind.fullmatch(plain(name)) for name in self.names[column])

    def _mentions(self, column: int, kind: re.Pattern[str]) -> bool:
        return any(kind.search(plain(name)) for name in self.names[column])

    def _unit(self, column: int) -> str | None:
        units = [vocabulary.axis_unit(name) for name in self.names[column]]
        return "nm" if "nm" in units else next((u for u in vocabulary.AXES if u in units), None)

    def blocks(self) -> list[Block]:
        axes, other_axes = self._axes()
        rest = sorted(set(self.numeric) - {*axes, *other_axes})
        if len(axes) == 1:
            shares = [rest]
        else:  # x, y, x, y: each axis owns the columns up to the next
            shares = [share.tolist() for share in np.split(rest, np.searchsorted(rest, axes))[1:]]
        blocks = [b for pair in zip(axes, shares, strict=True) for b in self._read(*pair)]
        blocks[0].notices += self.notices
        return blocks

    def _axes(self) -> tuple[list[int], list[int]]:
        """The columns to use as axes, and those that are axes in another unit or row numbers."""
        named = [column for column in self.numeric if self.units[column]]
        if (
            len(self.numeric) == 2
            and self.numeric[1] not in named
            and mostly_monotonic(self.values[self.numeric[0]])
        ):
            return self.numeric[:1], []  # the usual two-column file
        likely = [column for column in self.numeric if looks_like_axis(self.values[column])]
        counts = [
            c for c in likely if is_count(self.values[c]) and self.units[c] in (None, "pixel")
        ]
        calibrated = [column for column in likely if column not in counts]
        ranks = list(vocabulary.AXES)
        best = min(
            (ranks.index(str(self.units[c])) for c in calibrated if c in named), default=None
        )
        if best is None or ranks[best] == "pixel":
            # A column that is named as an axis may be too uneven to be recognised by its values.
            uneven = [c for c in named if c not in likely and self.units[c] in ranks[:2]]
            calibrated = uneven[:1] if uneven and calibrated[:1] != self.numeric[:1] else calibrated
        if not calibrated + counts or len(self.rows) < FEWEST_POINTS <= len(self.numeric):
            if len(self.numeric) < FEWEST_POINTS:
                check_not_peak_list(self.values[self.numeric[0]])
            raise NoAxisError(
                "no row or column holds an axis of Raman shifts: give it with --wavenumbers FILE"
            )
        if best is not None and ranks[best] != "pixel":
            axes = [column for column in calibrated if self.units[column] == ranks[best]]
            if len(axes) > 1 and axes[1] == axes[0] + 1:
                axes = axes[:1]
            return axes, [c for c in likely if c not in axes and (c in named or c in counts)]
        return self._unnamed_axes(calibrated or counts[-1:], counts)

    def _unnamed_axes(
        self, candidates: list[int], counts: list[int]
    ) -> tuple[list[int], list[int]]:
        def ends(column: int) -> np.ndarray:
            return np.array([np.nanmin(self.values[column]), np.nanmax(self.values[column])])

        def even(column: int) -> bool:
            return is_even(self.values[column][~np.isnan(self.values[column])])

        # The stage positions of a map are evenly spaced too, but are constant within a spectrum.
        candidates = [c for c in candidates if mostly_monotonic(self.values[c])] or candidates
        first = next(filter(even, candidates), candidates[0])
        for wavelength, shift in ((first, first + 1), (first + 1, first)):
            if first + 1 in candidates and same_axis_in_nm(*self.values[[wavelength, shift]]):
                return [shift], [wavelength, *counts]
        near = np.ptp(ends(first)) / 2
        similar = [c for c in candidates if c > first + 1 and c + 1 in self.numeric and even(c)]
        axes = [first, *(c for c in similar if np.abs(ends(c) - ends(first)).max() < near)]
        return axes, [column for column in counts if column < first]

    def _read(self, axis: int, columns: list[int]) -> list[Block]:
        if not columns:
            raise DiffRamanError(f"{self.name(axis)} holds an axis, but no intensities follow it")
        self._check_line_above(axis, columns)
        self.sheet.check_numbers(self.rows, [axis])
        shifts = self.values[axis]
        placed = np.flatnonzero(~np.isnan(shifts))
        if (
            len(placed) < len(shifts)
            and not np.isnan(np.delete(self.values[columns[0]], placed)).all()
        ):
            self.notices.append(
                f"left out {counted(len(shifts) - len(placed), 'line')} without a shift"
            )
        if (strays := stray_shifts(shifts[placed])).any():
            lines = some((self.rows[placed[strays]] + 1).tolist())
            self.notices.append(f"left out lines whose number is far off the axis: {lines}")
            placed = placed[~strays]
        measured, described = self._intensities(columns, placed)
        absorption = all(self._mentions(column, vocabulary.ABSORPTION) for column in measured)
        # An empty column between spectra keeps its number, as an empty row does.
        rows = None
        if empty := [column for column in self.empty if axis < column < measured[-1]]:
            rows = np.searchsorted(sorted(measured + empty), measured) + 1
        self.sheet.check_numbers(self.rows, measured)
        texts = {
            self.name(c): self.sheet.column(c, self.rows[placed])
            for c in sorted(described + self.textual)
        }
        headings = self._headings(axis, measured)
        intensities = self.values[measured]
        blocks = []
        for part, description in split_spectra(shifts[placed], texts):
            points = placed[part]
            check_size(len(measured), len(points))
            check_not_peak_list(shifts[points])
            block = Block(
                shifts[points],
                intensities.take(points, axis=1),
                self.units[axis],
                columns=dict(headings),
                rows=rows if len(measured) > 1 else None,
            )
            if absorption:
                block.absorption = f"the intensities are headed {self.name(measured[0])!r}"
            for name, value in description.items():
                block.describe(name, value)
            blocks.append(block)
        return blocks

    def _check_line_above(self, axis: int, columns: list[int]) -> None:
        """Refuse a first line of data with a typing error, which would pass for a header."""
        above = self.rows[:1] - 1
        whole = above[0] >= 0 and self.sheet.widths[above[0]] > max(axis, columns[-1])
        if whole and precedes_axis(self.sheet.column(axis, above)[0], self.values[axis][:2]):
            self.sheet.check_numbers(above, [axis, *columns])

    def _intensities(self, columns: list[int], placed: np.ndarray) -> tuple[list[int], list[int]]:
        """The columns that are spectra, and those that describe them, such as a concentration."""
        measured, described = columns, []
        if len(columns) > 1:
            described = [column for column in columns if self._describes(column, placed)]
            measured = [column for column in columns if column not in described] or [
                described.pop()
            ]
            steady = [
                c for c in described if np.nanmin(self.values[c]) == np.nanmax(self.values[c])
            ]
            if any(self._is(column, vocabulary.PROCESSED) for column in measured):
                # In an instrument's export, a dark or reference column may be all zero.
                described = [column for column in described if column not in steady]
            elif steady:
                names = some([self.name(column) for column in steady])
                self.notices.append(f"took columns that never change as no spectra: {names}")
            measured = self._most_processed(measured)
        return measured, described

    def _describes(self, column: int, placed: np.ndarray) -> bool:
        if self._mentions(column, vocabulary.INTENSITY) or self._is(column, vocabulary.PROCESSED):
            return False
        if vocabulary.find_name(self.names[column], _IDENTIFIERS):
            return True
        values = self.values[column][placed]
        # One value throughout or, in long form, one value for each spectrum.
        distinct, repeats = np.unique(values, return_counts=True)
        if len(distinct) == 1:
            return not self._is(column, vocabulary.AUXILIARY)
        return bool(repeats.min() >= FEWEST_POINTS)

    def _most_processed(self, columns: list[int]) -> list[int]:
        """Of dark, raw and processed columns, take the most processed. Leave out means."""
        chosen = [column for column in columns if self._is(column, vocabulary.PROCESSED)]
        if not chosen and any(self._is(column, vocabulary.AUXILIARY) for column in columns):
            chosen = [column for column in columns if self._is(column, vocabulary.RAW)]
        singles = [column for column in columns if not self._is(column, vocabulary.SUMMARY)]
        chosen = chosen or singles or columns[:1]
        if passed := [self.name(column) for column in columns if column not in chosen]:
            kept = some([self.name(column) for column in chosen], 3)
            self.notices.append(f"read the columns {kept}, and passed over {some(passed)}")
        return chosen

    def _headings(self, axis: int, measured: list[int]) -> dict[str, np.ndarray]:
        """The name, class and so on that the header rows give to each measured column."""
        headings: dict[str, np.ndarray] = {}
        # The row that names the axis names the spectra; others give units, classes or groups.
        for cells in sorted(
            self.region.header, key=lambda cells: not vocabulary.axis_unit(cells[axis])
        ):
            texts = [cells[column] if column < len(cells) else "" for column in measured]
            check_text_size(max(map(len, texts)), len(texts))
            role = vocabulary.find_name([cells[axis]], vocabulary.LABELS + _REPLICATES)
            generic = all(_GENERIC.search(plain(text)) for text in texts) and len(set(texts)) == 1
            if role:
                headings[role] = np.array(texts)
            elif not generic and (len(set(texts)) > 1 or not headings):
                title = cells[axis] if "name" in headings else "name"
                if not title or title in headings or vocabulary.axis_unit(title):
                    title = f"heading {len(headings) + 1}"
                headings[title] = np.array(texts)
        return headings


_REPLICATES = vocabulary.REPLICATES + vocabulary.SUBJECTS
_IDENTIFIERS = (*vocabulary.LABELS[:4], *vocabulary.REPLICATES, "id", "sample id", "spectrum id")
_GENERIC = re.compile(
    rf"{vocabulary.INTENSITY.pattern}|^({vocabulary.PROCESSED.pattern}|y|i|int|\d|)$"
)
