"""`difframan convert`."""

import argparse
import sys
from typing import Any

from . import options as shared


def register(commands: Any) -> None:
    parser = commands.add_parser("convert", help="gather spectra into one file")
    parser.add_argument("data", metavar="DATA", nargs="+", help=shared.DATA_HELP)
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=".csv, .tsv, .xlsx, .npz or .parquet"
    )
    shared.add_data_arguments(parser)
    shared.add_preprocessing_arguments(parser)
    parser.set_defaults(action=convert)


def convert(options: argparse.Namespace) -> None:
    from ..io import check_output
    from ..io.block import counted

    references = [options.calibrate, options.substrate, options.emsc]
    inputs = [*options.data, *references, options.sample_sheet, options.wavenumbers]
    check_output(options.output, filter(None, inputs))
    preprocessing = shared.preprocessing_from(options)
    data = shared.load_data(options.data, options, quiet=True)
    data = preprocessing(data) if preprocessing else data
    shared.print_notices(data)
    path = data.save(options.output)
    print(
        f"wrote {counted(len(data))} of {len(data.wavenumbers):,} points to {path}", file=sys.stderr
    )
