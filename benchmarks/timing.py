"""Running a command or a call in a fresh process, with its time and its peak memory."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread

import psutil


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int | None = None

    def cells(self) -> list[str]:
        seconds = f"{self.seconds:.3g}" if self.seconds < 100 else f"{self.seconds:,.0f}"
        return [seconds, f"{self.peak_bytes / 1e9:.2f}" if self.peak_bytes else ""]


class Checkout:
    """Runs Python with `source` first on its path, in a working `folder` of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        if not source.is_dir():  # or the installed package would be compared with itself
            raise SystemExit(f"There is no folder {source}.")
        self.source, self.folder = source.resolve(), folder
        folder.mkdir(exist_ok=True)

    def command(self, *arguments: object) -> Usage:
        """The whole of `difframan *arguments`, with its imports, reading and writing."""
        return self._run("-m", "difframan", *arguments)

    def call(self, function: object, *arguments: object) -> dict[str, Usage]:
        """The times that a function of speed_calls.py measures."""
        self._run(Path(__file__).with_name("speed_calls.py").resolve(), function, *arguments)
        seconds = json.loads((self.folder / "seconds.json").read_text())
        return {name: Usage(value) for name, value in seconds.items()}

    def _run(self, *arguments: object) -> Usage:
        command, log = [sys.executable, *map(str, arguments)], self.folder / "log.txt"
        environment = os.environ | {"PYTHONPATH": str(self.source)}
        peaks, finished = [], Event()

        def watch_memory() -> None:
            """Of the process and its workers together."""
            while not finished.wait(0.2):
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peaks.append(sum(member.memory_info().rss for member in family))
                with suppress(OSError):  # Linux also remembers a peak between two looks
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peaks.extend(1024 * int(kb) for kb in re.findall(r"VmHWM:\s*(\d+)", status))

        with log.open("w") as output:
            start = time.perf_counter()
            process = psutil.Popen(
                command, cwd=self.folder, env=environment, stdout=output, stderr=subprocess.STDOUT
            )
            Thread(target=watch_memory, daemon=True).start()
            failed, seconds = process.wait(), time.perf_counter() - start
            finished.set()
        if failed:
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read_text()[-3000:]}")
        return Usage(seconds, max(peaks, default=None))


def describe_machine() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    threads = os.environ.get("OMP_NUM_THREADS")
    return (
        f"{named[1] if named else platform.machine()}, {psutil.cpu_count(logical=False)} cores"
        f"{f' (OMP_NUM_THREADS={threads})' if threads else ''}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, torch {version('torch')}"
    )
