"""Sharing independent pieces of work among the cores.

The networks here are too small for threads to speed up, so each core gets a process.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import TypeVar

import torch
from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from ..errors import DiffRamanError
from ..models.devices import pick_device

MOST_WORKERS = 6  # each holds its own PyTorch, about 0.6 GB
MOST_VALUES = 2**26  # and its own copies of the spectra

Result = TypeVar("Result")


def usual_workers(device: str | None, values: int) -> int:
    """How many processes suit work on `values` intensities each. A GPU gets one."""
    if pick_device(device).type != "cpu":
        return 1
    return max(1, min(torch.get_num_threads(), MOST_WORKERS, MOST_VALUES // values))


def as_finished(
    tasks: Iterable[Callable[[], Result]], workers: int
) -> Generator[Result, None, None]:
    """The result of each task, in any order. With one worker, this process does the work."""
    threads, prepare = max(1, torch.get_num_threads() // workers), _preparation(os.getpid())
    with parallel_config("loky", inner_max_num_threads=threads, initializer=prepare):
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield from parallel(delayed(task)() for task in tasks)
    except BrokenExecutor as error:
        raise DiffRamanError(
            "A worker process died, perhaps for lack of memory. Run again with fewer --workers, "
            "which resumes."
        ) from error


@cache
def _preparation(parent: int) -> Callable[[], None]:
    """A closure reaches the worker as code, and so runs before the slow import of this package."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    def prepare() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
        tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a stopped worker leaks
        if os.getppid() == parent:  # on Windows, a launcher stands in between
            threading.Thread(target=end_with_parent, daemon=True).start()

    return prepare
