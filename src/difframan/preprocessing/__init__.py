"""Explicit treatment of spectra, one spectrum at a time."""

from .axis import resample
from .calibration import STANDARDS, Calibration, calibrate
from .duplicates import distinct_rows
from .recipe import RECIPES, Preprocessing
from .spikes import despike

__all__ = [
    "RECIPES",
    "STANDARDS",
    "Calibration",
    "Preprocessing",
    "calibrate",
    "despike",
    "distinct_rows",
    "resample",
]
