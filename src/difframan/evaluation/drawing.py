"""The look that the report's pictures share, and how they get into the page."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from ..plots import COLOURS

REAL, SYNTHETIC = COLOURS
GREY = "#66707a"
WIDTH = 10.0  # inches, for the page's whole width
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
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def embedded(draw: Callable[..., Figure], *arguments: Any) -> str:
    """What `draw` makes, as the address of an SVG image. An image can run no script."""
    picture = BytesIO()
    with house_style():
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        draw(*arguments).savefig(picture, format="svg", dpi=150, metadata=unsigned)
    return f"data:image/svg+xml;base64,{b64encode(picture.getvalue()).decode()}"


def short(label: str, most: int = 28) -> str:
    """A label on one line, with no character that XML forbids. Long ones keep both ends."""
    line = "".join(character if character.isprintable() else " " for character in label)
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"
