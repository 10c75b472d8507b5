"""`difframan inspect`."""

import argparse
import json
from typing import Any

from . import options as shared


def register(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="show the classes, axis and problems of data")
    parser.add_argument("data", metavar="DATA", nargs="+", help=shared.DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--plot", metavar="FILE", help="draw each class: .png, .svg or .pdf")
    shared.add_data_arguments(parser)
    shared.add_preprocessing_arguments(parser)
    parser.set_defaults(action=inspect)


def inspect(options: argparse.Namespace) -> None:
    from ..io import PICTURE_SUFFIXES, check_output, summary

    if options.plot:
        check_output(options.plot, options.data, PICTURE_SUFFIXES)
    preprocessing = shared.preprocessing_from(options)
    # What other commands refuse is here a finding to show.
    similar = options.similar_labels or "show"
    data = shared.load_data(options.data, options, quiet=True, similar_labels=similar)
    data = preprocessing(data) if preprocessing else data
    if options.plot:
        summary.plot(data, options.plot)
    facts = summary.summarize(data)
    print(json.dumps(facts, indent=2) if options.json else summary.as_text(facts))
