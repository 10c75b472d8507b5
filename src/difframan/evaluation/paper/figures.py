"""The paper's Figures 2 and 5 to 10."""

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...io import SpectraSet
from ...labels import class_ids
from ...models.figures import WHITE, PaperCodec
from ...plots import SHIFT, spaced
from ..drawing import GREY, REAL, SYNTHETIC, WIDTH, confusion_side, draw_confusion, short
from ..realism import without_laser_line
from .design import TITLES, title
from .grid import Grid
from .tasks import is_bacteria_id

_PAPERS_CLASSES = ["E. faecalis 2", "MSSA 3", "S. lugdunensis", "Group C Strep."]
_COLOURS = dict(zip(TITLES, [GREY, *colormaps["tab10"](range(7)), "#222"], strict=True))
_MAX_DOTS, _MAX_NAMED = 30, 12


def transformation(grid: Grid) -> Figure:
    """Figure 2."""
    real, classes = grid.real(grid.sizes[0]), _shown_classes(grid)
    figure = Figure((WIDTH, 0.9 + 1.6 * len(classes)))
    panels = figure.subplots(len(classes), 2, width_ratios=(5, 1), squeeze=False)
    for (left, right), name in zip(panels, classes, strict=True):
        spectrum = real.spectra[real.labels == name][:1]
        left.plot(real.wavenumbers, spectrum[0], color=REAL, linewidth=0.8)
        left.set(title=short(name, 60), xmargin=0)
        _draw_figure(right, spectrum)
    left.set_xlabel(SHIFT)
    return figure


def mean_figures(grid: Grid) -> Figure:
    """Figure 5."""
    sources, classes = _sources(grid), _shown_classes(grid)
    figure = Figure((max(6, 1.6 * len(sources)), 0.9 + 1.5 * len(classes)))
    panels = figure.subplots(len(classes), len(sources), squeeze=False)
    for row, name in zip(panels, classes, strict=True):
        for axes, data in zip(row, sources.values(), strict=True):
            _draw_figure(axes, data.spectra[data.labels == name])
        row[0].set_ylabel(short(name, 18))
    for axes, source in zip(panels[0], sources, strict=True):
        axes.set_title(source, loc="center")
    return figure


def ranges(grid: Grid) -> Figure:
    """Figure 6."""
    sources, classes = _sources(grid), _shown_classes(grid)
    figure = Figure((WIDTH, 1.1 + 1.2 * len(sources)))
    panels = figure.subplots(len(sources), len(classes), sharex=True, sharey="col", squeeze=False)
    for row, (source, whole) in zip(panels, sources.items(), strict=True):
        data, colour = without_laser_line(whole), REAL if source == "Real" else SYNTHETIC
        for axes, name in zip(row, classes, strict=True):
            own, axis = data.spectra[data.labels == name], data.wavenumbers
            mean, deviation = own.mean(axis=0), own.std(axis=0, ddof=1)
            axes.fill_between(axis, mean - deviation, mean + deviation, fc=colour, alpha=0.3)
            axes.plot(axis, mean, color=colour, linewidth=0.6)
            axes.set(xmargin=0, yticks=[])
        row[0].set_ylabel(source.replace(" ", "\n"))
    for top, bottom, name in zip(panels[0], panels[-1], classes, strict=True):
        top.set_title(short(name))
        bottom.set_xlabel(SHIFT)
    return figure


def task_confusions(grid: Grid) -> Figure:
    """Figure 7."""
    tasks, (shots,) = grid.tasks, grid.sizes
    sides = [confusion_side(task.names) for task in tasks]
    figure = Figure((sides[0] * len(grid.methods) + 3, 0.5 + sum(sides)))
    widths = [sides[0]] * len(grid.methods) + [3]
    panels = figure.subplots(
        len(tasks), len(widths), squeeze=False, width_ratios=widths, height_ratios=sides
    )
    for (*matrices, bars), task in zip(panels, tasks, strict=True):
        for place, (axes, method) in enumerate(zip(matrices, grid.methods, strict=True)):
            draw_confusion(axes, grid.confusion(task, method, shots), task.names)
            axes.set_title(f"{title(method)}: {task.title}")
            _draw_bar(bars, place, 0.7, grid.accuracy(task, method, shots), method)
        names = [title(method).replace(" ", "\n") for method in grid.methods]
        bars.set_xticks(range(len(names)), names)
    return figure


