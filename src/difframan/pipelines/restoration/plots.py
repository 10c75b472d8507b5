"""Spectra before and after restoring."""

import numpy as np
from matplotlib.figure import Figure

from ...plots import COLOURS, SHIFT
from .pipeline import DiffRamanRestoreOutput

MAX_PANELS = 4


def before_and_after(result: DiffRamanRestoreOutput) -> Figure:
    """The spectra with the most filled points, and then the noisiest for their size."""
    noisiness = result.noise / (result.spectra.std(axis=1) + result.noise)
    most_filled = np.argsort(-result.mask.sum(axis=1), kind="stable")[: MAX_PANELS // 2]
    ranked = [*most_filled[result.mask[most_filled].any(axis=1)], *np.argsort(-noisiness)]
    rows, order = list(dict.fromkeys(ranked))[:MAX_PANELS], result.wavenumbers.argsort()
    axis = result.wavenumbers[order]

    figure = Figure(figsize=(11, 1 + 1.9 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), sharex=True, squeeze=False)[:, 0]
    for axes, row in zip(panels, rows, strict=True):
        arrays = result.measured, result.spectra, result.low, result.high, result.mask
        measured, restored, low, high, filled = (array[row, order] for array in arrays)
        axes.fill_between(axis, low, high, color=COLOURS[0], alpha=0.25, lw=0, label="uncertainty")
        axes.plot(axis, restored, color=COLOURS[0], lw=1, label="restored", zorder=3)
        axes.plot(
            axis,
            np.where(filled, restored, np.nan),
            color=COLOURS[1],
            lw=2,
            label="filled in",
            zorder=4,
        )
        bottom, top = axes.get_ylim()  # a cosmic ray would flatten all the rest
        axes.plot(axis, measured, color="0.65", lw=0.6, label="measured", zorder=0)
        axes.set_ylim(bottom - 2 * result.noise[row], top + 2 * result.noise[row])
        axes.set_title(f"spectrum {row + 1}, noise {result.noise[row]:.3g}", loc="left", fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
    panels[-1].set_xlabel(SHIFT)
    figure.supylabel("Intensity", fontsize=10)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False
    )
    return figure
