"""`difframan inspect` and `difframan convert`."""

import argparse
import json
import sys
from typing import Any

from ..errors import DiffRamanError
from . import options as shared

_PICTURES = (".png", ".svg", ".pdf")


def register(commands: Any) -> None:
    inspect = commands.add_parser("inspect", help="show the classes, axis and problems of data")
    inspect.add_argument("--json", action="store_true", help="print JSON instead of text")
    inspect.add_argument("--plot", metavar="FILE", help="draw each class: .png, .svg or .pdf")
    inspect.set_defaults(action=_inspect)
    convert = commands.add_parser("convert", help="gather spectra into one file")
    convert.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=".csv, .tsv, .xlsx, .npz or .parquet"
    )
    convert.set_defaults(action=_convert)
    for parser in (inspect, convert):
        parser.add_argument("data", metavar="DATA", help=shared.DATA_HELP)
        shared.add_data_arguments(parser)
        shared.add_preprocessing_arguments(parser)


def _inspect(options: argparse.Namespace) -> None:
    from ..io import summary
    from ..io.files import user_path
    from ..io.writing import check_not_input

    picture = user_path(options.plot) if options.plot else None
    if picture and picture.suffix.lower() not in _PICTURES:
        raise DiffRamanError(f"{picture}: the name must end in one of {', '.join(_PICTURES)}")
    treatment = shared.preprocessing_from(options)
    # What other commands refuse is here a finding to show.
    similar = options.similar_labels or "show"
    data = shared.load_data(options.data, options, quiet=True, similar_labels=similar)
    data = treatment(data) if treatment else data
    if picture:
        check_not_input(picture, data.sources)
        summary.plot(data, picture)
    facts = summary.summarize(data)
    print(json.dumps(facts, indent=2) if options.json else summary.as_text(facts))


def _convert(options: argparse.Namespace) -> None:
    from ..io import check_output
    from ..io.block import counted
    from ..io.files import user_path

    named = [options.data, options.calibrate, options.sample_sheet, options.wavenumbers]
    check_output(options.output, [user_path(name) for name in named if name])
    treatment = shared.preprocessing_from(options)
    data = shared.load_data(options.data, options)
    data = treatment(data) if treatment else data
    path = data.save(options.output)
    print(
        f"wrote {counted(len(data))} of {len(data.wavenumbers):,} points to {path}", file=sys.stderr
    )
