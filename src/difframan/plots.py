"""Spectra of several sources side by side, class by class."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

COLOURS = ("#1f4e79", "#d9730d")
SHIFT = "Raman shift (cm⁻¹)"
MAX_CLASSES, MAX_LINES = 6, 10


def spaced(names: Sequence[str], room: int) -> list[str]:
    """As many names as there is room for, evenly from the first to the last."""
    return [names[round(k)] for k in np.linspace(0, len(names) - 1, min(room, len(names)))]


def class_panels(
    wavenumbers: np.ndarray,
    sources: dict[str, tuple[np.ndarray, np.ndarray]],
) -> Figure:
    """A row for each of a few classes, and a column for each source's (spectra, labels)."""
    classes = list(dict.fromkeys(next(iter(sources.values()))[1].tolist()))
    shown = spaced(classes, MAX_CLASSES)
    figure = Figure(figsize=(2 + 5 * len(sources), 0.8 + 1.4 * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), len(sources), sharex=True, sharey="row", squeeze=False)
    for column, (name, (spectra, labels)), colour in zip(
        grid.T, sources.items(), COLOURS, strict=False
    ):
        for axes, label in zip(column, shown, strict=True):
            lines = spectra[labels == label][:MAX_LINES]
            axes.plot(wavenumbers, lines.T, color=colour, linewidth=0.6, alpha=len(lines) ** -0.3)
            axes.set_title(f"{label:.60}, {name}", loc="left", fontsize=9, parse_math=False)
            axes.spines[["top", "right"]].set_visible(False)
            axes.margins(x=0)
        column[-1].set_xlabel(SHIFT)
    if len(shown) < len(classes):
        figure.suptitle(f"({len(shown)} of {len(classes)} classes)")
    figure.supylabel("Intensity", fontsize=10)
    return figure
