"""Views of a spectrum: some of its regions, band-pass filtered and brought to one size.

Saved classifiers hold their views as numbers, so the lists here may change between releases, but
what `features` computes from a view may not.
"""

from collections.abc import Collection, Iterator, Sequence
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
_SPACING = 2  # of the features, in fine widths; closer ones add cost and no accuracy
_BATCH = 1024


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


@dataclass(frozen=True)
class Sight:
    """What some views see of some spectra. `sight[rows]` selects spectra.

    Attributes:
        features: For each view, shape (n, m).
        noise: The logarithm of each spectrum's noise over the size of its bands, shape (n,).
    """

    features: list[np.ndarray]
    noise: np.ndarray

    @classmethod
    def of(cls, views: Sequence[View], shifts: np.ndarray, spectra: np.ndarray) -> "Sight":
        if len(spectra) <= _BATCH:
            noise = _noise_level(views[coarse_views(views)[0]], shifts, spectra)
            return cls(list(features(views, shifts, spectra)), noise)
        # Room for all of them, filled a batch at a time.
        sight = cls.of(views, shifts, spectra[:1])[np.zeros(len(spectra), int)]
        for start in range(0, len(spectra), _BATCH):
            rows = slice(start, start + _BATCH)
            part = cls.of(views, shifts, spectra[rows])
            sight.noise[rows] = part.noise
            for whole, found in zip(sight.features, part.features, strict=True):
                whole[rows] = found
        return sight

    def __getitem__(self, rows: np.ndarray) -> "Sight":
        return Sight([own[rows] for own in self.features], self.noise[rows])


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


def choose_views(shifts: np.ndarray, names: Collection[str] = REGIONS) -> list[View]:
    """The named regions at every scale, less those that are absent or the same on this axis."""
    if len(shifts) < MIN_POINTS:
        return [View.plain(len(shifts))]
    segments, step = _segments(shifts), float(np.median(np.diff(shifts)))
    regions: dict[tuple[tuple[int, int], ...], str] = {}
    for name in names:
        if present := tuple(segments[index] for index in REGIONS[name] if index in segments):
            regions.setdefault(present, name)
    scales = {(max(fine, step / 2), max(coarse, 6 * step)): None for fine, coarse in SCALES}
    return [View(name, parts, *scale) for scale in scales for parts, name in regions.items()]


def coarse_views(views: Sequence[View]) -> list[int]:
    """Which views are in the coarser half. Noise hides a stranger in the others."""
    middle = np.median([view.fine for view in views])
    return [index for index, view in enumerate(views) if view.fine >= middle]


def features(
    views: Sequence[View], shifts: np.ndarray, spectra: np.ndarray
) -> Iterator[np.ndarray]:
    """Each view of `spectra`. Rows never mix, and a spectrum's gain and offset do not matter."""
    shapes, filtered = _shapes(spectra), {}
    for view in views:
        if not view.fine:
            yield spectra.astype(float)
            continue
        parts = [(*segment, view.fine, view.coarse) for segment in view.segments]
        for part in parts:
            if part not in filtered:
                filtered[part] = _filtered(shifts, shapes, *part)
        bands = _unit(np.hstack([filtered[part] for part in parts]))
        # arcsinh keeps one strong band from drowning the rest. NumPy's own is not vectorised.
        bands += np.sqrt(bands * bands + 1)
        yield _unit(np.log(bands, out=bands))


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


def _shapes(spectra: np.ndarray) -> np.ndarray:
    """Spectra with no offset or gain, which float32 can then hold well whatever their unit."""
    rows = spectra - spectra[:, :1]
    size = np.abs(rows).max(1, keepdims=True)
    return np.divide(rows, np.where(size > 0, size, 1), out=np.empty(rows.shape, np.float32))


def _noise_level(view: View, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    if not view.fine:
        return np.zeros(len(spectra))
    start, stop = max(view.segments, key=lambda segment: segment[1] - segment[0])
    shapes = _shapes(spectra[:, start:stop])
    bands = _filtered(shifts[start:stop], shapes, 0, stop - start, view.fine, view.coarse)
    # Resampling smooths the noise between neighbours, but hardly that between threes of points.
    width = 3 if stop - start >= MIN_POINTS else 1
    threes = sum(shapes[:, k::width][:, : (stop - start) // width] for k in range(width))
    bends = np.sort(np.abs(np.diff(threes, 2)))
    noise = bends[:, [(bends.shape[1] - 1) // 2, bends.shape[1] // 2]].mean(1, dtype=float) / width
    return np.log((noise / _size(bands).clip(1e-30)).clip(1e-3))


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


def _gaussians(shifts: np.ndarray, fine: float, width: float) -> np.ndarray:
    """A column of weights that sum to one around each feature of a view of that `fine` width."""
    stride = max(1, _SPACING * fine / np.median(np.diff(shifts)), len(shifts) / _MOST_FEATURES)
    points = np.arange(len(shifts))
    centres = np.interp(np.arange(0, points[-1] + 0.5, round(stride, 2)), points, shifts)
    weights = np.exp(-0.5 * ((shifts[:, None] - centres) / width).clip(-8, 8) ** 2)
    return weights / weights.sum(0)


def _filtered(
    shifts: np.ndarray, shapes: np.ndarray, start: int, stop: int, fine: float, coarse: float
) -> np.ndarray:
    return shapes[:, start:stop] @ _band_pass(shifts[start:stop].tobytes(), fine, coarse)


@lru_cache(maxsize=24)
def _band_pass(packed_shifts: bytes, fine: float, coarse: float) -> np.ndarray:
    """A polynomial trend removed and a difference of Gaussians taken, as one matrix."""
    shifts = np.frombuffer(packed_shifts)
    matrix = _gaussians(shifts, fine, fine) - _gaussians(shifts, fine, coarse)
    # Without this, a steep background leaks in at the ends, and differs from day to day.
    degree = int(np.clip(round(np.ptp(shifts) / 280), 1, min(5, len(shifts) // 4)))
    across = 2 * (shifts - shifts[0]) / np.ptp(shifts) - 1
    trends = np.linalg.qr(np.polynomial.legendre.legvander(across, degree)).Q
    return (matrix - trends @ (trends.T @ matrix)).astype(np.float32)


def _size(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(rows, rows) / rows.shape[1])


def _unit(rows: np.ndarray) -> np.ndarray:
    size = _size(rows)
    rows /= np.where(size > 0, size, 1)[:, None]
    return rows
