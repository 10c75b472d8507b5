"""Finding the points that hold no measurement, and putting spectra on the model's axis."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.ndimage import binary_dilation, binary_opening

from ...errors import DiffRamanError
from ...io import SpectraSet
from ...io.quality import FULL_SCALE
from ...models.domain import Domain
from ...preprocessing import Preprocessing
from ...preprocessing.axis import in_holes
from ...preprocessing.spikes import despike

MAX_MISSING_POINTS = 4096  # their covariance is inverted
_THREE_POINTS = np.ones((1, 3), bool)


class Measurements(NamedTuple):
    """Each array has shape (n, points), on an ascending axis."""

    rows: np.ndarray  # with straight lines across the missing points
    missing: np.ndarray
    saturated: np.ndarray  # these count as missing too
    given: np.ndarray  # as they came, with NaN where the user masked them

    def checked(self) -> "Measurements":
        _check_missing(self.missing, min(self.missing.shape[1] // 2, MAX_MISSING_POINTS))
        return self


def checked_mask(mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    if mask is None:
        return np.zeros(shape, bool)
    marks = np.asarray(mask.cpu() if isinstance(mask, torch.Tensor) else mask)
    if marks.shape not in (shape, shape[1:]) or not np.isin(marks, (0, 1)).all():
        raise DiffRamanError(f"mask must hold True or False, with shape {shape} or {shape[1:]}.")
    return np.broadcast_to(marks.astype(bool), shape)


def masked(spectra: np.ndarray, axis: np.ndarray, mask: np.ndarray, find: bool) -> Measurements:
    """With `find`, cosmic rays, saturated stretches and runs of zeros join the mask."""
    missing = mask | ~np.isfinite(spectra)
    _check_missing(missing, spectra.shape[1] - 1)
    rows, given = _bridged(spectra, missing), np.where(missing, np.nan, spectra)
    if not find:
        return Measurements(rows, missing, np.zeros_like(missing), given)
    rays = _cosmic_rays(rows, axis)
    saturated = _saturation(rows) & ~missing & ~rays  # a ray can fill the detector too
    missing |= rays | _dropouts(rows)
    return Measurements(_bridged(rows, missing), missing | saturated, saturated, given)


def onto_model_axis(raw: Measurements, axis: np.ndarray, domain: Domain) -> Measurements:
    """Preprocess as in training. A stretch that `axis` skips becomes a gap."""
    target, steps = domain.wavenumbers, domain.preprocessing
    intervals = np.searchsorted(axis, target)
    skipped = np.setdiff1d(target[np.isin(intervals, intervals[in_holes(axis, target)])], axis)
    moved = Preprocessing(calibration=steps.calibration)

    def treated(rows: np.ndarray, steps: Preprocessing, added: Any) -> np.ndarray:
        columns = np.hstack([rows, np.broadcast_to(added, (len(rows), len(skipped)))])
        return steps.onto(target).transform(SpectraSet(columns, np.r_[axis, skipped])).spectra

    lines = np.array([np.interp(skipped, axis, row) for row in raw.rows])
    rows, absent = treated(raw.rows, steps, lines), np.isnan(raw.given)
    faults = treated(np.where(absent, 0, raw.given - raw.rows), moved, 0)
    return Measurements(
        rows,
        treated(raw.missing, moved, 1.0) > 0.01,
        treated(raw.saturated, moved, 0.0) > 0.99,
        np.where(treated(absent, moved, 1.0) > 0.01, np.nan, rows + faults),
    )


def _cosmic_rays(spectra: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """Each ray and the point on either side, where it leaves a weaker trace."""
    return binary_dilation(despike(spectra, wavenumbers) != spectra, _THREE_POINTS)


def _saturation(spectra: np.ndarray) -> np.ndarray:
    """Three or more points in a row at a spectrum's maximum, or any if that is 65,535."""
    at_top = (spectra == spectra.max(1, keepdims=True)) & (np.ptp(spectra, 1, keepdims=True) > 0)
    return binary_opening(at_top, _THREE_POINTS) | (at_top & (spectra == FULL_SCALE))


def _dropouts(spectra: np.ndarray) -> np.ndarray:
    """Three or more zeros in a row, in a spectrum that is otherwise far above zero."""
    zeros = binary_opening(spectra == 0, _THREE_POINTS)
    lowest = spectra.min(1, keepdims=True, where=~zeros, initial=np.inf)
    return zeros & (lowest > 10 * np.median(np.abs(np.diff(spectra)), 1, keepdims=True))


def _bridged(spectra: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """A copy with straight lines across the missing points."""
    result, index = spectra.astype(float), np.arange(spectra.shape[1])
    for row in np.flatnonzero(missing.any(axis=1)):
        known = ~missing[row]
        result[row] = np.interp(index, index[known], spectra[row, known])
    return result


def _check_missing(missing: np.ndarray, most: int) -> None:
    counts = missing.sum(axis=1)
    if counts.max() > most:
        raise DiffRamanError(
            f"Spectrum {counts.argmax() + 1} lacks {counts.max():,} of its {missing.shape[1]:,} "
            f"points. At most half, and no more than {MAX_MISSING_POINTS:,}, can be filled in."
        )
