"""The `difframan` command. Each module with a `register` adds one command, and imports lazily."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pkgutil import iter_modules

from .. import __version__


def run(action: Callable[[argparse.Namespace], None], options: argparse.Namespace) -> int:
    """Run a command, and turn a failure that the user can mend into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no α
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        action(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`. Python flushes once more when it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError) as error:
        print(f"error: {_message(error)}", file=sys.stderr)
        return 2
    except RuntimeError as error:  # torch's, on any kind of GPU
        if "out of memory" not in str(error):
            raise
        print(
            "error: the GPU is out of memory. Use smaller batches, or --device cpu.",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return f"out of memory. {error}" if isinstance(error, MemoryError) else str(error)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="difframan",
        description="Generate, restore, evaluate and identify Raman spectra from a few per class.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for _, name, _ in iter_modules(__path__):
        if register := getattr(import_module(f".{name}", __name__), "register", None):
            register(commands)
    options = parser.parse_args(arguments)
    return run(options.action, options)
