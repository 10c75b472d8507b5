"""Sharing independent tasks among the cores.

The networks here are too small for threads to speed up, so each core gets a process.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from tqdm import tqdm

from ..errors import DiffRamanError

MAX_WORKERS = 6  # each holds its own PyTorch, about 0.6 GB
MAX_VALUES = 2**26  # and its own copy of the spectra

T = TypeVar("T")


def default_workers(device: str | None, values: int) -> int:
    """How many processes suit networks that each train on `values` intensities. A GPU gets one."""
    from ..models.devices import pick_device

    if pick_device(device).type != "cpu":
        return 1
    return max(1, min(_cores(), MAX_WORKERS, MAX_VALUES // values))


def as_finished(tasks: Sequence[Callable[[], T]], workers: int) -> Generator[T, None, None]:
    """The result of each task, in any order. With one worker, this process does the work."""
    workers = max(1, min(workers, len(tasks)))
    threads, initializer = max(1, _cores() // workers), _initializer(os.getpid())
    with parallel_config("loky", inner_max_num_threads=threads, initializer=initializer):
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield from parallel(delayed(task)() for task in tasks)
    except BrokenExecutor as error:
        raise DiffRamanError(
            "A worker process died, perhaps for lack of memory. Run again with fewer --workers, "
            "which resumes."
        ) from error


def _cores() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else cpu_count(only_physical_cores=True)


@cache
def _initializer(parent: int) -> Callable[[], None]:
    """A closure is sent to the worker as code, so it runs before this package is imported."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    def initialize() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
        tqdm.set_lock(threading.RLock())  # tqdm's own is a semaphore, which a stopped worker leaks
        if os.getppid() == parent:  # on Windows, the direct parent is a launcher
            threading.Thread(target=end_with_parent, daemon=True).start()

    return initialize