def by_amount(grid: Grid) -> Figure:
    """Figure 8."""
    figure = Figure((WIDTH, 4.2))
    axes, width = figure.subplots(), 0.8 / len(grid.methods)
    amounts = [(shots, ratio) for shots in grid.sizes for ratio in grid.ratios]
    for group, amount in enumerate(amounts):
        for place, method in enumerate(grid.methods):
            scores = grid.accuracy(grid.tasks[0], method, *amount)
            _draw_bar(axes, group - 0.4 + (place + 0.5) * width, width, scores, method)
    axes.set_xticks(range(len(amounts)), [grid.amounts(*amount) for amount in amounts])
    axes.set_xlabel("Real + synthetic spectra")
    axes.legend(
        handles=axes.containers[: len(grid.methods)], loc="center left", bbox_to_anchor=(1, 0.5)
    )
    return figure


def method_confusions(grid: Grid) -> Figure:
    """Figure 9."""
    task = grid.tasks[0]
    figure, panels = _panel_for_each_method(grid, confusion_side(task.names))
    for axes, method in zip(panels, grid.methods, strict=True):
        draw_confusion(axes, grid.confusion(task, method, grid.sizes[0]), task.names)
    return figure


def feature_maps(grid: Grid) -> Figure:
    """Figure 10."""
    (shots,), classes = grid.sizes, grid.classes
    figure, panels = _panel_for_each_method(grid, 3.6)
    palette = colormaps["tab10"](range(10))
    if len(classes) > len(palette):
        palette = colormaps["turbo"](np.linspace(0, 1, len(classes)))
    tested = grid.targets(0)
    for axes, method in zip(panels, grid.methods, strict=True):
        test, synthetic = np.split(grid.results("map", method, shots)[0], [len(tested)])
        asked = class_ids(grid.synthetic(method, shots).labels, classes)
        for index, (name, colour) in enumerate(zip(classes, palette, strict=False)):
            dots = test[tested == index][:_MAX_DOTS]
            triangles = synthetic[asked == index][:_MAX_DOTS]
            axes.plot(
                *dots.T, "o", ms=4, color=colour, alpha=0.6, mew=0, label=f" {short(name, 20)}"
            )
            axes.plot(*triangles.T, "^", ms=5, color=colour, mec="#222", mew=0.4)
        axes.set(xticks=[], yticks=[], xlabel="Component 1", ylabel="Component 2")
    if len(classes) <= _MAX_NAMED:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", markerscale=2)
    return figure


def _shown_classes(grid: Grid) -> list[str]:
    classes = grid.classes
    return _PAPERS_CLASSES if is_bacteria_id(classes) else spaced(classes, 4)


def _sources(grid: Grid) -> dict[str, SpectraSet]:
    (shots,) = grid.sizes
    return {"Real": grid.real(shots)} | {title(m): grid.synthetic(m, shots) for m in grid.methods}


def _draw_figure(axes: Axes, spectra: np.ndarray) -> None:
    """The mean of the spectra's Raman figures."""
    pixels = PaperCodec(spectra.shape[1], []).picture(spectra).mean(axis=0)
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=WHITE, interpolation="none")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def _draw_bar(axes: Axes, place: float, width: float, scores: np.ndarray, method: str) -> None:
    """The mean, with a dot for each trial."""
    mean = pd.Series(scores).mean()
    axes.bar(place, mean, 0.92 * width, color=_COLOURS[method], alpha=0.8, label=title(method))
    axes.plot([place] * len(scores), scores, ".", color="#222", markersize=4, clip_on=False)
    axes.set(ylim=(0, 100), ylabel="Accuracy (%)")
    axes.grid(True, axis="y")


def _panel_for_each_method(grid: Grid, side: float) -> tuple[Figure, list[Axes]]:
    columns = min(len(grid.methods), 3)
    rows = math.ceil(len(grid.methods) / columns)
    figure = Figure((max(6, side * columns), 0.5 + side * rows))
    return figure, [
        figure.add_subplot(rows, columns, place + 1, title=title(method))
        for place, method in enumerate(grid.methods)
    ]
