"""`difframan composition`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from .identify import (
    add_shared_arguments,
    find_samples,
    load_inputs,
    warnings_as_notes,
    write_results,
)
from .options import DATA_HELP


def register(commands: Any) -> None:
    parser = commands.add_parser("composition", help="say what share of a sample each class is")
    add = parser.add_argument
    add("classifier", metavar="CLASSIFIER", help="a folder or a Hub repo")
    add("data", metavar="DATA", nargs="+", help=DATA_HELP)
    add(
        "--per-sample",
        nargs="?",
        const="",
        default="",
        metavar="COLUMN",
        help="what names the sample (default: a sample column, the files or the folders)",
    )
    add("--plot", type=Path, metavar="FILE", help="draw it, with a map if there are positions")
    add_shared_arguments(parser)
    parser.set_defaults(action=composition)


def composition(options: argparse.Namespace) -> None:
    classifier, data = load_inputs(options)
    samples = find_samples(data, options.per_sample)
    with warnings_as_notes():
        table = classifier.composition(data, samples).round(4)
        figure = options.plot and classifier.plot_composition(data, samples)
    wrote = write_results(table, figure, options)
    print(
        f"Samples: {table['sample'].nunique():,}. A fraction is a share of a sample's spectra, or "
        f"of its Raman signal where single spectra are mixed, and not of its cells.{wrote}",
        file=sys.stderr,
    )
