"""Reading spectra from files, folders and tables, and writing spectra and results.

Reading goes through these modules in turn:

1. `sources` tells what DATA is, and `folders` chooses the files of a folder.
2. `formats` gives each file to its reader in `tables`, `instruments`, `arrays`, `arrow` or
   `matlab`. Each returns a list of `Block`s: spectra as the file holds them.
3. `joining` puts the blocks on one axis, `labelling` finds labels and replicates, and `quality`
   looks for flat, saturated and duplicated spectra.
"""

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
