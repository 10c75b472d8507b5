"""`difframan generate`."""

import argparse
import sys
from typing import Any

from ..errors import DiffRamanError

MODEL_HELP = "a model folder, or a Hub repo"


def register(commands: Any) -> None:
    parser = commands.add_parser("generate", help="write synthetic spectra to a file")
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("-o", "--output", metavar="FILE", required=True, help=".csv, .tsv, .xlsx, .npz or .parquet")
    add("--per-class", type=int, default=100, metavar="N", help="default: %(default)s")
    add("--label", action="append", metavar="NAME", help="a class; repeat for more (default: all)")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--steps", type=int, metavar="N", help="denoising steps (default: the model's)")
    add("--diversity", type=float, default=1.0, metavar="X", help="scales the spread in a class")
    add("--guidance-scale", type=float, default=1.0, metavar="X", help="scales class differences")
    parser.set_defaults(action=generate)


def generate(options: argparse.Namespace) -> None:
    from ..io.writing import check_output

    output = check_output(options.output)
    if options.per_class < 1 or not 0 <= options.seed < 2**63:
        raise DiffRamanError("--per-class must be 1 or more, and --seed from 0 to 2^63 - 1.")

    import torch
    from accelerate import PartialState

    from ..pipeline import DiffRamanPipeline

    pipeline = DiffRamanPipeline.from_pretrained(options.model).to(PartialState().device)
    pipeline.set_progress_bar_config(desc="denoising", disable=not sys.stderr.isatty())
    spectra = pipeline(
        options.label,
        options.per_class,
        options.steps,
        guidance_scale=options.guidance_scale,
        diversity=options.diversity,
        generator=torch.Generator().manual_seed(options.seed),
    ).to_spectra_set()
    print(f"Wrote {len(spectra)} synthetic spectra to {spectra.save(output)}")
