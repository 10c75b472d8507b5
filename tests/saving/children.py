"""Commands in a forked process, which can be killed or limited, and has torch imported already."""

import multiprocessing
import os
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from difframan.cli import main

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="forks, and uses Linux's limits")
NOBODY = 65534


def run(command, prepare):
    """The exit code and stderr of `difframan *command`, in a process that first calls `prepare`."""
    context = multiprocessing.get_context("fork")
    reader, writer = os.pipe()  # not a file, to which a limit on file sizes would apply

    def child():
        torch.set_num_threads(1)  # the parent's threads are not in the fork
        os.dup2(writer, 2)
        sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
        signal.alarm(120)
        prepare()
        sys.exit(main(list(map(str, command))))

    process = context.Process(target=child)
    process.start()
    os.close(writer)
    with os.fdopen(reader) as errors:
        printed = errors.read()
    process.join()
    return process.exitcode, printed


def signalled(number, before, count=1):
    """Send signal `number` to the child just before its `count`-th rename to a path like that."""
    seen = []

    def hook(event, arguments):
        if event == "os.rename" and Path(arguments[1]).match(before):
            seen.append(arguments)
            if len(seen) == count:
                signal.raise_signal(number)

    def prepare():
        signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in background jobs
        sys.addaudithook(hook)

    return prepare


def disk_full_at(size):
    def prepare():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return prepare


def unprivileged():
    """Let permissions bind, as they do not for root."""
    if os.getuid() == 0:
        os.setuid(NOBODY)


@contextmanager
def public_folder():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def contents(folder, hidden=True):
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {name: p.read_bytes() for name, p in files.items() if hidden or name[0] != "."}
