"""Finding and undoing a drift of the wavenumber calibration, one spectrum at a time."""

import numpy as np
from scipy.interpolate import make_interp_spline

from .discriminant import Discriminant
from .views import View, feature_shifts

DRIFTS = np.arange(-14.0, 15, 2)  # tried, in cm⁻¹
MIN_DRIFT = 1.5  # cm⁻¹; a smaller one does less harm than the error in its estimate
FALSE_ALARMS = 0.01  # the share of held-out spectra that may be shifted because of noise alone
_SHRINKAGE = 1  # the index of the discriminant's shrinkage that is used


class DriftEstimator:
    """Matches spectra with each class's mean, moved by each of `DRIFTS`, in one view."""

    def __init__(self, view: View, shifts: np.ndarray, model: Discriminant) -> None:
        places, means = feature_shifts(view, shifts), model.centre + model.scale * model.means
        wanted = (places - DRIFTS[:, None]).clip(places[0], places[-1])
        moved = make_interp_spline(places, means.T)(wanted).swapaxes(1, 2)
        templates = model.scaled(moved.reshape(-1, len(places)).astype(means.dtype))
        self.model, self.weighted = model, model.times_precision(templates)[_SHRINKAGE]
        self.lengths = np.vecdot(self.weighted, templates)[:, None]

    def __call__(self, view_features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's drift, and the share by which undoing it shortens the distance to a class."""
        model, rows = self.model, self.model.scaled(view_features)
        own = np.vecdot(rows, rows) - model.discounts[_SHRINKAGE] @ (model.components @ rows.T) ** 2
        distances = own + (self.lengths - 2 * self.weighted @ rows.T).reshape(
            len(DRIFTS), -1, len(rows)
        )
        # A parabola through the nearest template and its two neighbours finds the drift between.
        before, at, after = distances[:-2], distances[1:-1], distances[2:]
        curvature = (before + after - 2 * at).clip(1e-12)
        steps = ((before - after) / (2 * curvature)).clip(-0.5, 0.5)
        lowest = at + steps * (after - before + steps * curvature) / 2
        lowest, best = lowest.reshape(-1, len(rows)), np.arange(len(rows))
        nearest = lowest.argmin(0)
        drifts = (DRIFTS[1:-1, None, None] + steps * np.diff(DRIFTS)[0]).reshape(lowest.shape)
        unmoved = distances[len(DRIFTS) // 2].min(0).clip(1e-6)
        return drifts[nearest, best], 1 - lowest[nearest, best] / unmoved


def least_gain(drifts: np.ndarray, gains: np.ndarray) -> float:
    """How much undoing a drift must shorten the distance to a class, for it to be undone.

    The threshold is set from the drifts and gains that were estimated on held-out spectra.
    """
    return float(np.quantile(gains * (np.abs(drifts) > MIN_DRIFT), 1 - FALSE_ALARMS))


def undo_drift(spectra: np.ndarray, shifts: np.ndarray, drifts: np.ndarray) -> np.ndarray:
    """Each spectrum moved down the axis by its own drift.

    Linear interpolation would blur it, so this is cubic convolution (Keys 1981) with a = −1.
    """
    points = np.arange(len(shifts))
    places = np.interp(shifts + drifts[:, None], shifts, points)
    left = places.astype(int)
    after = (places - left).astype(spectra.dtype)
    padded = np.pad(spectra, ((0, 0), (1, 2)), mode="edge")
    left += padded.shape[1] * np.arange(len(spectra))[:, None]
    a, b, c, d = (padded.take(left + offset) for offset in range(4))
    return b + after * (c - b) + after * (1 - after) * ((1 - after) * (b - a) + after * (c - d))
