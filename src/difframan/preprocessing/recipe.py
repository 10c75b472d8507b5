"""The steps of a treatment, their order, and their stored form."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import SpectraSet, check_size
from .axis import resample
from .spikes import despike

_MIN_POINTS = 8

# Each takes a `pybaselines.Baseline`, a spectrum and the number of points in 100 cm⁻¹. Stiffness
# follows that number, so that a method removes the same shapes on every instrument.
BACKGROUNDS: dict[str, Callable[[Any, np.ndarray, float], Any]] = {
    "arpls": lambda fit, spectrum, points: fit.arpls(spectrum, lam=0.1 * points**4),
    "asls": lambda fit, spectrum, points: fit.asls(spectrum, lam=0.1 * points**4, p=0.01),
    "polynomial": lambda fit, spectrum, points: fit.modpoly(spectrum, poly_order=5),
}

# Each gives what to subtract from a spectrum and what to divide it by.
NORMALIZATIONS: dict[str, Callable[[np.ndarray, np.ndarray], tuple[Any, Any]]] = {
    "minmax": lambda rows, axis: (rows.min(axis=1), np.ptp(rows, axis=1)),
    "max": lambda rows, axis: (0, np.abs(rows).max(axis=1)),
    "l2": lambda rows, axis: (0, np.linalg.norm(rows, axis=1)),
    "area": lambda rows, axis: (0, np.trapezoid(np.abs(rows), axis, axis=1)),
    "snv": lambda rows, axis: (rows.mean(axis=1), rows.std(axis=1)),
}


@dataclass(frozen=True)
class Preprocessing:
    """A treatment of spectra. Call it on a SpectraSet; the steps run in the order below.

    Attributes:
        calibration: (offset, scale): each shift becomes scale × shift + offset. See `calibrate`.
        despike: Whether to remove cosmic rays.
        crop: The lowest and highest shift to keep, in cm⁻¹.
        resample: A step in cm⁻¹, or the very shifts wanted, which then take the place of `crop`.
        background: "arpls", "asls" or "polynomial" (order 5), from pybaselines.
        smooth: The odd number of points in a cubic Savitzky–Golay filter, 5 or more.
        normalize: "minmax", "max", "l2", "area" or "snv".
    """

    calibration: tuple[float, float] | None = None
    despike: bool = False
    crop: tuple[float, float] | None = None
    resample: float | tuple[float, ...] | None = None
    background: str | None = None
    smooth: int | None = None
    normalize: str | None = None

    def __post_init__(self) -> None:
        for name in ("calibration", "crop", "resample"):
            object.__setattr__(self, name, _plain_numbers(name, getattr(self, name)))
        for name, (holds, rule) in _RULES.items():
            if (value := getattr(self, name)) is not None and not holds(value):
                raise DiffRamanError(f"{name} must be {rule}, not {value!r:.60}")

    @classmethod
    def named(cls, recipe: str) -> "Preprocessing":
        """One of `RECIPES`."""
        if recipe not in RECIPES:
            raise DiffRamanError(f"unknown recipe {recipe!r}: choose from {', '.join(RECIPES)}")
        return RECIPES[recipe]

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Preprocessing":
        if not isinstance(config, Mapping):
            raise DiffRamanError(f"preprocessing must be a mapping of steps, not {config!r:.60}")
        if unknown := set(config) - {step.name for step in fields(cls)}:
            raise DiffRamanError(f"unknown preprocessing steps: {sorted(map(str, unknown))}")
        return cls(**config)

    def to_config(self) -> dict[str, Any]:
        """The steps in use, as plain JSON."""
        steps = asdict(self).items()
        return {name: list(v) if isinstance(v, tuple) else v for name, v in steps if v}

    def onto(self, wavenumbers: ArrayLike) -> "Preprocessing":
        """The same treatment, ending on a model's axis whatever axis the spectra come on."""
        return replace(self, resample=tuple(np.sort(np.asarray(wavenumbers, dtype=float))))

    def __call__(self, data: SpectraSet) -> SpectraSet:
        offset, scale = self.calibration or (0.0, 1.0)
        measured = scale * data.wavenumbers + offset
        axis = self._axis(measured)
        check_size(len(data), len(axis))
        treated = np.empty((len(data), len(axis)), data.spectra.dtype)
        batch = max(1, 2**20 // max(len(axis), len(measured)))
        for start in range(0, len(data), batch):
            rows = data.spectra[start : start + batch]
            rows = resample(despike(rows, measured) if self.despike else rows, measured, axis)
            treated[start : start + batch] = self._treat_intensities(rows, axis)
        return replace(data, spectra=treated, wavenumbers=axis)

    def _axis(self, measured: np.ndarray) -> np.ndarray:
        if isinstance(self.resample, tuple):
            axis = np.array(self.resample)
        else:
            low, high = np.clip(self.crop or measured[[0, -1]], measured[0], measured[-1])
            axis = measured[(measured >= low) & (measured <= high)]
            if step := self.resample:
                check_size(1, int((high - low) / step))
                axis = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        if len(axis) < (needed := max(_MIN_POINTS, self.smooth or 0)):
            raise DiffRamanError(
                f"of spectra from {measured[0]:g} to {measured[-1]:g} cm-1, crop and resample "
                f"leave fewer than the {needed} points that are needed"
            )
        return axis

    def _treat_intensities(self, rows: np.ndarray, axis: np.ndarray) -> np.ndarray:
        if not (self.background or self.smooth or self.normalize):
            return rows
        rows = rows.astype(np.float64, copy=False)
        # A flat spectrum has no shape to keep, and scaling would blow its rounding errors up.
        flat = np.ptp(rows, axis=1) <= 1e-12 * np.abs(rows).max(axis=1)
        if self.background:
            from pybaselines import Baseline

            fit, points = Baseline(axis), 100 * (len(axis) - 1) / np.ptp(axis)
            rows[flat] = 0
            for row in np.flatnonzero(~flat):
                rows[row] -= BACKGROUNDS[self.background](fit, rows[row], points)[0]
        if self.smooth:
            from scipy.signal import savgol_filter

            rows = savgol_filter(rows, self.smooth, 3, axis=1, mode="nearest")
        if self.normalize:
            origin, size = NORMALIZATIONS[self.normalize](rows, axis)
            rows = ((rows.T - origin) / np.where(flat | (size == 0), np.inf, size)).T
        return rows


def _plain_numbers(name: str, value: Any) -> float | tuple[float, ...] | None:
    if value is None:
        return None
    numbers = list(value) if isinstance(value, Iterable) else [value]
    if not all(
        isinstance(n, Real) and not isinstance(n, bool) and math.isfinite(n) for n in numbers
    ):
        raise DiffRamanError(f"{name} must hold finite numbers, not {value!r:.60}")
    return tuple(map(float, numbers)) if isinstance(value, Iterable) else float(value)


def _one_of(names: Iterable[str]) -> tuple[Callable[[Any], bool], str]:
    return lambda value: value in list(names), f"one of {', '.join(names)}"


_RULES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "calibration": (lambda v: np.shape(v) == (2,) and v[1] > 0, "an offset and a positive scale"),
    "despike": (lambda v: isinstance(v, bool), "true or false"),
    "crop": (lambda v: np.shape(v) == (2,) and v[0] < v[1], "a lower and then a higher shift"),
    "resample": (
        lambda v: v > 0 if isinstance(v, float) else len(v) > 1 and (np.diff(v) > 0).all(),
        "a positive step or ascending shifts",
    ),
    "background": _one_of(BACKGROUNDS),
    "smooth": (lambda v: isinstance(v, int) and v >= 5 and v % 2, "an odd number, 5 or more"),
    "normalize": _one_of(NORMALIZATIONS),
}

RECIPES = {
    # Ho et al., Nat. Commun. 10:4927 (2019).
    "bacteria-id": Preprocessing(
        crop=(381.98, 1792.4), background="polynomial", normalize="minmax"
    ),
    "fingerprint": Preprocessing(
        despike=True, crop=(400, 1800), background="arpls", normalize="l2"
    ),
}
