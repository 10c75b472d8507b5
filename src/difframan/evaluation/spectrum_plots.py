"""Pictures of one split's real and synthetic spectra."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.decomposition import PCA

from ..models.figures import fold, unit_range
from ..plots import SHIFT
from ..spectra import SpectraSet
from .copying import COPY, Nearness
from .drawing import GREY, REAL, SYNTHETIC, WIDTH, short
from .duplicates import shapes

_MOST_DOTS = 30  # per class and kind
_MOST_FITTED = 2000  # plenty for two components


def ranges(real: SpectraSet, made: SpectraSet, classes: Sequence[str]) -> Figure:
    """Each class's mean, and the band that holds eight spectra in ten."""
    columns = 2 if len(classes) <= 12 else 3
    rows = math.ceil(len(classes) / columns)
    figure = Figure((WIDTH, 0.8 + rows * 3.8 / columns))
    for place, name in enumerate(classes):
        axes = figure.add_subplot(rows, columns, place + 1)
        for data, colour, width in ((real, REAL, 1.3), (made, SYNTHETIC, 0.7)):
            own, axis = data.spectra[data.labels == name], data.wavenumbers
            low, high = np.quantile(own, [0.1, 0.9], axis=0)
            axes.fill_between(axis, low, high, color=colour, alpha=0.22, lw=0, rasterized=True)
            axes.plot(axis, own.mean(axis=0), color=colour, linewidth=width, rasterized=True)
        axes.set_title(short(name, 40))
        axes.margins(x=0)
        axes.tick_params(labelsize=8)
        if place >= len(classes) - columns:
            axes.set_xlabel(SHIFT)
    figure.supylabel("Intensity", fontsize=10)
    _legend(figure, {"Real (training)": REAL, "Synthetic": SYNTHETIC})
    return figure


def raman_figures(real: SpectraSet, made: SpectraSet, classes: Sequence[str]) -> Figure:
    """A column for each class: two real spectra and two synthetic, folded into squares."""
    figure = Figure((WIDTH, 0.4 + 4 * min(1.4, (WIDTH - 0.4) / len(classes))))
    grid = figure.subplots(4, len(classes), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for column, name in zip(grid.T, classes, strict=True):
        spectra = np.concatenate([data.spectra[data.labels == name][:2] for data in (real, made)])
        for axes, picture in zip(column, fold(unit_range(spectra)), strict=True):
            axes.imshow(picture, cmap="magma", vmin=0, vmax=1, interpolation="none")
            axes.spines[:].set_visible(False)
        column[0].set_title(short(name, 16), loc="center", fontsize=9)
    for row, axes in enumerate(grid[:, 0]):
        axes.set_ylabel("Real" if row < 2 else "Synthetic", color=REAL if row < 2 else SYNTHETIC)
    return figure


def pca_map(
    real: SpectraSet, held_out: SpectraSet, made: SpectraSet, classes: Sequence[str]
) -> Figure:
    """The three kinds of spectra, on the two main components of the real training spectra."""
    pca = PCA(2, random_state=0).fit(shapes(real.spectra[:_MOST_FITTED]))
    first, second = (f"{share:.0%} of the variance" for share in pca.explained_variance_ratio_)
    figure = Figure((WIDTH, 4.2))
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    colours = colormaps["tab10"](range(len(classes)))
    kinds = {"Real (training)": real, "Synthetic": made, "Real (held out)": held_out}
    for axes, (title, data) in zip(panels, kinds.items(), strict=True):
        for name, colour in zip(classes, colours, strict=True):
            rows = np.flatnonzero(data.labels == name)[:_MOST_DOTS]
            dots = (shapes(data.spectra[rows]) - pca.mean_) @ pca.components_.T
            axes.scatter(*dots.T, s=18, color=colour, alpha=0.8, linewidths=0)
        axes.set(title=title, xticklabels=[], yticklabels=[])
        axes.tick_params(length=0)
        axes.grid()
    panels[1].set_xlabel(f"Component 1 ({first})")
    panels[0].set_ylabel(f"Component 2 ({second})")
    marks = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours]
    names = [short(name, 20) for name in classes]
    figure.legend(marks, names, loc="outside lower center", ncols=6 if len(classes) == 6 else 5)
    return figure


def closest_pairs(real: SpectraSet, made: SpectraSet, nearness: Nearness) -> Figure:
    """The three synthetic spectra most like a training spectrum, and all the distances."""
    figure = Figure((WIDTH, 5.2))
    grid = figure.add_gridspec(3, 2, width_ratios=(5, 2))
    for place, row in enumerate(np.argsort(nearness.synthetic)[:3]):
        axes = figure.add_subplot(grid[place, 0])
        original, copy = shapes(np.stack([real.spectra[nearness.nearest[row]], made.spectra[row]]))
        gap = copy - original
        below = min(original.min(), copy.min()) - gap.max()
        for line, colour in ((original, REAL), (copy, SYNTHETIC), (gap + below, GREY)):
            axes.plot(real.wavenumbers, line, color=colour, linewidth=0.7, rasterized=True)
        name = short(np.asarray(made.labels)[row], 40)
        axes.set(title=f"{name}: distance {nearness.synthetic[row]:.2f}", yticks=[])
        axes.spines["left"].set_visible(False)
        axes.margins(x=0)
    axes.set_xlabel(SHIFT)

    axes = figure.add_subplot(grid[:, 1])
    rng = np.random.default_rng(0)
    for place, (own, colour) in enumerate(
        [(nearness.synthetic, SYNTHETIC), (nearness.held_out, REAL)]
    ):
        spread = place + rng.uniform(-0.3, 0.3, len(own))
        axes.scatter(spread, own, s=10, color=colour, alpha=0.5, linewidths=0, rasterized=True)
    axes.axhspan(0, COPY, color="#b3362b", alpha=0.1, linewidth=0)
    axes.text(1.55, COPY / 2, "near-copies", ha="right", va="center", fontsize=8, color="#b3362b")
    axes.set_yscale("asinh")
    axes.minorticks_off()
    axes.set(xlim=(-0.6, 1.6), ylim=(0, max(2, axes.get_ylim()[1])))
    ticks = [tick for tick in (0, 0.5, 1, 2, 5, 10, 100) if tick <= axes.get_ylim()[1]]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xticks([0, 1], ["Synthetic", "Held-out real"])
    axes.set_ylabel("Distance to the nearest training spectrum")
    _legend(figure, {"Real": REAL, "Synthetic": SYNTHETIC, "Their difference": GREY})
    return figure


def _legend(figure: Figure, colours: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour, linewidth=2.5) for colour in colours.values()]
    figure.legend(lines, list(colours), loc="outside upper right", ncols=len(lines))
