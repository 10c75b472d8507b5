"""`difframan evaluate`."""

import argparse
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .options import (
    DATA_HELP,
    add_data_arguments,
    add_device_argument,
    add_preprocessing_arguments,
    data_name,
    given,
    load_data,
    preprocessing_from,
)
from .train import add_preset_argument

if TYPE_CHECKING:
    from ..evaluation import Report


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "evaluate", help="find out whether synthetic spectra help, and which model to use"
    )
    add = parser.add_argument
    add("dataset", metavar="DATA", nargs="+", help=DATA_HELP)
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="the folder for the report, its tables and its figures; run again to resume",
    )
    add(
        "--method",
        dest="methods",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="what to compare (default: all of these). classifier, linear, pls-da and pca-lda take "
        "seconds; linear+difframan, network, network+perturbation, network+jitter and "
        "network+difframan take longer",
    )
    add_test_arguments(parser)
    add("--shots", type=int, metavar="N", help="train on at most N real spectra per class")
    add("--seed", type=int, metavar="N", help="default: 0")
    add = parser.add_argument_group(
        "effort (by default, it follows the size of the data)"
    ).add_argument
    add("--folds", type=int, metavar="N", help="the most parts to cut the data into (default: 4)")
    add("--repeats", type=int, metavar="N", help="how often to test on every part")
    add("--curve", type=int, nargs="*", metavar="N", help="fewer shots to try too; none if empty")
    add("--network", choices=("compact", "sanet", "resnet"), help="default: compact")
    add("--steps", type=int, metavar="N", help="the training steps of every network")
    add("--synthetic", type=int, metavar="N", help="spectra to add per class (default: 200)")
    add("--workers", type=int, metavar="N", help="processes (default: one for each core, up to 6)")
    add_preset_argument(parser)
    add_device_argument(parser)
    add_data_arguments(parser)
    add_preprocessing_arguments(parser)
    parser.set_defaults(action=run)


def add_test_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", metavar="DATA", help="test on these spectra, and train on DATA")
    add("--test-split", metavar="NAME", help="what --split is to DATA, for the test spectra")
    add(
        "--include-restored",
        action="store_true",
        help="use restored spectra too; only if the model that restored them never saw them",
    )


def run(options: argparse.Namespace) -> None:
    from ..evaluation import Settings, evaluate
    from ..saving.folders import check_output_folder

    settings = Settings(**given(options, Settings))
    check_output_folder(options.output, "report")
    data, preprocessing = load_data(options.dataset, options), preprocessing_from(options)
    test = load_data(options.test, options, split=options.test_split) if options.test else None
    report = evaluate(
        data,
        options.output,
        test=test,
        settings=settings,
        preprocessing=preprocessing,
        name=data_name(options.dataset),
        log=lambda line: print(line, file=sys.stderr),
    )
    print_verdict(report)


def print_verdict(report: "Report") -> None:
    for paragraph in report.paragraphs:
        plain = paragraph.replace("−", "-")  # a pipe on Windows has no true minus
        print(f"\n{textwrap.fill(plain, 88)}")
    print(f"\nThe report is {report.page}")
