"""The figures as PNG and SVG files, and one HTML page that needs no other file or script."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from ..drawing import figure_style
from ..methods import METHODS
from ..realism import COPY_DISTANCE
from . import score_plots, spectrum_plots
from .predictions import Predictions
from .summary import Json
from .synthetic import Realism
from .verdict import effect, signed

PNG_DPI = 200
_NAMES = ("accuracy", "learning-curve", "roc", "ranges", "raman-figures", "pca", "closest-pairs")
# Every file that a report may have in its folder of figures.
FIGURE_FILES = [
    f"figures/{name}.{suffix}"
    for name in (*_NAMES, *(f"confusion-{key}" for key in METHODS))
    for suffix in ("png", "svg")
]


def write(
    folder: Path,
    results: Json,
    spectra: Predictions,
    samples: Predictions | None,
    realism: Realism | None,
) -> None:
    (folder / "figures").mkdir()
    with figure_style():
        figures = {
            name: _save(figure, folder / "figures", name)
            for name, figure in _figures(results, spectra, samples, realism)
        }
    environment = Environment(
        loader=PackageLoader("difframan"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signed": signed, "effect": effect}
    page = environment.get_template("report.html").render(
        results, figures=figures, registry=METHODS, copy_distance=COPY_DISTANCE
    )
    (folder / "report.html").write_text(page, "utf-8", "replace")


def _figures(
    results: Json, spectra: Predictions, samples: Predictions | None, realism: Realism | None
) -> Iterator[tuple[str, Figure]]:
    methods, best = results["methods"], results["verdict"]["use"]
    yield "accuracy", score_plots.accuracy(results)
    if len(results["curve"]) > 1:
        yield "learning-curve", score_plots.learning_curve(results)
    if any(methods[best]["by_class"]):
        yield "roc", score_plots.roc_curves(best, methods[best], spectra, samples)
    for key in dict.fromkeys([best, "network", "network+difframan"]):
        if key in methods:
            yield f"confusion-{key}", score_plots.confusion(methods[key], spectra.study.classes)
    if realism:
        yield "ranges", spectrum_plots.ranges(realism)
        yield "raman-figures", spectrum_plots.raman_figures(realism)
        yield "pca", spectrum_plots.pca_map(realism)
        yield "closest-pairs", spectrum_plots.closest_pairs(realism)


def _save(figure: Figure, folder: Path, name: str) -> str:
    """Write both files, and return the SVG as an image's address. An image can run no script."""
    svg, no_metadata = folder / f"{name}.svg", dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(svg, dpi=150, metadata=no_metadata)
    figure.set_layout_engine("none")  # working the layout out again would double the time
    figure.savefig(folder / f"{name}.png", dpi=PNG_DPI, pil_kwargs={"compress_level": 3})
    return f"data:image/svg+xml;base64,{b64encode(svg.read_bytes()).decode()}"
