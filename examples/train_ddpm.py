"""Train a DiffRaman pipeline: both stages, or the DDPM alone on top of --vqvae.

accelerate launch examples/train_ddpm.py --dataset DATA --output_dir DIR
"""

import argparse
import sys

from difframan.cli import run
from difframan.cli.train import add_preset_argument, add_source_arguments, train
from difframan.cli.training_options import script_parser


def parse_arguments() -> argparse.Namespace:
    parser = script_parser(__doc__, output_dir="out/difframan")
    add_preset_argument(parser)
    add_source_arguments(parser)
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(run(train, parse_arguments()))
