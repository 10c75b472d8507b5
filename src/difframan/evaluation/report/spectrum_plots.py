"""Figures of one split's real and synthetic spectra."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.decomposition import PCA

from ...plots import SHIFT, spaced
from ...preprocessing.duplicates import unit_shapes
from ..drawing import GREY, REAL, SYNTHETIC, WIDTH, short
from ..realism import COPY_DISTANCE
from .synthetic import Realism

_MAX_VECTOR_POINTS = 2000  # longer outlines would make the page very large
_MAX_DOTS = 30  # per class and kind
_MAX_FITTED = 2000  # plenty for two components


def ranges(realism: Realism) -> Figure:
    """Each class's mean, and the band that holds eight spectra in ten."""
    figure, classes = _figure_for_classes(realism, 12)
    columns = 2
    rows = math.ceil(len(classes) / columns)
    figure.set_size_inches(WIDTH, 0.8 + rows * 3.8 / columns)
    for place, name in enumerate(classes):
        axes = figure.add_subplot(rows, columns, place + 1)
        for data, colour, width in (
            (realism.train, REAL, 1.3),
            (realism.synthetic, SYNTHETIC, 0.7),
        ):
            own, axis = data.spectra[data.labels == name], data.wavenumbers
            low, high = np.quantile(own, [0.1, 0.9], axis=0)
            band = axes.fill_between(axis, low, high, color=colour, alpha=0.22, lw=0)
            band.set_rasterized(len(axis) > _MAX_VECTOR_POINTS)
            axes.plot(axis, own.mean(axis=0), color=colour, linewidth=width)
        axes.set_title(short(name, 40))
        axes.margins(x=0)
        axes.tick_params(labelsize=8)
        if place >= len(classes) - columns:
            axes.set_xlabel(SHIFT)
    figure.supylabel("Intensity", fontsize=10)
    _legend(figure, {"Real (training)": REAL, "Synthetic": SYNTHETIC})
    return figure


def raman_figures(realism: Realism) -> Figure:
    """A column for each class: two real spectra and two synthetic, folded into squares."""
    from ...models.figures import fold, unit_range  # imports PyTorch

    figure, classes = _figure_for_classes(realism, 8)
    figure.set_size_inches(WIDTH, 0.5 + 4 * min(1.4, (WIDTH - 0.4) / len(classes)))
    grid = figure.subplots(4, len(classes), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for column, name in zip(grid.T, classes, strict=True):
        kinds = realism.train, realism.synthetic
        spectra = np.concatenate([data.spectra[data.labels == name][:2] for data in kinds])
        for axes, picture in zip(column, fold(unit_range(spectra)), strict=True):
            axes.imshow(picture, cmap="magma", vmin=0, vmax=1, interpolation="none")
            axes.spines[:].set_visible(False)
        column[0].set_title(short(name, 16), loc="center", fontsize=9)
    for row, axes in enumerate(grid[:, 0]):
        axes.set_ylabel("Real" if row < 2 else "Synthetic", color=REAL if row < 2 else SYNTHETIC)
    return figure


def pca_map(realism: Realism) -> Figure:
    """The three kinds of spectra, on the two main components of the real training spectra."""
    pca = PCA(2, random_state=0).fit(unit_shapes(realism.train.spectra[:_MAX_FITTED]))
    first, second = (f"{share:.0%} of the variance" for share in pca.explained_variance_ratio_)
    figure, classes = _figure_for_classes(realism, 10)
    figure.set_size_inches(WIDTH, 4.2)
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    colours = colormaps["tab10"](range(len(classes)))
    kinds = {
        "Real (training)": realism.train,
        "Synthetic": realism.synthetic,
        "Real (held out)": realism.held_out,
    }
    for axes, (title, data) in zip(panels, kinds.items(), strict=True):
        for name, colour in zip(classes, colours, strict=True):
            rows = np.flatnonzero(data.labels == name)[:_MAX_DOTS]
            dots = (unit_shapes(data.spectra[rows]) - pca.mean_) @ pca.components_.T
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


def closest_pairs(realism: Realism) -> Figure:
    """The three synthetic spectra most like a training spectrum, and all the distances."""
    real, synthetic, nearest = realism.train, realism.synthetic, realism.neighbours
    figure = Figure((WIDTH, 5.2))
    grid = figure.add_gridspec(3, 2, width_ratios=(5, 2))
    for place, row in enumerate(np.argsort(nearest.distances)[:3]):
        axes = figure.add_subplot(grid[place, 0])
        pair = np.stack([real.spectra[nearest.rows[row]], synthetic.spectra[row]])
        original, copy = unit_shapes(pair)
        gap = copy - original
        below = min(original.min(), copy.min()) - gap.max()
        for line, colour in ((original, REAL), (copy, SYNTHETIC), (gap + below, GREY)):
            axes.plot(real.wavenumbers, line, color=colour, linewidth=0.7)
        name = short(np.asarray(synthetic.labels)[row], 40)
        axes.set(title=f"{name}: distance {nearest.distances[row]:.2f}", yticks=[])
        axes.spines["left"].set_visible(False)
        axes.margins(x=0)
    axes.set_xlabel(SHIFT)

    axes = figure.add_subplot(grid[:, 1])
    rng = np.random.default_rng(0)
    for place, (own, colour) in enumerate(
        [(nearest.distances, SYNTHETIC), (realism.held_out_neighbours.distances, REAL)]
    ):
        spread = place + rng.uniform(-0.3, 0.3, len(own))
        axes.scatter(spread, own, s=10, color=colour, alpha=0.5, linewidths=0)
    axes.axhspan(0, COPY_DISTANCE, color="#b3362b", alpha=0.1, linewidth=0)
    axes.text(
        1.55, COPY_DISTANCE / 2, "near-copies", ha="right", va="center", fontsize=8, color="#b3362b"
    )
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


def _figure_for_classes(realism: Realism, limit: int) -> tuple[Figure, list[str]]:
    """An empty figure, and the classes that it has room for. Its title says if some are missing."""
    names = realism.synthetic.classes
    figure = Figure()
    if len(names) > limit:
        figure.suptitle(f"{limit} of {len(names)} classes", x=0.01, ha="left", fontsize=10)
    return figure, spaced(names, limit)
