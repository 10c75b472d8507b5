"""Files, folders and tables in; a SpectraSet out."""

from pathlib import Path
from typing import Any

import numpy as np

from ..spectra import SpectraSet
from .writing import check_output

__all__ = ["check_output", "read_spectra"]


def read_spectra(source: Any, **options: Any) -> SpectraSet:
    if isinstance(source, SpectraSet):
        return source
    if source == "simulated":
        from ..datasets.simulated import simulate

        return simulate()
    with np.load(source) as file:
        names = ("spectra", "wavenumbers", "labels", "groups", "synthetic")
        arrays = {name: file[name] for name in names if name in file}
    return SpectraSet(**arrays, sources=(Path(source).resolve(),))
