"""The flags that the Accelerate scripts share, named as in diffusers' examples."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DiffRamanError
from .options import (
    add_data_arguments,
    add_device_argument,
    add_preprocessing_arguments,
    load_data,
)

if TYPE_CHECKING:
    from ..io import SpectraSet
    from ..training.loop import Run


def script_parser(description: str | None, output_dir: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add(
        "--dataset", metavar="DATA", nargs="+", help="a file, folder, built-in name or Hub data set"
    )
    add("--output_dir", type=Path, default=Path(output_dir), help="default: %(default)s")
    add_training_arguments(parser)
    return parser


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="the same seed gives the same model (default: 0)",
    )
    add(
        "--max_train_steps",
        type=int,
        metavar="N",
        help="for each stage; the default is sized to the data",
    )
    add("--train_batch_size", type=int, metavar="N", help="for each process")
    add("--learning_rate", type=float, metavar="RATE")
    add("--mixed_precision", choices=["no", "fp16", "bf16"])
    add("--checkpointing_steps", type=int, default=500, metavar="N", help="default: 500")
    add("--resume", action="store_true", help="go on from the last checkpoint, if there is one")
    add(
        "--resume_from_checkpoint",
        nargs="?",
        const="latest",
        choices=["latest"],
        help="the same, as diffusers' examples spell it",
    )
    add("--report_to", metavar="TRACKER", help="such as tensorboard or wandb")
    add("--push_to_hub", action="store_true", help="upload the model when it is saved")
    add("--hub_model_id", metavar="REPO_ID", help="default: the name of the output folder")
    add("--hub_token", metavar="TOKEN", help="default: the one from `hf auth login`")
    add("--public", action="store_true", help="push to a public repo, not a private one")
    add_device_argument(parser)
    add_data_arguments(parser)
    add_preprocessing_arguments(parser)


def schedule_changes(options: argparse.Namespace) -> dict[str, Any]:
    """The fields of a `Schedule` that the flags set."""
    fields = {
        "steps": options.max_train_steps,
        "batch_size": options.train_batch_size,
        "learning_rate": options.learning_rate,
    }
    return {name: value for name, value in fields.items() if value is not None}


def train_and_save(
    options: argparse.Namespace, kind: str, train: Callable[["SpectraSet", "Run"], Any]
) -> None:
    """Read the data, call `train`, save what it returns with `save_pretrained`, and push it."""
    from ..saving import hub
    from ..training.folder import run_in

    if options.hub_model_id and not options.push_to_hub:
        raise DiffRamanError("--hub_model_id does nothing without --push_to_hub.")
    if options.dataset is None:
        print("No --dataset given: training on simulated spectra.", file=sys.stderr)
    data = load_data(options.dataset or "simulated", options)
    folder = options.output_dir
    repo = options.hub_model_id or folder.resolve().name
    access = {"private": not options.public, "token": options.hub_token}
    with run_in(
        folder,
        kind,
        seed=options.seed,
        resume=options.resume or bool(options.resume_from_checkpoint),
        checkpointing_steps=options.checkpointing_steps,
        mixed_precision=options.mixed_precision,
        report_to=options.report_to,
        device=options.device,
    ) as run:
        leader = run.accelerator is None or run.accelerator.is_main_process
        if leader and options.push_to_hub:
            hub.prepare_repo(repo, **access)  # fail before the training, not after it
        model = train(data, run)
        if leader:
            model.save_pretrained(folder)
            print(f"Saved the {kind} to {folder}")
    if leader and options.push_to_hub:
        print(f"Pushed to {hub.push(folder, repo, **access)}")
