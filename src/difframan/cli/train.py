"""`difframan train`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .options import DATA_HELP, load_unlabelled, preprocessing_from
from .training_options import (
    add_training_arguments,
    schedule_changes,
    train_and_save,
)

if TYPE_CHECKING:
    from ..io import SpectraSet
    from ..training import Run


def register(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a generator on labelled spectra")
    parser.add_argument("dataset", metavar="DATA", nargs="+", help=DATA_HELP)
    parser.add_argument(
        "-o",
        dest="output_dir",
        metavar="MODEL",
        type=Path,
        required=True,
        help="the folder to save it in",
    )
    add_preset_argument(parser)
    add_source_arguments(parser)
    add_training_arguments(parser)
    parser.set_defaults(action=train)


def add_preset_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--preset", choices=["fast", "paper"], default="fast", help="default: %(default)s"
    )


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """What a pipeline may learn from, beside the labelled spectra."""
    parser.add_argument(
        "--unlabelled",
        metavar="DATA",
        nargs="+",
        help="more spectra; those that can be named are learnt from",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--from", dest="base", metavar="MODEL", help="fine-tune this pipeline on the new classes")
    add("--vqvae", metavar="DIR", help="take stage one from this VQ-VAE or pipeline")


def train(options: argparse.Namespace) -> None:
    from ..pipelines.generation import DiffRamanPipeline
    from ..pipelines.loading import load_vqvae
    from ..unlabelled import train_with_unlabelled

    vqvae = load_vqvae(options.vqvae) if options.vqvae else None
    base = DiffRamanPipeline.from_pretrained(options.base) if options.base else None
    recipe, preprocessing = _recipe(options), preprocessing_from(options)
    pool = load_unlabelled(options.unlabelled, options) if options.unlabelled else None

    def learn(data: "SpectraSet", run: "Run") -> DiffRamanPipeline:
        pipeline = train_with_unlabelled(
            data, pool, recipe, run, preprocessing=preprocessing, vqvae=vqvae, base=base
        )
        if pool is not None:
            used = pipeline.config.training["model_labelled_spectra"]
            print(f"Learnt from {used:,} of {len(pool):,} unlabelled spectra.")
        return pipeline

    train_and_save(options, "pipeline", learn)


def train_stage_one(options: argparse.Namespace) -> None:
    from ..pipelines.loading import StageOne
    from ..training import train_vqvae

    recipe, preprocessing = _recipe(options), preprocessing_from(options)
    train_and_save(
        options,
        "vqvae",
        lambda data, run: StageOne(train_vqvae(data, recipe, run, preprocessing=preprocessing)),
    )


def _recipe(options: argparse.Namespace) -> Any:
    from ..training.recipes import recipe_for

    return recipe_for(options.preset).with_schedule(**schedule_changes(options))
