"""Bringing spectra onto a classifier's axis, treated as its training spectra were."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..preprocessing import Preprocessing, resample
from .views import MIN_POINTS, is_raman, typical_axis, used_part

MAX_POINTS = 16_384
_NEED_WAVENUMBERS = ("calibration", "crop", "resample", "substrate", "emsc")


@dataclass(frozen=True)
class Preprocessor:
    """Call it on a SpectraSet on any axis that covers `axis`, or on a bare array.

    Attributes:
        columns: The shift of each column of a bare array, or its number if `numbered`.
        axis: The ascending shifts that the classifier works on.
        preprocessing: The user's. Cosmic rays are removed whatever it says.
        numbered: Training had no wavenumbers, so nothing can be resampled.
    """

    columns: np.ndarray
    axis: np.ndarray
    preprocessing: Preprocessing
    numbered: bool

    @classmethod
    def of(
        cls, points: int, wavenumbers: np.ndarray | None, preprocessing: Preprocessing | None
    ) -> "Preprocessor":
        steps = preprocessing or Preprocessing()
        if wavenumbers is None and any(getattr(steps, name) for name in _NEED_WAVENUMBERS):
            raise DiffRamanError(
                "To calibrate, crop, resample or use a reference, the wavenumbers must be given."
            )
        columns = np.arange(float(points)) if wavenumbers is None else wavenumbers
        probe = SpectraSet(np.zeros((1, points)), columns)
        axis = (steps.transform(probe) if steps.to_config() else probe).wavenumbers
        if len(axis) > MAX_POINTS:
            raise DiffRamanError(
                f"{len(axis):,} points pass the classifier's limit of {MAX_POINTS:,}. "
                "Crop the spectra, or resample them with a wider step."
            )
        numbered = wavenumbers is None
        return cls(columns, axis if numbered else used_part(axis), steps, numbered)

    @property
    def true_shifts(self) -> bool:
        return not self.numbered and is_raman(self.axis)

    @property
    def shifts(self) -> np.ndarray:
        return self.axis if self.true_shifts else typical_axis(len(self.axis))

    def can_crop(self, columns: slice) -> bool:
        """Whether a shorter axis leaves the treatment of its own points as it is."""
        steps = self.preprocessing
        alone = not (
            steps.background or steps.smooth or steps.substrate or steps.emsc or steps.min_snr
        )
        return alone and self.true_shifts and is_raman(self.axis[columns])

    def cropped(self, columns: slice) -> "Preprocessor":
        return replace(self, axis=self.axis[columns])

    def as_set(self, data: SpectraSet | np.ndarray) -> SpectraSet:
        """The spectra, untreated, on the axis that they are taken to have."""
        if self.numbered or not isinstance(data, SpectraSet):
            rows = data.spectra if isinstance(data, SpectraSet) else data
            if rows.shape[1] != len(self.columns):
                raise DiffRamanError(
                    f"The spectra have {rows.shape[1]} points, but the classifier's have "
                    f"{len(self.columns)}, and both need wavenumbers to be resampled."
                )
            data = (
                replace(data, wavenumbers=self.columns)
                if isinstance(data, SpectraSet)
                else SpectraSet(rows, self.columns)
            )
        if not len(data):
            raise DiffRamanError("There are no spectra.")
        return data

    def __call__(self, data: SpectraSet | np.ndarray) -> np.ndarray:
        """The treated spectra, shape (n, len(axis))."""
        data = self.as_set(data)
        if len(self.axis) < MIN_POINTS and not self.preprocessing.to_config():
            same = np.array_equal(data.wavenumbers, self.axis)
            return data.spectra if same else resample(data.spectra, data.wavenumbers, self.axis)
        treated = self._steps.transform(data).spectra
        # The views would blow the rounding errors of a flat spectrum up into bands.
        treated[np.ptp(treated, axis=1) <= 1e-6 * np.abs(treated[:, 0])] = 0
        return treated

    def passes(self, data: SpectraSet | np.ndarray) -> np.ndarray:
        """True for each spectrum that reaches the preprocessing's `min_snr`, if it has one."""
        return self.preprocessing.passes(self.as_set(data))

    @cached_property
    def _steps(self) -> Preprocessing:
        return replace(self.preprocessing, despike=True).onto(self.axis)
