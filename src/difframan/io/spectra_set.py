"""The public class: spectra, with the methods that write them to files and tables."""

from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from ..spectra import Spectra
from .extras import require
from .files import PathLike, check_output
from .writing import arrow_tables, descriptions, write_parts

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame


class SpectraSet(Spectra):
    """Raman spectra on one axis. `data[rows]` selects by index, slice or mask.

    It has `spectra`, `wavenumbers`, `labels`, `groups`, `synthetic`, `restored` and `columns`,
    which `difframan.spectra.Spectra` describes.
    """

    def save(self, path: PathLike) -> Path:
        """Write a .csv, .tsv, .xlsx, .npz or .parquet file that `read_spectra` reads back."""
        return write_parts([self], len(self), check_output(path, self.sources))

    def to_dataset(self) -> "Dataset":
        """A `datasets.Dataset` with a `spectrum` and its `wavenumbers` in every row."""
        return require("datasets", "to_dataset").Dataset(pa.concat_tables(arrow_tables(self)))

    def to_pandas(self) -> "DataFrame":
        """A table with a row per spectrum, whose last columns are headed by the shifts."""
        import pandas as pd

        spectra = pd.DataFrame(self.spectra, columns=self.wavenumbers)
        return pd.concat([pd.DataFrame(descriptions(self)), spectra], axis=1)
