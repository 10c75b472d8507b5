"""The report as one HTML page that needs no other file and runs no script."""

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..labels import class_names
from ..plots import spaced
from ..spectra import SpectraSet
from . import score_plots, spectrum_plots
from .copying import COPY, Nearness
from .drawing import embedded
from .summary import Json
from .verdict import effect, signed

# How many classes each picture has room for.
_ROOM = {"ranges": 48, "figures": 8, "map": 10}


def render(
    results: Json, train: SpectraSet, held_out: SpectraSet, made: SpectraSet, nearness: Nearness
) -> str:
    """`train`, `held_out`, `made` and `nearness` are of one split."""
    classes, methods = results["data"]["classes"], results["methods"]
    trained = class_names(np.asarray(made.labels))
    shown = {picture: spaced(trained, room) for picture, room in _ROOM.items()}
    pictures = {
        "scores": embedded(score_plots.scores, results),
        "curve": len(results["curve"]) > 1 and embedded(score_plots.learning_curve, results),
        "ranges": embedded(spectrum_plots.ranges, train, made, shown["ranges"]),
        "figures": embedded(spectrum_plots.raman_figures, train, made, shown["figures"]),
        "map": embedded(spectrum_plots.pca_map, train, held_out, made, shown["map"]),
        "pairs": embedded(spectrum_plots.closest_pairs, train, made, nearness),
    }
    confusions = {
        key: embedded(score_plots.confusion, methods[key], classes)
        for key in dict.fromkeys([results["verdict"]["use"], "network", "network+difframan"])
    }
    environment = Environment(
        loader=PackageLoader("difframan"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signed": signed, "effect": effect}
    return environment.get_template("report.html").render(
        results,
        pictures=pictures,
        confusions=confusions,
        shown={picture: len(names) for picture, names in shown.items()},
        drawn_from=train.wavenumbers[0],
        copy_distance=COPY,
    )
