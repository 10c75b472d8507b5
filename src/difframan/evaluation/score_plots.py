"""Pictures of the figures in report.json."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .drawing import GREY, REAL, SYNTHETIC, WIDTH, short
from .summary import Json

_MODEL_COLOURS = {"classifier": "#2e7d5b", "linear": "#7a5ea8", "network": REAL}
_MOST_NUMBERED, _MOST_NAMED = 12, 60


def scores(results: Json) -> Figure:
    """Each method's accuracy, and what its synthetic spectra add."""
    methods = results["methods"]
    figure = Figure((WIDTH, 0.9 + 0.42 * len(methods)))
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for row, method in enumerate(methods.values()):
        colour = _colour(method)
        left.plot(method["by_split"], [row] * len(method["by_split"]), "|", color=GREY, alpha=0.6)
        drawn = [(left, method["accuracy"])]
        if method["generator"]:
            drawn.append((right, method["gain_over"][method["model"]]))
        for axes, estimate in drawn:
            ends = estimate["low"], estimate["high"]
            axes.hlines(row, *ends, color=colour, linewidth=6, alpha=0.3)
            axes.plot(estimate["mean"], row, "o", color=colour, markersize=8, clip_on=False)
    left.set_yticks(range(len(methods)), [method["title"] for method in methods.values()])
    left.set(xlabel="Balanced accuracy (%)", ylim=(len(methods) - 0.5, -0.5))
    left.set_xlim(right=min(left.get_xlim()[1], 100))
    right.axvline(0, color="#222", linewidth=0.8)
    right.set_xlabel("Gain from the synthetic spectra (points)")
    for axes in (left, right):
        axes.grid()
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    return figure


def learning_curve(results: Json) -> Figure:
    curve = results["curve"]
    sizes = np.array([point["real_per_class"] for point in curve])
    figure = Figure((WIDTH, 3.6))
    axes = figure.subplots()
    for place, key in enumerate(keys := curve[0]["accuracy"]):
        method = results["methods"][key]
        mean, low, high = (
            [p["accuracy"][key][end] for p in curve] for end in ("mean", "low", "high")
        )
        # Side by side, so that the intervals do not hide one another.
        beside = sizes * (sizes[-1] / sizes[0]) ** (0.012 * (place - (len(keys) - 1) / 2))
        axes.vlines(beside, low, high, color=_colour(method), linewidth=3, alpha=0.25)
        axes.plot(beside, mean, "o-", color=_colour(method), label=method["title"], clip_on=False)
    axes.axhline(results["design"]["chance"], color=GREY, linestyle=":", label="Guessing")
    axes.set(xscale="log", ylim=(0, 100))
    axes.set(xlabel="Real spectra per class in training", ylabel="Balanced accuracy (%)")
    axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
    axes.minorticks_off()
    axes.grid(axis="y")
    figure.legend(loc="outside right center")
    return figure


def confusion(method: Json, classes: list[str]) -> Figure:
    figure = Figure((confusion_side(classes),) * 2)
    draw_confusion(figure.subplots(), np.array(method["confusion"], dtype=float), classes)
    return figure


def confusion_side(classes: list[str]) -> float:
    return 4.2 if len(classes) <= _MOST_NUMBERED else 6.5


def draw_confusion(axes: Axes, table: np.ndarray, classes: list[str]) -> None:
    count = len(classes)
    axes.imshow(table, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    named = range(count if count <= _MOST_NAMED else 0)
    names, size = [short(classes[k], 20) for k in named], min(10, 260 / count)
    axes.set_xticks(named, names, rotation=45, ha="right", rotation_mode="anchor", fontsize=size)
    axes.set_yticks(named, names, fontsize=size)
    axes.set(xlabel="Named as", ylabel="True class")
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#d5dade")
    for row, column in np.argwhere(table >= 0.5) if count <= _MOST_NUMBERED else ():
        colour = "white" if table[row, column] > 55 else "#222"
        style = {"color": colour, "fontsize": min(10, 85 / count), "ha": "center", "va": "center"}
        axes.text(column, row, f"{table[row, column]:.0f}", style)


def _colour(method: Json) -> str:
    if method["generator"] is None:
        return _MODEL_COLOURS[method["model"]]
    return SYNTHETIC if method["generator"] == "difframan" else GREY
