"""`difframan train`, `generate` and `push`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..errors import DiffRamanError
from .options import DATA_HELP, preprocessing_from
from .training_options import add_training_arguments, schedule_changes, train_and_save

MODEL_HELP = "a model folder, or a Hub repo"


def register(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a generator on labelled spectra")
    parser.add_argument("dataset", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "-o",
        dest="output_dir",
        metavar="MODEL",
        type=Path,
        required=True,
        help="the folder to save it in",
    )
    add_preset_argument(parser)
    add_vqvae_argument(parser)
    add_training_arguments(parser)
    parser.set_defaults(action=train)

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

    parser = commands.add_parser("push", help="upload a model or classifier to the Hub")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a saved model")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="let anyone download it")
    parser.set_defaults(action=push)


def add_preset_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--preset", choices=["fast", "paper"], default="fast", help="default: %(default)s"
    )


def add_vqvae_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vqvae", metavar="DIR", help="take stage one from this VQ-VAE or pipeline"
    )


def train(options: argparse.Namespace) -> None:
    from ..pretrained import load_vqvae
    from ..training import train_pipeline

    vqvae = load_vqvae(options.vqvae) if options.vqvae else None
    recipe, preprocessing = _recipe(options), preprocessing_from(options)
    train_and_save(
        options,
        "pipeline",
        lambda data, run: train_pipeline(
            data, recipe, run, preprocessing=preprocessing, vqvae=vqvae
        ),
    )


def train_stage_one(options: argparse.Namespace) -> None:
    from ..pretrained import StageOne
    from ..training import train_vqvae

    recipe, preprocessing = _recipe(options), preprocessing_from(options)
    train_and_save(
        options,
        "vqvae",
        lambda data, run: StageOne(train_vqvae(data, recipe, run, preprocessing=preprocessing)),
    )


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


def push(options: argparse.Namespace) -> None:
    from .. import hub

    print(f"Pushed to {hub.push(options.folder, options.repo_id, private=not options.public)}")


def _recipe(options: argparse.Namespace) -> Any:
    from ..training.recipes import recipe_for

    return recipe_for(options.preset).with_schedule(**schedule_changes(options))
