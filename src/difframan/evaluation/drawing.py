"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes

from ..plots import COLOURS

REAL, SYNTHETIC = COLOURS
GREY = "#66707a"
WIDTH = 10.0  # inches, for the page's whole width
_MAX_NUMBERED, _MAX_NAMED = 12, 60  # classes in a confusion matrix
_STYLE = {
    "text.parse_math": False,  # a label may hold $
    # The browser sets the text, in whatever script the labels are.
    "svg.fonttype": "none",
    "svg.hashsalt": "difframan",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#222",
    "ytick.labelcolor": "#222",
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
}


@contextmanager
def figure_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def short(label: str, length: int = 28) -> str:
    """A label on one line, with no character that XML forbids. Long ones keep both ends."""
    line = "".join(character if character.isprintable() else " " for character in label)
    return line if len(line) <= length else f"{line[: length // 2]}…{line[1 - length // 2 :]}"


def confusion_side(classes: list[str]) -> float:
    return 4.2 if len(classes) <= _MAX_NUMBERED else 6.5


def draw_confusion(axes: Axes, table: np.ndarray, classes: list[str]) -> None:
    count = len(classes)
    axes.imshow(table, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    named = range(count if count <= _MAX_NAMED else 0)
    names, size = [short(classes[k], 20) for k in named], min(10, 260 / count)
    axes.set_xticks(named, names, rotation=45, ha="right", rotation_mode="anchor", fontsize=size)
    axes.set_yticks(named, names, fontsize=size)
    axes.set(xlabel="Named as", ylabel="True class")
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#d5dade")
    for row, column in np.argwhere(table >= 0.5) if count <= _MAX_NUMBERED else ():
        colour = "white" if table[row, column] > 55 else "#222"
        style = {"color": colour, "fontsize": min(10, 85 / count), "ha": "center", "va": "center"}
        axes.text(column, row, f"{table[row, column]:.0f}", style)
