"""Pictures of what samples hold: their composition, and a map where spectra have positions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .confidence import Predictions

MAX_SAMPLES, MAX_MAPS, MAX_CLASSES = 30, 4, 9
GREY, OTHER = (0.55, 0.55, 0.55), (0.1, 0.1, 0.1)
_PALETTE = np.delete(colormaps["tab10"](np.arange(10))[:, :3], 7, axis=0)  # without its grey


def composition_figure(
    table: pd.DataFrame, predictions: Sequence[Predictions], positions: Sequence[np.ndarray | None]
) -> Figure:
    """A map and bars for each sample with positions; or, if there is none, a stacked bar for each.

    Args:
        table: From `DiffRamanClassifier.composition`.
        predictions: For the spectra of each sample.
        positions: Theirs, shape (n, 2), if they have any.
    """
    samples = table["sample"].unique()
    each = zip(samples, positions, predictions, strict=True)
    maps = {name: (places, own) for name, places, own in each if places is not None}
    shown = list(maps)[:MAX_MAPS] or list(samples[:MAX_SAMPLES])
    table = table[table["sample"].isin(shown)]
    largest = table.groupby("class", sort=False)["fraction"].max()
    coloured = np.sort(np.argsort(-largest.to_numpy()[:-1], kind="stable")[:MAX_CLASSES])
    colours = np.array([*[OTHER] * (len(largest) - 1), GREY])
    colours[coloured] = _PALETTE[: len(coloured)]
    listed = np.r_[coloured, len(largest) - 1]

    if maps:
        figure = Figure(figsize=(10, 3.8 * len(shown)), layout="constrained")
        grid = figure.subplots(len(shown), 2, squeeze=False, width_ratios=(3, 2))
        for (left, right), sample in zip(grid, shown, strict=True):
            _draw_map(left, *maps[sample], colours)
            left.set_title(f"{sample:.60}", loc="left", parse_math=False)
            _draw_bars(right, table[table["sample"] == sample].iloc[listed], colours[listed])
    else:
        figure = Figure(figsize=(10, 2.2 + 0.3 * len(shown)), layout="constrained")
        _draw_stacks(figure.subplots(), table, colours, listed)
    if len(shown) < len(samples):
        figure.suptitle(f"(the first {len(shown)} of {len(samples)} samples)")
    return figure


def _draw_map(
    axes: Axes, positions: np.ndarray, predictions: Predictions, colours: np.ndarray
) -> None:
    """Each pixel has its class's colour, which fades to white with doubt."""
    probabilities, unknown = predictions.probabilities, predictions.unknown
    strength = (probabilities.max(1) * predictions.reliability)[:, None]
    pixels = 1 - (0.15 + 0.85 * strength) * (1 - colours[probabilities.argmax(1)])
    pixels[unknown] = GREY
    # A stage does not return to exactly the same place in each row.
    tolerance = 1e-4 * np.ptp(positions, axis=0).max()
    (xs, columns), (ys, rows) = (_grid_lines(own, tolerance) for own in positions.T)
    if len(xs) * len(ys) <= 4 * len(pixels):
        image = np.zeros((len(ys), len(xs), 4))
        image[rows, columns] = np.c_[pixels, np.ones(len(pixels))]
        step = min(np.diff(own).min() for own in (xs, ys) if len(own) > 1)
        axes.pcolormesh(_edges(xs, step), _edges(ys, step), image, rasterized=True)
    else:
        size = np.clip(20_000 / len(pixels), 1, 80)
        axes.scatter(
            positions[:, 0], positions[:, 1], c=pixels, s=size, linewidths=0, rasterized=True
        )
    axes.set(xlabel="x", ylabel="y", aspect="equal")
    axes.yaxis.set_visible(len(ys) > 1)  # a line scan has no room for its ticks
    axes.ticklabel_format(useOffset=False)


def _grid_lines(values: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, with close ones taken as one, and which of them each value is."""
    distinct = np.unique(values)
    lines = distinct[np.r_[True, np.diff(distinct) > tolerance]]
    return lines, np.searchsorted(lines, values, side="right") - 1


def _edges(centres: np.ndarray, step: float) -> np.ndarray:
    step = np.diff(centres).min() if len(centres) > 1 else step
    return np.r_[centres[0] - step / 2, (centres[1:] + centres[:-1]) / 2, centres[-1] + step / 2]


def _draw_bars(axes: Axes, rows: pd.DataFrame, colours: np.ndarray) -> None:
    fraction, low, high = (100 * rows[name].to_numpy() for name in ("fraction", "low", "high"))
    places = np.arange(len(rows))
    errors = np.abs([fraction - low, high - fraction])
    axes.barh(places, fraction, xerr=errors, color=colours, error_kw={"linewidth": 1})
    axes.set_yticks(places, [f"{name:.30}" for name in rows["class"]], parse_math=False)
    axes.set(xlim=(0, 100), xlabel=f"% of the {rows['share_of'].iloc[0]}, with 90% intervals")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _draw_stacks(axes: Axes, table: pd.DataFrame, colours: np.ndarray, listed: np.ndarray) -> None:
    samples, names = table["sample"].unique(), table["class"].unique()
    fractions = 100 * table["fraction"].to_numpy().reshape(len(samples), -1)
    places, starts = np.arange(len(samples)), fractions.cumsum(1) - fractions
    bars = [
        axes.barh(places, fractions[:, k], left=starts[:, k], color=colour)
        for k, colour in enumerate(colours)
    ]
    axes.set_yticks(places, [f"{name:.40}" for name in samples], parse_math=False)
    axes.set(xlim=(0, 100), xlabel="% of the sample")
    axes.invert_yaxis()
    labels = [f"{names[k]:.30}" for k in listed]
    handles = [bars[k] for k in listed]
    legend = axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
