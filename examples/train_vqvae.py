"""Train DiffRaman's first stage, the VQ-VAE.

accelerate launch examples/train_vqvae.py --dataset DATA --output_dir DIR
"""

import argparse
import sys

from difframan.cli import run
from difframan.cli.train import add_preset_argument, train_stage_one
from difframan.cli.training_options import script_parser


def parse_arguments() -> argparse.Namespace:
    parser = script_parser(__doc__, output_dir="out/vqvae")
    add_preset_argument(parser)
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(run(train_stage_one, parse_arguments()))
