"""Correcting the shift axis against a measured standard."""

from dataclasses import dataclass

import numpy as np

from ..errors import DiffRamanError
from ..spectra import Spectra
from .spikes import despike

# The stronger bands of the shift standards of ASTM E1840, in cm⁻¹, and the silicon phonon.
# fmt: off
STANDARDS: dict[str, tuple[float, ...]] = {
    "polystyrene": (620.9, 795.8, 1001.4, 1031.8, 1155.3, 1450.5, 1583.1, 1602.3, 2852.4, 2904.5,
                    3054.3),
    "paracetamol": (329.2, 390.9, 465.1, 504.0, 651.6, 710.8, 797.2, 834.5, 857.9, 1168.5, 1236.8,
                    1323.9, 1371.5, 1561.5, 1648.4, 2931.1, 3064.6),
    "cyclohexane": (384.1, 426.3, 801.3, 1028.3, 1157.6, 1266.4, 1444.4, 2664.4, 2852.9, 2923.8,
                    2938.3),
    "silicon": (520.7,),
}
# fmt: on
_MAX_ERROR = 25.0  # cm⁻¹ that the instrument may be off
_MATCH = 3.5  # cm⁻¹ between a corrected peak and its band


@dataclass(frozen=True)
class Calibration:
    """true shift = `scale` × measured shift + `offset`, fitted to `bands` bands.

    `residual` is the root mean square distance in cm⁻¹ that remains at those bands.
    """

    offset: float
    scale: float
    bands: int
    residual: float


def calibrate(measured: Spectra, standard: str = "polystyrene") -> Calibration:
    """Fit the straight line that puts the peaks of a measured standard on its known bands."""
    if standard not in STANDARDS:
        raise DiffRamanError(f"unknown standard {standard!r}: choose from {', '.join(STANDARDS)}")
    axis = measured.wavenumbers
    known = np.array([band for band in STANDARDS[standard] if axis[0] < band < axis[-1]])
    if not known.size:
        raise DiffRamanError(f"{standard} has no band from {axis[0]:g} to {axis[-1]:g} cm-1")
    spectrum = despike(measured.spectra).mean(axis=0)
    peaks = _peaks(axis, spectrum, known)

    # A line through every two peaks that may be bands, and every plain offset, is a candidate.
    near, band = np.nonzero(np.abs(peaks[:, None] - known) < _MAX_ERROR)
    pairs = list(zip(peaks[near], known[band], strict=True))
    lines = [(1.0, true - seen) for seen, true in pairs] + [
        tuple(np.polyfit([a, b], [true_a, true_b], 1))
        for a, true_a in pairs
        for b, true_b in pairs
        if b - a > 300
    ]

    def distances(line: tuple[float, ...]) -> np.ndarray:
        return np.abs(np.polyval(line, peaks)[:, None] - known)

    needed = max(min(3, len(known)), int(np.ceil(0.6 * len(known))))
    best = min(
        lines, key=lambda line: distances(line).min(axis=0).clip(0, _MATCH).sum(), default=()
    )
    found = distances(best).min(axis=0, initial=np.inf) < _MATCH
    # The strongest peak of a standard is one of its bands; of another substance it seldom is.
    if not lines or found.sum() < needed or distances(best)[0].min() > _MATCH:
        raise DiffRamanError(
            f"the measured standard does not look like {standard}: its strongest peak and "
            f"{needed} of {len(known)} bands must match, at most {_MAX_ERROR:g} cm-1 off"
        )
    seen, true = peaks[distances(best).argmin(axis=0)][found], known[found]
    scale, offset = np.polyfit(seen, true, 1) if len(seen) > 2 else (1.0, (true - seen).mean())
    residual = np.sqrt(np.mean((scale * seen + offset - true) ** 2))
    return Calibration(float(offset), float(scale), len(seen), float(residual))


def _peaks(axis: np.ndarray, spectrum: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The positions of the clear peaks between the pixels, strongest first."""
    from scipy.signal import find_peaks

    noise = np.median(np.abs(np.diff(spectrum)))
    window = max(5, int(100 / np.median(np.diff(axis))))
    tops, found = find_peaks(spectrum, prominence=6 * noise, wlen=window)
    tops = tops[np.argsort(-found["prominences"])]
    tops = tops[axis[tops] > min(known[0] - _MAX_ERROR, 250)][: 2 * len(known) + 4]
    left, middle, right = spectrum[tops - 1], spectrum[tops], spectrum[tops + 1]
    curvature = np.minimum(left - 2 * middle + right, -np.finfo(np.float32).tiny)
    return np.interp(tops + (left - right) / (2 * curvature), np.arange(len(axis)), axis)
