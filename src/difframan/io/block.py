"""What every reader returns, the errors that it can raise, and pieces of its messages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError

Columns = dict[str, np.ndarray]


@dataclass
class Block:
    """Spectra on one axis as a file holds them: in any order and unit, and with gaps.

    Attributes:
        unit: A key of `vocabulary.AXES`, or None if the file does not say.
        columns: Everything else that is known about each spectrum.
        origin: The name by which messages call the file.
        native: This package wrote it, so its columns are to be taken as they are.
        rows: The number of each spectrum in the file, from 1, if there are empty rows between.
        absorption: The file's own words, if it calls itself infrared or other absorption data.
        missing: True where an intensity was interpolated. Only set with `keep_gaps`.
    """

    axis: np.ndarray
    spectra: np.ndarray
    unit: str | None = None
    laser: float | None = None
    columns: Columns = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    origin: str = ""
    native: bool = False
    rows: np.ndarray | None = None
    absorption: str | None = None
    missing: np.ndarray | None = None

    def describe(self, name: str, value: str) -> None:
        """Add a column that has the same value for every spectrum."""
        check_text_size(len(value), len(self.spectra))
        self.columns[name] = np.array([value] * len(self.spectra), dtype=str)


@dataclass
class Axis:
    """What an axis file holds. The unit is as for a `Block`."""

    values: np.ndarray
    unit: str | None


@dataclass
class SampleSheet:
    """A table with a row per file or sample, for the files whose names begin with `folder`."""

    name: str
    table: Columns
    folder: str = ""


@dataclass
class Reading:
    """The blocks of a source, with all that is known about the source as a whole.

    Attributes:
        folders: The label and replicate that the path of each block's origin stands for.
        parents: The folder that each origin came from, if several folders were given.
        sample_sheets: Those that were found among the spectra.
    """

    blocks: list[Block]
    sources: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    has_splits: bool = False
    is_folder: bool = False
    folders: dict[str, tuple[str, str]] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    sample_sheets: list[SampleSheet] = field(default_factory=list)


class NoSpectraError(DiffRamanError):
    """There is nothing like a spectrum here, as opposed to a spectrum with a fault."""


class OtherContentError(NoSpectraError):
    """The file is known to hold something else, such as results. In a folder it is passed over."""


class NoAxisError(DiffRamanError):
    """There are intensities without Raman shifts, which another file may hold."""


class AxisOnlyError(DiffRamanError):
    """There are Raman shifts without intensities, so this is the axis of other files."""

    found: Axis


def axis_only(values: np.ndarray, unit: str | None) -> AxisOnlyError:
    error = AxisOnlyError(f"it holds an axis of {len(values)} points, but no spectra")
    error.found = Axis(values, unit)
    return error


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Put the name of a file or sheet before the message of any DiffRamanError."""
    try:
        yield
    except DiffRamanError as error:
        reason = str(error)
        if len(reason) > 800:  # it quotes a cell, which may be of any length
            reason = f"{reason[:300]} ... {reason[-300:]}"
        error.args = (f"{origin}: {reason}",)
        raise


def check_text_size(longest: int, count: int) -> None:
    """NumPy gives each text the room of the longest, so one runaway cell could take gigabytes."""
    if longest > 1000 and longest * count > 2**25:
        raise DiffRamanError(
            f"a cell of {longest:,} characters is too long to describe a spectrum: "
            "look for a stray quotation mark"
        )


def some(names: Sequence[object], most: int = 5) -> str:
    """A list for a message, cut short if it is long."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def counted(count: int | np.integer, noun: str = "spectrum") -> str:
    plural = "spectra" if noun == "spectrum" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
