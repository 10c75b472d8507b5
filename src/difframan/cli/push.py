"""`difframan push`."""

import argparse
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("push", help="upload a model or classifier to the Hub")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a saved model")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="let anyone download it")
    parser.set_defaults(action=push)


def push(options: argparse.Namespace) -> None:
    from ..saving import hub

    print(f"Pushed to {hub.push(options.folder, options.repo_id, private=not options.public)}")
