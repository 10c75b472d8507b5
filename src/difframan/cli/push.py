"""`difframan push`."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("push", help="upload a model or classifier to the Hub")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a saved model")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="let anyone download it")
    parser.set_defaults(action=push)


def push(options: argparse.Namespace) -> None:
    from ..io.files import user_path
    from ..saving import hub

    folder = user_path(options.folder)
    with TemporaryDirectory() as temporary:
        if hub.holds_training_spectra(folder):
            folder = _converted(folder, Path(temporary))
        address = hub.push(folder, options.repo_id, private=not options.public)
    print(f"Pushed to {address}")


def _converted(source: Path, target: Path) -> Path:
    """A copy of a format 1 classifier in today's format, with the card that the user has."""
    from ..identification.classifier import DiffRamanClassifier

    print("note: pushing a copy from which no training spectrum can be rebuilt", file=sys.stderr)
    DiffRamanClassifier.from_pretrained(source).save_pretrained(target)
    if (card := source / "README.md").exists():
        shutil.copyfile(card, target / card.name)
    return target
