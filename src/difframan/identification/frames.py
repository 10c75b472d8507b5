"""DataFrames whose columns are headed by Raman shifts.

scikit-learn takes the columns of a DataFrame by position. A table on another axis, or with its axis
reversed, would then get wrong names without an error.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DiffRamanError
from ..io import SpectraSet, read_spectra
from ..io.tables.by_row import named_shifts
from .views import MIN_POINTS, is_raman


def header_shifts(names: Iterable[Any]) -> np.ndarray | None:
    """The shift in each column name, or NaN. None if the names are not an axis of Raman shifts."""
    if isinstance(names, pd.RangeIndex):  # pandas' own numbering
        return None
    cells = list(map(str, names))
    shifts = named_shifts(cells, len(cells))
    axis = np.sort(shifts[~np.isnan(shifts)])
    if len(axis) < MIN_POINTS or not np.diff(axis).all():
        return None
    numbering = axis[0] < 50 and (np.diff(axis) == 1).all()  # less some columns of labels
    return shifts if is_raman(axis) and not numbering else None


def read_frame(frame: pd.DataFrame) -> SpectraSet:
    """A spectrum for every row, so that results line up with the table."""
    data = read_spectra(frame, similar_labels="keep")
    if len(data) != len(frame):
        raise DiffRamanError(
            f"Only {len(data)} of the table's {len(frame)} rows hold spectra: drop the others."
        )
    return data
