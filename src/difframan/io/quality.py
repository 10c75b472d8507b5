"""Spectra that can be read, but that a user should know about."""

import numpy as np

from ..spectra import as_text
from .block import counted, some
from .options import ReadOptions
from .spectra_set import SpectraSet

FULL_SCALE = 2**16 - 1
_LASER_LINE = 100  # cm⁻¹; a detector that is full this near the laser spoils no Raman band


def find_faults(
    data: SpectraSet, saturation_range: tuple[float, float] | None = None
) -> dict[str, np.ndarray]:
    """For "flat", "saturated" and "duplicate", a mask of the spectra of that kind."""
    flat = data.spectra[:, 0] == data.spectra[:, -1]  # few rows need a closer look
    flat[flat] = np.ptp(data.spectra[flat], axis=1) == 0
    saturated = _saturated(data, _checked_points(data.wavenumbers, saturation_range))
    duplicate = _originals(data.spectra) != np.arange(len(data))
    return {"flat": flat, "saturated": saturated & ~flat, "duplicate": duplicate & ~flat}


def _checked_points(axis: np.ndarray, saturation_range: tuple[float, float] | None) -> np.ndarray:
    low, high = sorted(saturation_range or (-np.inf, np.inf))
    return (axis >= low) & (axis <= high) & (np.abs(axis) > _LASER_LINE)


def _saturated(data: SpectraSet, checked: np.ndarray) -> np.ndarray:
    """Whether the `checked` points reach full scale, or have three neighbours at their maximum."""
    saturated = np.zeros(len(data), bool)
    batch = max(1, 2**20 // len(checked))
    for start in range(0, len(data) * checked.any(), batch):
        rows = data.spectra[start : start + batch]
        rows = rows if checked.all() else rows.compress(checked, axis=1)
        top = rows.max(axis=1)
        level = rows == top[:, None]
        plateau = (level[:, :-2] & level[:, 1:-1] & level[:, 2:]).any(axis=1)
        saturated[start : start + batch] = plateau | (top == FULL_SCALE)
    # The instrument's flag does not say where, so it may be about a part that is not checked.
    if "saturated" in data.columns and checked.all():
        saturated |= as_text(data.columns["saturated"]) == "True"
    return saturated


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


def review(
    data: SpectraSet, origins: np.ndarray, options: ReadOptions
) -> tuple[np.ndarray, list[str]]:
    """A mask of the spectra that `options.drop` keeps, and a notice for each kind of fault."""

    def place(row: int) -> str:
        own = origins == origins[row]
        if own.all() and len(own) > 1:
            return f"#{row + 1}"
        return f"{origins[row]}" + (f" #{own[: row + 1].sum()}" if own.sum() > 1 else "")

    notices, keep = [], np.ones(len(data), bool)
    for kind, mask in find_faults(data, options.saturation_range).items():
        if not (rows := np.flatnonzero(mask)).size:
            continue
        places = [place(row) for row in rows[:5]]
        finding = "empty, with one intensity throughout"
        if kind == "saturated":
            checked = _checked_points(data.wavenumbers, options.saturation_range)
            peak = data.wavenumbers[checked][data.spectra[rows[0], checked].argmax()]
            finding = f"saturated, the first at {peak:.0f} cm-1"
        elif kind == "duplicate":
            originals = _originals(data.spectra)[rows]
            places = [
                f"{copy} = {place(row)}" for copy, row in zip(places, originals, strict=False)
            ]
            finding = "duplicated exactly"
            if data.labels is not None and (data.labels[rows] != data.labels[originals]).any():
                finding += ", some under another label"
        outcome = (
            "left out" if kind in options.drop else f"kept; --drop {kind} leaves such spectra out"
        )
        listed = some(places + [""] * (len(rows) - len(places)))
        source = f"{origins[0]}: " if places[0].startswith("#") else ""
        notices.append(f"{source}{counted(len(rows))} {finding}: {listed} ({outcome})")
        keep &= ~mask if kind in options.drop else True
    return keep, notices
