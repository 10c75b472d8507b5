"""`difframan reproduce`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from .evaluate import add_test_arguments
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


def register(commands: Any) -> None:
    parser = commands.add_parser("reproduce", help="run the experiments of the DiffRaman paper")
    add = parser.add_argument
    add("dataset", metavar="DATA", help=f"a Bacteria-ID folder, or {DATA_HELP}")
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="the folder for the tables and figures; run again to resume",
    )
    add("--quick", action="store_true", help="run everything with tiny models, as a check")
    add("--plan", action="store_true", help="print the plan and the time estimate, and stop")
    add(
        "--protocol",
        choices=("validation", "paper", "both"),
        help="default: validation; paper stops training on the test loss, as the paper did",
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("--only", metavar="NAME", help="table2 to table6, figure2, figure5 to figure10", **several)
    add(
        "--method",
        dest="methods",
        metavar="NAME",
        help="real, da, cvae, cdcgan, ddpm, paper, fast, linear or classifier",
        **several,
    )
    add_test_arguments(parser)
    add("--random-split", action="store_true", help="split 60/40 even if there are replicates")
    add("--seed", type=int, metavar="N", help="default: 0")
    add = parser.add_argument_group("size (by default, the paper's)").add_argument
    add("--real", type=int, metavar="N", help="real spectra in all (default: 300 600)", **several)
    add("--trials", type=int, metavar="N", help="default: 5")
    add("--test-per-class", type=int, metavar="N", help="test on at most N spectra of a class")
    add("--network", choices=("sanet", "resnet", "compact"), help="default: sanet")
    add("--steps", type=int, metavar="N", help="of every network, under the validation protocol")
    add("--pixel-channels", type=int, nargs="+", metavar="N", help="the pixel DDPM's widths")
    add("--pixel-epochs", type=int, metavar="N", help="its training (default: 1000)")
    add("--pixel-sampling-steps", type=int, metavar="N", help="its denoising (default: 500)")
    add_device_argument(parser)
    add_data_arguments(parser)
    add_preprocessing_arguments(parser)
    parser.set_defaults(action=run)


def run(options: argparse.Namespace) -> None:
    from ..evaluation.paper import Design, reproduce
    from ..io.files import user_path
    from ..io.public import bacteria_id

    design, preprocessing = Design(**given(options, Design)), preprocessing_from(options)
    split, test_split = options.split, options.test_split
    if bacteria_id.is_folder(user_path(options.dataset)):  # the paper's section 3.1.1
        split = split or "finetune"
        test_split = test_split or (None if options.test or options.random_split else "test")
    data, test = load_data(options.dataset, options, split=split), None
    if options.test or test_split:
        test = load_data(options.test or options.dataset, options, split=test_split)
    report = reproduce(
        data,
        options.output,
        design,
        test=test,
        preprocessing=preprocessing,
        name=data_name(options.dataset),
        log=lambda line: print(line, file=sys.stderr),
        plan_only=options.plan,
    )
    if report:
        print(f"The results are in {report}")
