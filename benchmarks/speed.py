"""Time the jobs, each beside a comparison from the same run. Use a quiet machine.

recipe        the default generator against the paper's recipe, whose times are extrapolated
minirocket    the classifier against aeon's MiniRocket
commands      each command, and its Python call without imports and files
evaluate      `difframan evaluate` on 60 spectra
demo          `difframan demo`
paper-preset  30 training steps of each stage, and 30 spectra
large         `difframan train` on 60,000 spectra
million       `difframan generate` for 100,000 spectra, and the memory for a million
gpu           the GPU against the CPU; not run unless it is named

With --against, the jobs from `commands` to `million` are also run in an older checkout. `recipe`
and `minirocket` use the wound set in --data. All other spectra are simulated raw counts.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filters import like_bacteria_id
from tables import print_table
from tasks import draw_per_class, load, make_task
from timing import Checkout, Usage, describe_machine

from difframan import SpectraSet
from difframan.datasets.simulated import simulate

Rows = Iterator[list[str]]
HEADER = ["job", "s", "peak GB", "compared with", "s", "peak GB", "speed-up"]
NEW_COMMANDS = ("restore", "composition")  # which version 0.1.0 does not have


def row(job: str, ours: Usage, other: str = "", theirs: Usage | None = None) -> list[str]:
    if theirs is None:
        return [job, *ours.cells(), "", "", "", ""]
    ratio = theirs.seconds / ours.seconds
    return [job, *ours.cells(), other, *theirs.cells(), f"{ratio:,.{2 if ratio < 20 else 0}f}×"]


class Benchmark:
    """Each public method is a job, and yields its rows of the table."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.current = Checkout(Path(__file__).parents[1] / "src", scratch / "current")
        self.older = options.against and Checkout(options.against / "src", scratch / "older")

    def recipe(self) -> Rows:
        data = like_bacteria_id(self._wound())
        count = 300 // len(data.classes)
        train = self._save(
            "recipe", data[draw_per_class(data.labels, count, np.random.default_rng(0))]
        )
        ours, paper = self.current.call("default_recipe", train), self.current.call("paper_recipe")
        for job in ours:
            yield row(job, ours[job], "the paper's recipe, extrapolated", paper[job])

    def minirocket(self) -> Rows:
        task = make_task("wound", self._wound(), seed=0)
        files = self._save("train", task.train), self._save("test", task.test)
        peer = Checkout(self.options.aeon or self.current.source, self.scratch / "aeon")
        job = f"fit {len(task.train)} spectra and predict {len(task.test)}"
        ours, theirs = self.current.call("classifier", *files), peer.call("minirocket", *files)
        yield row(job, ours["both"], "MiniRocket", theirs["both"])

    def commands(self) -> Rows:
        for count in self.options.sizes:
            data = self._simulated(count)
            table = self.scratch / f"{count}.csv"
            self.current.command("convert", data, "-o", table)
            model, classifier, each = (
                f"model-{count}",
                f"classifier-{count}",
                count // _classes(count),
            )
            for command in (
                ["inspect", table],
                ["convert", table, "-o", "converted.parquet"],
                ["train", data, "-o", model],
                ["generate", model, "-o", "made.parquet", "--per-class", each],
                ["restore", model, data, "-o", "restored.parquet"],
                ["train-classifier", data, "-o", classifier],
                ["identify", classifier, data, "-o", "names.csv"],
                ["composition", classifier, data, "-o", "fractions.csv"],
            ):
                yield self._compare_command(f"`{command[0]}`, {count:,} spectra", *command)
            yield from self._compare_calls(f", {count:,} spectra", "python_calls", table)

    def evaluate(self) -> Rows:
        yield self._compare_command(
            "`evaluate`, 60 spectra", "evaluate", self._simulated(60), "-o", "report"
        )

    def demo(self) -> Rows:
        yield self._compare_command("`demo`", "demo", "-o", "demo")

    def paper_preset(self) -> Rows:
        yield from self._compare_calls(", `paper` preset", "paper_preset", self._simulated(300))

    def large(self) -> Rows:
        yield self._compare_command(
            "`train`, 60,000 spectra", "train", self._simulated(60_000), "-o", "large"
        )

    def million(self) -> Rows:
        for checkout in filter(None, [self.current, self.older]):
            if not (checkout.folder / "model-300").exists():
                checkout.command("train", self._simulated(300), "-o", "model-300")
        command = ["generate", "model-300", "-o", "many.parquet", "--per-class"]
        yield self._compare_command("`generate`, 100,020 spectra", *command, 3_334)
        yield row("`generate`, 1,000,020 spectra", self.current.command(*command, 33_334))
        (self.current.folder / "many.parquet").unlink()

    def gpu(self) -> Rows:
        data = self._simulated(300)
        on_gpu, on_cpu = (self.current.call("on_device", data, name) for name in ("gpu", "cpu"))
        for job in on_gpu:
            yield row(f"{job}, on the GPU", on_gpu[job], "the CPU", on_cpu[job])

    def _compare_command(self, job: str, *command: object) -> list[str]:
        compared = self.older and command[0] not in NEW_COMMANDS
        theirs = self.older.command(*command) if compared else None
        return row(job, self.current.command(*command), "older checkout", theirs)

    def _compare_calls(self, suffix: str, *call: object) -> Rows:
        theirs = self.older.call(*call) if self.older else {}
        for job, ours in self.current.call(*call).items():
            yield row(job + suffix, ours, "older checkout", theirs.get(job))

    def _wound(self) -> SpectraSet:
        if not self.options.data:
            raise SystemExit("This job needs --data, a folder with wound_bacteria.npz.")
        return load(self.options.data / "wound_bacteria.npz")

    def _simulated(self, count: int) -> Path:
        if (path := self.scratch / f"{count}.npz").exists():
            return path
        classes = _classes(count)
        return self._save(str(count), simulate(count // classes, classes=classes, raw=True))

    def _save(self, name: str, data: SpectraSet) -> Path:
        """As plain arrays with no format version, so that any checkout reads them."""
        path, names = self.scratch / f"{name}.npz", ("spectra", "wavenumbers", "labels", "groups")
        np.savez(path, **{name: getattr(data, name) for name in names})
        return path


def _classes(count: int) -> int:
    return min(30, count // 10)


JOBS: dict[str, Callable[[Benchmark], Rows]] = {
    name.replace("_", "-"): job for name, job in vars(Benchmark).items() if name[0] != "_"
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", default=[name for name in JOBS if name != "gpu"])
    add("--data", type=Path, metavar="DIR", help="a folder of .npz data sets")
    add("--against", type=Path, metavar="DIR", help="a checkout of an older version")
    add("--aeon", type=Path, metavar="DIR", help="where `pip install --target DIR aeon` put it")
    add("--sizes", type=int, nargs="+", default=[300], metavar="N", help="spectra, for `commands`")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"unknown job {min(unknown)}: choose from {', '.join(JOBS)}")
    with TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        rows = (cells for name in options.jobs for cells in JOBS[name](benchmark))
        print_table(describe_machine(), HEADER, rows)
