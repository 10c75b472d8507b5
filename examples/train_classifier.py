"""Train a diagnostic network on the paper's two streams: real spectra, and a pipeline's.

accelerate launch examples/train_classifier.py --dataset DATA --pipeline MODEL --output_dir DIR

`difframan identify` runs the result. For the best accuracy, use `difframan train-classifier`.
"""

import argparse
import sys

from difframan import DiffRamanClassifier, DiffRamanPipeline, SpectraSet
from difframan.cli import run
from difframan.cli.options import preprocessing_from
from difframan.cli.train_classifier import NETWORKS
from difframan.cli.training_options import schedule_changes, script_parser, train_and_save
from difframan.identification.diagnostic import train_diagnostic_model
from difframan.training import Run


def parse_arguments() -> argparse.Namespace:
    parser = script_parser(__doc__, output_dir="out/network")
    add = parser.add_argument
    add("--architecture", choices=NETWORKS, default="compact", help="default: %(default)s")
    add("--pipeline", metavar="MODEL", help="makes the synthetic stream; a folder or a Hub repo")
    add("--synthetic_per_class", type=int, default=200, metavar="N", help="default: %(default)s")
    return parser.parse_args()


def main(options: argparse.Namespace) -> None:
    def train(data: SpectraSet, training_run: Run) -> DiffRamanClassifier:
        if options.pipeline is None and data.synthetic is None:
            print("No --pipeline given: training without a synthetic stream.", file=sys.stderr)
        return train_diagnostic_model(
            data,
            options.architecture,
            training_run,
            pipeline=options.pipeline and DiffRamanPipeline.from_pretrained(options.pipeline),
            synthetic_per_class=options.synthetic_per_class,
            preprocessing=preprocessing_from(options),
            **schedule_changes(options),
        )

    train_and_save(options, "classifier", train)


if __name__ == "__main__":
    sys.exit(run(main, parse_arguments()))
