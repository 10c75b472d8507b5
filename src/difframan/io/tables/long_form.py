"""Telling apart the spectra of a table that has a line per point."""

from collections.abc import Iterator

import numpy as np

from ...errors import DiffRamanError
from ..axes import FEWEST_POINTS, mostly_monotonic
from ..block import some
from ..vocabulary import LABELS, REPLICATES, find_name


def split_spectra(
    shifts: np.ndarray, texts: dict[str, np.ndarray]
) -> Iterator[tuple[np.ndarray, dict[str, str]]]:
    """The lines of each spectrum, and those `texts` that are the same in all its lines."""
    codes = {name: _codes(values) for name, values in texts.items()}
    keys = [code for code in codes.values() if code.max() * FEWEST_POINTS < len(shifts)]
    if mostly_monotonic(shifts):
        parts = np.split(np.arange(len(shifts)), _restarts(shifts, keys))
    else:
        parts = _interleaved(shifts, keys)
    steady = {
        name: [bool((code[part] == code[part[0]]).all()) for part in parts]
        for name, code in codes.items()
    }
    for name, holds in steady.items():
        if not all(holds) and find_name([name], LABELS + REPLICATES):
            values = some(
                [repr(text) for text in np.unique(texts[name][parts[holds.index(False)]]).tolist()]
            )
            raise DiffRamanError(f"the column {name!r} changes within one spectrum: {values}")
    for part in parts:
        yield part, {name: str(texts[name][part[0]]) for name in steady if all(steady[name])}


def _codes(values: np.ndarray) -> np.ndarray:
    """Number the distinct values in order of appearance."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True, axis=0)
    return np.argsort(np.argsort(first))[inverse.ravel()]


def _restarts(shifts: np.ndarray, keys: list[np.ndarray]) -> np.ndarray:
    steps = shifts[1:] - shifts[:-1]
    steps *= 1 if 2 * np.count_nonzero(steps > 0) > len(steps) else -1
    # The windows of a stitched spectrum overlap a little; a new spectrum goes most of the way back.
    starts = steps < -0.4 * (shifts.max() - shifts.min())
    # Two lines in the wrong order are not two spectra.
    places = np.flatnonzero(starts) + 1
    if places.size and np.diff(places, prepend=0).min() < FEWEST_POINTS:
        starts[:] = False
    for key in keys:
        changes = np.flatnonzero(np.diff(key))
        if changes.size and np.diff(changes, prepend=-1).min() >= FEWEST_POINTS:
            starts[changes] = True
    return np.flatnonzero(starts) + 1


def _interleaved(shifts: np.ndarray, keys: list[np.ndarray]) -> list[np.ndarray]:
    """Lines sorted by shift, or not at all, belong together by their other columns."""
    if not keys:
        return [np.arange(len(shifts))]
    spectrum = _codes(np.column_stack(keys))
    order = np.argsort(spectrum, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(spectrum[order])) + 1)
