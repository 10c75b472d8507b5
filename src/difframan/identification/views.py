"""Views of a spectrum: some of its regions, filtered to some scales and brought to one size.

Saved classifiers hold their views as numbers, so the lists here may change between releases, but
what `features` computes from a view may not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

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
_LEAST_SPAN, _MOST_FEATURES = 50, 700  # of one segment
_SPACING = 2  # of the features, in fine widths; closer ones add cost and no accuracy

Scaling = Literal["arcsinh", "snv", "none"]


@dataclass(frozen=True)
class View:
    """A way to turn a spectrum into features.

    Attributes:
        region: The name of its part of the axis.
        segments: That part, as ranges of columns.
        fine: The width (σ, in cm⁻¹) below which detail is smoothed away as noise. With 0, the
            columns are passed on unchanged.
        coarse: The width above which it is removed as background. With 0, the background stays.
        scaling: "arcsinh" compresses strong bands and scales to unit size, "snv" is the standard
            normal variate, and "none" keeps the intensity.
    """

    region: str
    segments: tuple[tuple[int, int], ...]
    fine: float
    coarse: float
    scaling: Scaling = "arcsinh"

    @classmethod
    def plain(cls, points: int) -> "View":
        return cls("whole", ((0, points),), 0, 0, "none")

    @property
    def scale(self) -> str:
        if self.coarse:
            return f"{self.fine:.3g}-{self.coarse:.3g} cm-1"
        if not self.fine:
            return "unfiltered"
        return "broad shape" if self.scaling == "snv" else "intensity"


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


def make_view(
    shifts: np.ndarray, region: str, fine: float, coarse: float, scaling: Scaling = "arcsinh"
) -> View:
    """Build a view on this axis. If the axis lacks the region, the view takes all of it."""
    if len(shifts) < MIN_POINTS:
        return View.plain(len(shifts))
    segments, step = _segments(shifts), float(np.median(np.diff(shifts)))
    present = tuple(segments[index] for index in REGIONS[region] if index in segments)
    present = present or tuple(segments.values())
    # Regions that are the same on this axis take the name of the first.
    for name, indices in REGIONS.items():
        if present == tuple(segments[index] for index in indices if index in segments):
            region = name
            break
    return View(region, present, max(fine, step / 2), coarse and max(coarse, 6 * step), scaling)


def fingerprint_features(wavenumbers: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """The bands of the fingerprint and C–H regions, free of noise, background and gain."""
    shifts = wavenumbers if is_raman(wavenumbers) else typical_axis(len(wavenumbers))
    view = make_view(shifts, "fingerprint and C-H", 4, 45)
    return next(features([view], shifts, np.asarray(spectra, dtype=float)))


def features(
    views: Sequence[View], shifts: np.ndarray, spectra: np.ndarray
) -> Iterator[np.ndarray]:
    """Each view of `spectra`, shape (n, features). Rows never mix."""
    shapes, gains = _shapes(spectra)
    for view in views:
        if not view.fine:
            yield spectra.astype(float)
            continue
        rows = _filtered(view, shifts, shapes)
        if view.scaling == "none":
            yield rows * gains.astype(float) + spectra[:, :1]
        elif view.scaling == "snv":
            yield _unit(rows - rows.mean(1, keepdims=True))
        else:
            # arcsinh keeps one strong band from drowning the rest. NumPy's own is not vectorised.
            rows = _unit(rows)
            rows += np.sqrt(rows * rows + 1)
            yield _unit(np.log(rows, out=rows))


def feature_shifts(view: View, shifts: np.ndarray) -> np.ndarray:
    """Where each feature of a filtered view lies, in cm⁻¹."""
    return np.concatenate([_centres(shifts[a:b], view.fine) for a, b in view.segments])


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


def band_strength(view: View, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """The root mean square of each spectrum's bands in a band-pass view, shape (n,)."""
    if not view.fine:
        return np.ones(len(spectra))
    shapes, gains = _shapes(spectra)
    return _size(_filtered(view, shifts, shapes)) * gains[:, 0].astype(float)


def noise_level(view: View, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """The logarithm of each spectrum's noise over the size of its bands, shape (n,)."""
    if not view.fine:
        return np.zeros(len(spectra))
    start, stop = max(view.segments, key=lambda segment: segment[1] - segment[0])
    shapes, _ = _shapes(spectra[:, start:stop])
    bands = shapes @ _filter(shifts[start:stop].tobytes(), view.fine, view.coarse)
    # Resampling smooths the noise between neighbours, but hardly that between threes of points.
    width = 3 if stop - start >= MIN_POINTS else 1
    threes = sum(shapes[:, k::width][:, : (stop - start) // width] for k in range(width))
    bends = np.sort(np.abs(np.diff(threes, 2)))
    noise = bends[:, [(bends.shape[1] - 1) // 2, bends.shape[1] // 2]].mean(1, dtype=float) / width
    return np.log((noise / _size(bands).clip(1e-30)).clip(1e-3))


def _shapes(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spectra with no offset or gain, which float32 holds well in any unit; and the gains."""
    rows = spectra - spectra[:, :1]
    gains = np.maximum(rows.max(1), -rows.min(1))[:, None]
    shapes = np.divide(rows, np.where(gains > 0, gains, 1), out=np.empty(rows.shape, np.float32))
    return shapes, gains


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


def _centres(shifts: np.ndarray, fine: float) -> np.ndarray:
    stride = max(1, _SPACING * fine / np.median(np.diff(shifts)), len(shifts) / _MOST_FEATURES)
    points = np.arange(len(shifts))
    return np.interp(np.arange(0, points[-1] + 0.5, round(stride, 2)), points, shifts)


def _gaussians(shifts: np.ndarray, fine: float, width: float) -> np.ndarray:
    """A column of weights that sum to one around each feature of a view of that `fine` width."""
    centres = _centres(shifts, fine)
    gaps = np.subtract.outer(shifts / width, centres / width).astype(np.float32)
    weights = np.exp(-0.5 * np.minimum(gaps * gaps, 49))
    return weights / weights.sum(0)


def _filtered(view: View, shifts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    return np.hstack(
        [
            shapes[:, start:stop] @ _filter(shifts[start:stop].tobytes(), view.fine, view.coarse)
            for start, stop in view.segments
        ]
    )


@lru_cache(maxsize=32)
def _filter(packed_shifts: bytes, fine: float, coarse: float) -> np.ndarray:
    """A matrix that smooths; or that removes a polynomial and takes a difference of Gaussians."""
    shifts = np.frombuffer(packed_shifts)
    matrix = _gaussians(shifts, fine, fine)
    if not coarse:
        return matrix
    matrix -= _gaussians(shifts, fine, coarse)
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
