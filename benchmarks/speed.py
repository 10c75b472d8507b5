"""Time each job on simulated spectra, and print the tables of docs/speed.md as they come.

python benchmarks/speed.py                      # a cross through the grid
python benchmarks/speed.py --full               # all of it, which takes hours
python benchmarks/speed.py train generate --sizes 300 --points 500 4000
python benchmarks/speed.py gpu                  # the GPU tests, and then the GPU against the CPU

Every figure comes from a process of its own. "Python" is the call alone, with the package imported
and the spectra in memory. "Command" is the whole process, with its imports, reading and writing.
"""

import argparse
import itertools
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

SIZES, POINTS = (60, 300, 3_000, 60_000), (500, 1_000, 4_000)
GRID_JOBS = ("read", "train", "generate", "train-classifier", "identify", "evaluate")
JOBS = (*GRID_JOBS, "stream", "map", "gpu")
COMMAND = [sys.executable, "-m", "difframan"]
PYTHON = [sys.executable, str(Path(__file__).with_name("speed_calls.py"))]


@dataclass(frozen=True)
class Shape:
    spectra: int
    points: int
    classes: int

    @classmethod
    def usual(cls, spectra: int, points: int) -> "Shape":
        return cls(spectra, points, min(30, spectra // 10))


MANY_CLASSES, SMALL = Shape(3_000, 1_000, 200), Shape.usual(300, 1_000)


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak: int  # bytes, of the process and its workers together
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} | {self.peak / 1e9:.2f}"


def watch(*arguments: object) -> Usage:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, together = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, arguments)), stdout=output, stderr=errors)
        for turn in itertools.count(1):
            if (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                break
            time.sleep(0.02)
            if turn % 50 == 0:  # seldom, since looking takes a core from the job
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    together = max(together, sum(member.memory_info().rss for member in family))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if ended[1]:
            raise SystemExit(f"{' '.join(process.args)} failed:\n{errors.read()}")
        alone = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Usage(seconds, max(alone, together), output.read())


class Bench:
    """Runs jobs in a scratch folder, and makes what they need, untimed, on first use."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def path(self, shape: Shape, name: str) -> Path:
        return self.scratch / f"{shape.spectra}-{shape.points}-{shape.classes}-{name}"

    def data(self, shape: Shape, name: str = "lab.npz") -> Path:
        if not (path := self.path(shape, name)).exists():
            watch(*PYTHON, "simulate", path, shape.spectra, shape.points, shape.classes)
        return path

    def made_by(self, job: str, shape: Shape) -> Path:
        if not self.path(shape, job).exists():
            self.command(job, shape)
        return self.path(shape, job)

    def inputs(self, job: str, shape: Shape) -> list[Path]:
        if job == "generate":
            return [self.made_by("train", shape)]
        model = [self.made_by("train-classifier", shape)] if job == "identify" else []
        return [*model, self.data(shape, "lab.csv" if job == "read" else "lab.npz")]

    def command(self, job: str, shape: Shape) -> Usage:
        inputs = self.inputs(job, shape)
        if job == "read":
            return watch(*COMMAND, "inspect", *inputs)
        if job == "generate":
            return self.stream(shape, shape.spectra, ".parquet")
        output = self.path(shape, "names.csv" if job == "identify" else job)
        shutil.rmtree(output, ignore_errors=True)  # or an evaluation would resume
        return watch(*COMMAND, job, *inputs, "-o", output)

    def python(self, job: str, shape: Shape) -> Usage:
        count = [shape.spectra // shape.classes] if job == "generate" else []
        usage = watch(*PYTHON, job, *self.inputs(job, shape), *count)
        return Usage(float(usage.printed), usage.peak, "")

    def stream(self, shape: Shape, count: int, suffix: str) -> Usage:
        model, output = self.made_by("train", shape), self.path(shape, f"made{suffix}")
        each = -(-count // shape.classes)
        usage = watch(*COMMAND, "generate", model, "-o", output, "--per-class", each)
        output.unlink()
        return usage


def cases(job: str, options: argparse.Namespace) -> Iterator[tuple[Shape, bool, bool]]:
    """Each shape to run, and whether through Python and through the command."""
    if options.full or options.sizes or options.points:
        sizes = options.sizes or SIZES
        points = options.points or (POINTS if options.full else [1_000])
        for size, length in itertools.product(sizes, points):
            yield Shape(size, length, options.classes or Shape.usual(size, 0).classes), True, True
        if options.full:
            yield MANY_CLASSES, True, True
    elif job == "evaluate":  # a minute or more each
        yield Shape.usual(60, 1_000), False, True
    else:  # the command adds the same start-up to any shape
        yield from ((Shape.usual(n, 1_000), n in (60, 3_000), True) for n in SIZES)
        yield from ((Shape.usual(300, length), True, False) for length in (500, 4_000))
        yield MANY_CLASSES, True, False


def grid(bench: Bench, job: str, options: argparse.Namespace) -> Iterator[str]:
    yield "Spectra | Points | Classes | Python, s | Peak, GB | Command, s | Peak, GB"
    for shape, in_python, by_command in cases(job, options):
        command = bench.command(job, shape) if by_command else " | "
        python = bench.python(job, shape) if in_python else " | "
        yield f"{shape.spectra:,} | {shape.points:,} | {shape.classes} | {python} | {command}"


def stream(bench: Bench, options: argparse.Namespace) -> Iterator[str]:
    yield "Spectra of 1,000 points | File | Command, s | Peak, GB"
    text = [(100_000, ".csv")] if options.full else []
    for count, suffix in [*text, (100_000, ".parquet"), (1_000_000, ".parquet")]:
        yield f"{count:,} | {suffix} | {bench.stream(SMALL, count, suffix)}"


def text_map(bench: Bench) -> Iterator[str]:
    yield "10,000 spectra of 1,000 points | Reading, s | Whole command, s | Ratio (goal: 3 at most)"
    classifier, shape = bench.made_by("train-classifier", SMALL), Shape.usual(10_000, 1_000)
    for name, layout in (("wide.txt", "A line per spectrum"), ("long.txt", "A line per point")):
        usage = watch(*PYTHON, "map", classifier, bench.data(shape, name))
        reading, whole = map(float, usage.printed.split())
        yield f"{layout} | {reading:.2f} | {whole:.2f} | {whole / reading:.1f}"


def gpu() -> Iterator[str]:
    tests = Path(__file__).parents[1] / "tests"
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu", tests], check=True)
    default = watch(*PYTHON, "device").printed.strip()
    if default == "cpu":
        print("There is no GPU here, so only the CPU is measured.", file=sys.stderr)
    yield "Device | Train 300, s (goal: 5) | Spectra per s (goal: 100,000) | FD | Spread | Novelty"
    for device in dict.fromkeys([default, "cpu"]):
        yield watch(*PYTHON, "on-device", device).printed.strip()


def print_table(title: str, rows: Iterator[str]) -> None:
    head = next(rows)
    print(f"\n### {title}\n\n| {head} |\n{'|---:' * (head.count('|') + 1)}|", flush=True)
    for row in rows:
        print(f"| {row} |", flush=True)


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    threads = os.environ.get("OMP_NUM_THREADS")
    return (
        f"{named[1] if named else platform.machine()}, {psutil.cpu_count(logical=False)} cores"
        f"{f' (OMP_NUM_THREADS={threads})' if threads else ''}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, torch {version('torch')}. One run of each."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all but gpu)")
    add("--sizes", type=int, nargs="+", metavar="N", help="numbers of spectra")
    add("--points", type=int, nargs="+", metavar="N")
    add("--classes", type=int, metavar="N", help="with --sizes (default: a tenth, up to 30)")
    add("--full", action="store_true", help="every size at every length, through both interfaces")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"unknown job {min(unknown)}")
    print(hardware(), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        tables = {job: grid(bench, job, options) for job in GRID_JOBS}
        tables |= {"stream": stream(bench, options), "map": text_map(bench), "gpu": gpu()}
        for job in options.jobs or JOBS[:-1]:
            print_table(job, tables[job])


if __name__ == "__main__":
    main()
