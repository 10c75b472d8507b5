"""Reading spectra from files, folders and tables, and writing spectra and results."""

from .files import PICTURE_SUFFIXES, SPECTRA_SUFFIXES, TABLE_SUFFIXES, check_output
from .options import ReadOptions
from .reading import DataWarning, read_spectra
from .spectra_set import SpectraSet
from .tables.writing import as_csv, write_table

__all__ = [
    "PICTURE_SUFFIXES",
    "SPECTRA_SUFFIXES",
    "TABLE_SUFFIXES",
    "DataWarning",
    "ReadOptions",
    "SpectraSet",
    "as_csv",
    "check_output",
    "read_spectra",
    "write_table",
]
