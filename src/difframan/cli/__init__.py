"""The `difframan` command. Each module here adds its commands and imports lazily."""

import argparse
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from .. import __version__

_MODULES = ("demo", "data", "generator", "generate", "evaluate", "identify", "reproduce")


def run(action: Callable[[argparse.Namespace], None], options: argparse.Namespace) -> int:
    """Run a command, and turn a failure that the user can mend into one message."""
    try:
        action(options)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="difframan",
        description="Generate, evaluate and identify Raman spectra from a few per class.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _MODULES:
        import_module(f".{name}", __name__).register(commands)
    options = parser.parse_args(arguments)
    return run(options.action, options)
