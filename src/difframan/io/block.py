"""What every format's reader hands on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError


@dataclass
class Block:
    """Spectra on one axis as a file holds them: in any order and unit, and with gaps.

    Attributes:
        unit: A key of `vocabulary.AXES`, or None if the file does not say.
        columns: What else the file says of each spectrum.
        origin: The name by which messages call the file.
        native: This package wrote it, so its columns are to be taken as they are.
    """

    axis: np.ndarray
    spectra: np.ndarray
    unit: str | None = None
    laser: float | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    origin: str = ""
    native: bool = False

    def describe(self, name: str, value: str) -> None:
        """Say the same of every spectrum."""
        check_text_size(len(value), len(self.spectra))
        self.columns[name] = np.array([value] * len(self.spectra), dtype=str)


@dataclass
class Reading:
    """The blocks of a source, with all that is known of the source as a whole."""

    blocks: list[Block]
    sources: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    folders: dict[str, tuple[str, str]] = field(default_factory=dict)  # origin: label, replicate
    sample_sheet: Path | None = None
    has_splits: bool = False
    offered: list[str] = field(default_factory=list)  # column names, as the files have them


class NoSpectraError(DiffRamanError):
    """There is nothing like a spectrum here, as opposed to a spectrum with a fault."""


def infrared(evidence: str) -> DiffRamanError:
    return DiffRamanError(f"this is infrared or other absorption data, not Raman ({evidence})")


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Put the name of a file or sheet before the message of any refusal."""
    try:
        yield
    except DiffRamanError as error:
        reason = str(error)
        if len(reason) > 800:  # it quotes a cell, which may be of any length
            reason = f"{reason[:300]} ... {reason[-300:]}"
        raise type(error)(f"{origin}: {reason}") from None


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
