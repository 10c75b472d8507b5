"""Spectra together with their axis, labels and replicates."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class SpectraSet:
    """Raman spectra on one axis.

    Attributes:
        spectra: Intensities, shape (n, points).
        wavenumbers: Raman shifts in cm⁻¹, ascending, shape (points,).
        labels: The class of each spectrum as text, or None.
        groups: The replicate of each spectrum as text, or None.
        synthetic: True for each spectrum that a generator made, or None if all are real.
        columns: Anything else known per spectrum, such as its file name.
    """

    spectra: np.ndarray
    wavenumbers: np.ndarray
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    synthetic: np.ndarray | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)
