"""Figures of the scores."""

import math

import numpy as np
from matplotlib.figure import Figure

from ...plots import spaced
from ..drawing import GREY, REAL, SYNTHETIC, WIDTH, confusion_side, draw_confusion, short
from ..roc import FALSE_POSITIVE_RATES
from .predictions import Predictions
from .summary import Json

_MODEL_COLOURS = {
    "classifier": "#2e7d5b",
    "linear": "#7a5ea8",
    "pls-da": "#b5517d",
    "pca-lda": "#2a93a8",
    "network": REAL,
}
_MAX_ROC_PANELS = 12


def accuracy(results: Json) -> Figure:
    """Each method's accuracy, and what its synthetic spectra add."""
    methods = results["methods"]
    figure = Figure((WIDTH, 0.9 + 0.42 * len(methods)))
    ratios = (3, 2) if any(method["generator"] for method in methods.values()) else (1,)
    panels = figure.subplots(1, len(ratios), sharey=True, width_ratios=ratios, squeeze=False)[0]
    left, right = panels[0], panels[-1]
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
    if right is not left:
        right.axvline(0, color="#222", linewidth=0.8)
        right.set_xlabel("Gain from the synthetic spectra (points)")
    for axes in panels:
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


def roc_curves(key: str, method: Json, spectra: Predictions, samples: Predictions | None) -> Figure:
    """A panel for each class against the rest, with the point where the method names it."""
    classes = spectra.study.classes
    tested = [name for name, own in zip(classes, method["by_class"], strict=True) if own]
    shown = spaced(tested, _MAX_ROC_PANELS)
    columns = min(len(shown), 3 if len(shown) <= 6 else 4)
    rows = math.ceil(len(shown) / columns)
    figure = Figure((WIDTH, 0.7 + rows * min(WIDTH / columns, 3.6)))
    levels = [("Per spectrum", spectra, method, REAL)]
    if samples:
        levels.append(("Per sample", samples, method["per_sample"], _MODEL_COLOURS["classifier"]))
    for place, name in enumerate(shown):
        axes, index = figure.add_subplot(rows, columns, place + 1), classes.index(name)
        axes.plot([0, 100], [0, 100], color=GREY, linestyle=":", linewidth=0.8)
        for title, predictions, scores, colour in levels:
            positive, own = predictions.held_out.truth == index, scores["by_class"][index]
            curve = predictions.bootstrap.curve(positive, predictions.probabilities[key][:, index])
            rates, (sensitivity, low, high) = 100 * FALSE_POSITIVE_RATES, 100 * curve
            label = f"{title}: AUC {own['auc']['mean'] / 100:.2f}"
            axes.fill_between(rates, low, high, color=colour, alpha=0.13, linewidth=0)
            axes.plot([0, *rates], [0, *sensitivity], color=colour, label=label, clip_on=False)
            point = 100 - own["specificity"]["mean"], own["sensitivity"]["mean"]
            axes.plot(*point, "o", color=colour, markeredgecolor="white", clip_on=False)
        axes.set(title=short(name), xlim=(0, 100), ylim=(0, 100), box_aspect=1)
        axes.set(xticks=(0, 50, 100), yticks=(0, 50, 100))
        axes.legend(loc="lower right", fontsize=8, handlelength=1)
    part = f" ({len(shown)} of {len(tested)} classes)" if len(shown) < len(tested) else ""
    figure.suptitle(method["title"] + part, fontsize=10)
    figure.supxlabel("100 − specificity (%)", fontsize=10)
    figure.supylabel("Sensitivity (%)", fontsize=10)
    return figure


def _colour(method: Json) -> str:
    if method["generator"] is None:
        return _MODEL_COLOURS[method["model"]]
    return SYNTHETIC if method["generator"] == "difframan" else GREY
