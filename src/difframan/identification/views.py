"""Views of a spectrum: some of its regions, band-pass filtered and brought to one size.

Saved classifiers hold their views as numbers, so the lists here may change between releases, but
what `features` computes from a view may not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

MIN_POINTS = 32  # fewer are taken as band intensities, which have no shape to filter
# In cm⁻¹: the substrate's bands, the fingerprint, the silent region, C–H and O–H stretching.
BORDERS = (150, 400, 1800, 2750, 3200, np.inf)
REGIONS = {
    "fingerprint": (1,),
    "fingerprint and C-H": (1, 3),
    "wide": (1, 2, 3),
    "whole": (0, 1, 2, 3, 4),
}
# The widths (σ, in cm⁻¹) below which detail counts as noise, and above which as background.
SCALES = ((2, 100), (4, 45), (8, 60), (12, 120))
_LEAST_SPAN, _MOST_FEATURES = 50, 700  # of one segment


@dataclass(frozen=True)
class View:
    """`segments` are ranges of columns. A view with no `fine` width passes them unchanged."""

    region: str
    segments: tuple[tuple[int, int], ...]
    fine: float
    coarse: float

    @classmethod
    def plain(cls, points: int) -> "View":
        return cls("whole", ((0, points),), 0, 0)

    @property
    def scale(self) -> str:
        return f"{self.fine:.3g}-{self.coarse:.3g} cm-1" if self.fine else "unfiltered"


def is_raman(axis: np.ndarray) -> bool:
    """Whether an ascending axis can be read as Raman shifts, most of them clear of the laser."""
    if axis[0] in (0, 1) and (np.diff(axis) == 1).all():
        return False  # the numbers of pixels
    usable = sum(stop - start for start, stop in _segments(axis).values())
    return usable >= max(MIN_POINTS, len(axis) / 2)


def used_part(axis: np.ndarray) -> np.ndarray:
    """The axis without the laser line."""
    return axis[axis >= BORDERS[0]] if is_raman(axis) else axis


def typical_axis(points: int) -> np.ndarray:
    """Shifts that stand in for unknown ones, so that the filters have sensible widths."""
    return BORDERS[0] + np.linspace(0, np.clip(3 * points, 1600, 3000), points)


def choose_views(shifts: np.ndarray) -> list[View]:
    """Every region at every scale, less those that are the same on this axis."""
    if len(shifts) < MIN_POINTS:
        return [View.plain(len(shifts))]
    segments, step = _segments(shifts), float(np.median(np.diff(shifts)))
    regions: dict[tuple[tuple[int, int], ...], str] = {}
    for name, wanted in REGIONS.items():
        if present := tuple(segments[index] for index in wanted if index in segments):
            regions.setdefault(present, name)
    scales = {(max(fine, step / 2), max(coarse, 6 * step)): None for fine, coarse in SCALES}
    return [View(name, parts, *scale) for scale in scales for parts, name in regions.items()]


def features(
    views: Sequence[View], shifts: np.ndarray, spectra: np.ndarray
) -> Iterator[np.ndarray]:
    """Each view of `spectra`. Rows never mix, and a spectrum's gain and offset do not matter."""
    scale = None
    filtered: dict[tuple[int, int], np.ndarray] = {}
    for view in views:
        if not view.fine:
            yield spectra.astype(float)
            continue
        if scale != (view.fine, view.coarse):
            scale, filtered = (view.fine, view.coarse), {}
        for start, stop in set(view.segments) - set(filtered):
            matrix = _band_pass(shifts[start:stop].tobytes(), view.fine, view.coarse)
            filtered[start, stop] = spectra[:, start:stop] @ matrix
        bands = _unit(np.hstack([filtered[segment] for segment in view.segments]))
        # arcsinh keeps one strong band from drowning the rest.
        yield _unit(np.arcsinh(bands, out=bands))


def noise_level(view: View, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """The logarithm of each spectrum's noise over the size of its bands, shape (n,)."""
    if not view.fine:
        return np.zeros(len(spectra))
    start, stop = max(view.segments, key=lambda segment: segment[1] - segment[0])
    bands = spectra[:, start:stop] @ _band_pass(
        shifts[start:stop].tobytes(), view.fine, view.coarse
    )
    # Resampling smooths the noise between neighbours, but hardly that between threes of points.
    width = 3 if stop - start >= MIN_POINTS else 1
    threes = spectra[:, start : stop - (stop - start) % width].reshape(len(spectra), -1, width)
    noise = np.median(np.abs(np.diff(threes.mean(2, dtype=float), 2)), axis=1)
    return np.log((noise / np.sqrt((bands**2).mean(1)).clip(1e-300)).clip(1e-3))


def onto_columns(view: View, shifts: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Spread an amount per feature over the columns that it came from. The sum is kept."""
    if not view.fine:
        return amounts
    result, done = np.zeros(len(shifts)), 0
    for start, stop in view.segments:
        shares = _gaussians(shifts[start:stop], view.fine, view.fine)
        result[start:stop] = shares @ amounts[done : done + shares.shape[1]]
        done += shares.shape[1]
    return result


def _segments(axis: np.ndarray) -> dict[int, tuple[int, int]]:
    # A border close to an end of the axis would only cut off a stub, so it moves to that end.
    borders = np.array(BORDERS)
    borders[borders > axis[-1] - _LEAST_SPAN] = np.inf
    borders[borders < axis[0] + _LEAST_SPAN] = -np.inf
    edges = pairwise(np.searchsorted(axis, borders).tolist())
    return {
        index: (start, stop)
        for index, (start, stop) in enumerate(edges)
        if stop - start >= 4 and axis[stop - 1] - axis[start] >= _LEAST_SPAN
    }


def _gaussians(shifts: np.ndarray, spacing: float, width: float) -> np.ndarray:
    """A column of weights that sum to one around every few points."""
    stride = max(
        int(spacing / np.median(np.diff(shifts)) + 0.25), -(-len(shifts) // _MOST_FEATURES)
    )
    weights = np.exp(-0.5 * ((shifts[:, None] - shifts[::stride]) / width).clip(-8, 8) ** 2)
    return weights / weights.sum(0)


@lru_cache(maxsize=24)
def _band_pass(packed_shifts: bytes, fine: float, coarse: float) -> np.ndarray:
    """A polynomial trend removed and a difference of Gaussians taken, as one matrix."""
    shifts = np.frombuffer(packed_shifts)
    matrix = _gaussians(shifts, fine, fine) - _gaussians(shifts, fine, coarse)
    # Without this, a steep background leaks in at the ends, and differs from day to day.
    degree = int(np.clip(round(np.ptp(shifts) / 280), 1, min(5, len(shifts) // 4)))
    across = 2 * (shifts - shifts[0]) / np.ptp(shifts) - 1
    trends = np.linalg.qr(np.polynomial.legendre.legvander(across, degree)).Q
    return matrix - trends @ (trends.T @ matrix)


def _unit(rows: np.ndarray) -> np.ndarray:
    size = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])
    rows /= np.where(size > 0, size, 1)[:, None]
    return rows
