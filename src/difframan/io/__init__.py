"""Files, folders and tables in; a SpectraSet out."""

from .options import ReadOptions
from .reading import DataWarning, read_spectra
from .writing import check_output

__all__ = ["DataWarning", "ReadOptions", "check_output", "read_spectra"]
