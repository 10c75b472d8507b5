"""Spectra that can be read, but that a user should know about."""

from dataclasses import replace

import numpy as np

from ..spectra import SpectraSet
from .block import counted, some

_FULL_SCALE = 2**16 - 1


def find_faults(spectra: np.ndarray) -> dict[str, np.ndarray]:
    """For "flat", "saturated" and "duplicate", the rows of that kind."""
    top = spectra.max(axis=1)
    flat = top == spectra.min(axis=1)
    saturated = top == _FULL_SCALE
    batch = max(1, 2**20 // spectra.shape[1])
    for start in range(0, len(spectra), batch):
        rows = slice(start, start + batch)
        level = spectra[rows] == top[rows, None]
        saturated[rows] |= (level[:, :-2] & level[:, 1:-1] & level[:, 2:]).any(axis=1)
    duplicate = _originals(spectra) != np.arange(len(spectra))
    return {"flat": flat, "saturated": saturated & ~flat, "duplicate": duplicate & ~flat}


def _originals(spectra: np.ndarray) -> np.ndarray:
    """For each row, the first row that equals it."""
    originals = np.arange(len(spectra))
    # Only rows that agree in a few of their points are compared in full.
    sample = spectra[:, :: max(1, spectra.shape[1] // 8)].astype(np.float64) / 16
    _, inverse, counts = np.unique(sample.sum(axis=1), return_inverse=True, return_counts=True)
    first: dict[bytes, int] = {}
    for row in np.flatnonzero(counts[inverse] > 1).tolist():
        originals[row] = first.setdefault(spectra[row].tobytes(), row)
    return originals


def review(data: SpectraSet, origins: np.ndarray, drop: tuple[str, ...]) -> SpectraSet:
    """Add a notice for each kind of fault, and leave out the kinds in `drop`."""

    def place(row: int) -> str:
        own = origins == origins[row]
        if own.all() and len(own) > 1:
            return f"#{row + 1}"
        return f"{origins[row]}" + (f" #{own[: row + 1].sum()}" if own.sum() > 1 else "")

    notices, keep = [], np.ones(len(data), bool)
    for kind, mask in find_faults(data.spectra).items():
        if not (rows := np.flatnonzero(mask)).size:
            continue
        places = [place(row) for row in rows[:5]]
        finding = "empty, with one intensity throughout"
        if kind == "saturated":
            spectrum = data.spectra[rows[0]]
            finding = f"saturated, the first at {data.wavenumbers[spectrum.argmax()]:.0f} cm-1"
        elif kind == "duplicate":
            originals = _originals(data.spectra)[rows]
            places = [
                f"{copy} = {place(row)}" for copy, row in zip(places, originals, strict=False)
            ]
            finding = "duplicated exactly"
            if data.labels is not None and (data.labels[rows] != data.labels[originals]).any():
                finding += ", some under another label"
        outcome = "left out" if kind in drop else f"kept; --drop {kind} leaves such spectra out"
        listed = some(places + [""] * (len(rows) - len(places)))
        source = f"{origins[0]}: " if places[0].startswith("#") else ""
        notices.append(f"{source}{counted(len(rows))} {finding}: {listed} ({outcome})")
        keep &= ~mask if kind in drop else True
    data = data if keep.all() else data[keep]
    return replace(data, notices=(*data.notices, *notices)) if notices else data
