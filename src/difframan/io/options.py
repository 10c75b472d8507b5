"""The options for reading spectra."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import DiffRamanError

CHOICES = {
    "axis_unit": ("cm-1", "nm"),
    "layout": ("rows", "columns"),
    "decimal": (".", ","),
    "similar_labels": ("merge", "keep", "show"),
    "drop": ("duplicate", "saturated", "flat"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_spectra`. Nearly all are flags of the commands as well.

    Attributes:
        laser: The laser's wavelength in nm, for an axis in nm.
        axis_unit: "cm-1" or "nm", where a file names no unit or the wrong one. Giving it also
            admits a Raman spectrum whose header says absorbance.
        wavenumbers: The shifts, or a file of them, for data with no axis or one in pixels.
        layout: Whether a table has its spectra in "rows" or "columns", where both would fit.
        decimal: "." or ",", where a number such as 1,234 could be read both ways.
        sheet: The one sheet of a workbook to read.
        labels: The class of each spectrum.
        groups: The replicate of each spectrum.
        label_column: The column that holds the class.
        group_column: The column that holds the replicate.
        pattern: How file names are made, such as "{label}_{replicate}_*".
        sample_sheet: A table with a row per file or sample, giving its label and more.
        similar_labels: "merge" or "keep" labels that differ only in letter case or spaces.
            "show" is the default treatment, with a notice in place of the refusal.
        exclude: Glob patterns of files in a folder to pass over.
        drop: Kinds of spectra to leave out: "duplicate", "saturated", "flat".
        min_overlap: The least share of the widest axis that all spectra must cover.
        split: The split of a Bacteria-ID folder, a Hub data set or a train/test folder.
        task: The labels of a Bacteria-ID folder: "isolates", "treatments" or "mrsa".
        saturation_range: The shifts (low, high) within which to look for saturation. The commands
            take it from `--crop`.
        keep_gaps: Interpolate missing intensities however many they are, and cut none off.
    """

    laser: float | None = None
    axis_unit: str | None = None
    wavenumbers: Any = None
    layout: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    labels: Any = None
    groups: Any = None
    label_column: str | None = None
    group_column: str | None = None
    pattern: str | None = None
    sample_sheet: str | os.PathLike[str] | None = None
    similar_labels: str | None = None
    exclude: Sequence[str] = ()
    drop: Sequence[str] = ()
    min_overlap: float = 0.8
    split: str | None = None
    task: str | None = None
    saturation_range: tuple[float, float] | None = None
    keep_gaps: bool = False

    def __post_init__(self) -> None:
        for name in ("exclude", "drop"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        for name in ("label_column", "group_column", "sheet"):  # pandas names columns 0, 1, ...
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        for name, choices in CHOICES.items():
            for value in self.drop if name == "drop" else [getattr(self, name)]:
                if value is not None and value not in choices:
                    raise DiffRamanError(f"{name} must be one of {choices}, not {value!r}")
        if self.laser is not None and not 150 <= self.laser <= 2000:
            raise DiffRamanError(f"laser is a wavelength from 150 to 2000 nm, not {self.laser}")
        if not 0 <= self.min_overlap <= 1:
            raise DiffRamanError(f"min_overlap is a share from 0 to 1, not {self.min_overlap}")
