"""The steps of a treatment, their order, and their stored form."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..spectra import Spectra, check_size, row_batches
from .axis import resample
from .noise import signal_to_noise
from .references import Reference, digest, emsc, subtract_substrate
from .spikes import LASER_LINE, despike

AnySpectra = TypeVar("AnySpectra", bound=Spectra)

_MIN_POINTS = 8
_REFERENCES = ("substrate", "emsc")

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
        min_snr: Leave out spectra whose tallest band is less than this many times their noise.
        substrate: Spectra of the bare substrate. As much of their mean as fits is subtracted.
        background: "arpls", "asls" or "polynomial" (order 5), from pybaselines.
        smooth: The odd number of points in a cubic Savitzky–Golay filter, 5 or more.
        emsc: Raw spectra of typical samples. Their mean is the reference for EMSC.
        normalize: "minmax", "max", "l2", "area" or "snv".
    """

    calibration: tuple[float, float] | None = None
    despike: bool = False
    crop: tuple[float, float] | None = None
    resample: float | tuple[float, ...] | None = None
    background: str | None = None
    smooth: int | None = None
    normalize: str | None = None
    min_snr: float | None = None
    substrate: Spectra | Reference | None = None
    emsc: Spectra | Reference | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                object.__setattr__(self, name, _plain(name, value))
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
        steps = {name: value for name, value in vars(self).items() if value}
        steps |= {name: list(value) for name, value in steps.items() if isinstance(value, tuple)}
        return steps | {name: value.to_config() for name, value in self._references().items()}

    def describe(self) -> dict[str, Any]:
        """The steps in use, for a card or a report: `to_config` without its long lists."""
        steps = self.to_config() | {name: repr(value) for name, value in self._references().items()}
        if isinstance(self.resample, tuple):
            steps["resample"] = f"onto {len(self.resample)} shifts"
        return steps

    def onto(self, wavenumbers: ArrayLike) -> "Preprocessing":
        """The same treatment, ending on a model's axis whatever axis the spectra come on."""
        return replace(self, resample=tuple(np.sort(np.asarray(wavenumbers, dtype=float))))

    def __call__(self, data: AnySpectra) -> AnySpectra:
        """Leave out the spectra that fail `min_snr`, with a notice, and treat the others."""
        passed = self.passes(data)
        if passed.all():
            return self.transform(data)
        reason = f"a signal-to-noise ratio under {self.min_snr:g}"
        if not passed.any():
            raise DiffRamanError(f"every spectrum has {reason}: choose a lower limit")
        notice = f"left out {np.sum(~passed)} of {len(data)} spectra, which have {reason}"
        return self.transform(replace(data[passed], notices=(*data.notices, notice)))

    def transform(self, data: AnySpectra) -> AnySpectra:
        """Treat every spectrum, even one that fails `min_snr`, so that no row moves."""
        measured = self._calibrated(data.wavenumbers)
        axis = self._axis(measured)
        check_size(len(data), len(axis))
        references = {name: self._resampled_reference(name, axis) for name in self._references()}
        treated = np.empty((len(data), len(axis)), data.spectra.dtype)
        for batch in row_batches(len(data), max(len(axis), len(measured))):
            rows = data.spectra[batch]
            rows = resample(despike(rows, measured) if self.despike else rows, measured, axis)
            treated[batch] = self._treat_intensities(rows, axis, references)
        return replace(data, spectra=treated, wavenumbers=axis)

    def passes(self, data: Spectra) -> np.ndarray:
        """True for each spectrum that reaches `min_snr`."""
        return self.snr(data) >= self.min_snr if self.min_snr else np.ones(len(data), bool)

    def snr(self, data: Spectra) -> np.ndarray:
        """The signal-to-noise ratio of each raw spectrum, in the range that this treatment keeps.

        Cosmic rays, the laser line and the `substrate` do not count as signal.
        """
        measured = self._calibrated(data.wavenumbers)
        low, high = self._axis(measured)[[0, -1]]
        kept = (measured >= low) & (measured <= high) & (np.abs(measured) > 3 * LASER_LINE)
        if kept.sum() < _MIN_POINTS:
            raise DiffRamanError("too few points are kept to measure a signal-to-noise ratio")
        axis, ratios = measured[kept], np.empty(len(data))
        for batch in row_batches(len(data), len(measured)):
            rows = despike(data.spectra[batch], measured)[:, kept].astype(float)
            if self.substrate:
                rows = subtract_substrate(rows, axis, self._resampled_reference("substrate", axis))
            ratios[batch] = signal_to_noise(rows, axis)
        return ratios

    def check_held_out(self, data: Spectra) -> None:
        """Refuse raw spectra that will be tested on if any of them went into a reference."""
        for name, reference in self._references().items():
            if not reference.digests.isdisjoint(map(digest, data.spectra)):
                raise DiffRamanError(
                    f"the spectra given for {name} include some that would be tested on: "
                    "give spectra that are not part of this data"
                )

    def _references(self) -> dict[str, Reference]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Reference)}

    def _resampled_reference(self, name: str, axis: np.ndarray) -> np.ndarray:
        reference = self._references()[name]
        try:
            return resample(reference.intensities, self._calibrated(reference.wavenumbers), axis)
        except DiffRamanError as error:
            raise DiffRamanError(f"of the spectra given for {name}: {error}") from None

    def _calibrated(self, wavenumbers: ArrayLike) -> np.ndarray:
        offset, scale = self.calibration or (0.0, 1.0)
        return scale * np.asarray(wavenumbers) + offset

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

    def _treat_intensities(
        self, rows: np.ndarray, axis: np.ndarray, references: dict[str, np.ndarray]
    ) -> np.ndarray:
        if not (references or self.background or self.smooth or self.normalize):
            return rows
        rows = rows.astype(np.float64, copy=False)
        # A flat spectrum has no shape to keep, and scaling would blow its rounding errors up.
        flat = _is_flat(rows)
        rows = self._subtract_and_smooth(rows, axis, references.get("substrate"))
        if "emsc" in references:  # which must first be treated as the rows were
            raw = references["emsc"][None].copy()
            reference = self._subtract_and_smooth(raw, axis, references.get("substrate"))[0]
            rows = np.where(flat[:, None], 0, emsc(rows, axis, reference))
        if self.normalize:
            origin, size = NORMALIZATIONS[self.normalize](rows, axis)
            rows = ((rows.T - origin) / np.where(flat | (size == 0), np.inf, size)).T
        return rows

    def _subtract_and_smooth(
        self, rows: np.ndarray, axis: np.ndarray, substrate: np.ndarray | None
    ) -> np.ndarray:
        if substrate is not None:
            rows = subtract_substrate(rows, axis, substrate)
        if self.background:
            from pybaselines import Baseline

            fit, points = Baseline(axis), 100 * (len(axis) - 1) / np.ptp(axis)
            flat = _is_flat(rows)
            rows[flat] = 0
            for row in np.flatnonzero(~flat):
                rows[row] -= BACKGROUNDS[self.background](fit, rows[row], points)[0]
        if self.smooth:
            from scipy.signal import savgol_filter

            rows = savgol_filter(rows, self.smooth, 3, axis=1, mode="nearest")
        return rows


def _is_flat(rows: np.ndarray) -> np.ndarray:
    return np.ptp(rows, axis=1) <= 1e-12 * np.abs(rows).max(axis=1)


def _plain(name: str, value: Any) -> Any:
    """A step's setting in immutable Python types, so that it can be compared and stored."""
    if name in _REFERENCES:
        return Reference.of(value, name)
    if name not in ("calibration", "crop", "resample", "min_snr"):
        return value.item() if isinstance(value, np.generic) else value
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
    "min_snr": (lambda v: isinstance(v, float) and v > 0, "a positive number"),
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
