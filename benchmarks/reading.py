"""Time reading, `inspect` and `convert` beside pandas: python benchmarks/reading.py

The files are simulated. The two sides take turns, and each round gives one ratio, so a busy machine
slows both alike.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from difframan import SpectraSet, read_spectra


def compare(title: str, ours: Callable, theirs: Callable, target: float, rounds: int) -> bool:
    def seconds(read: Callable) -> float:
        start = time.perf_counter()
        read()
        return time.perf_counter() - start

    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    ratios = [a / b for a, b in pairs]
    mine, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"{title}: {mine:.2f} s, pandas {other:.2f} s, ratio {statistics.median(ratios):.2f} "
        f"({min(ratios):.2f} to {max(ratios):.2f} in {rounds} rounds; target {target})",
        flush=True,
    )
    return statistics.median(ratios) <= target


def compare_commands(title: str, path: Path, rounds: int) -> list[bool]:
    """Whole processes, start-up included, beside scripts that do the same with pandas."""

    def python(*arguments: object) -> Callable:
        command = [sys.executable, *map(str, arguments)]
        return partial(subprocess.run, command, check=True, capture_output=True)

    output = path.with_suffix(".parquet")
    table = f"import pandas; table = pandas.read_csv({str(path)!r}); "
    jobs = {
        "inspect": ([], "print(table.label.value_counts(), table.duplicated().sum())"),
        "convert": (["-o", output], f"table.to_parquet({str(output)!r})"),
    }
    return [
        compare(
            f"difframan {name}, {title}",
            python("-m", "difframan", name, path, *flags),
            python("-c", table + script),
            1.5,
            rounds,
        )
        for name, (flags, script) in jobs.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    count = options.spectra
    axis = np.linspace(400, 1800, 1000).round(3)
    spectra = np.random.default_rng(0).normal(5000, 300, (count, len(axis))).round(3)
    labels = [f"strain {row % 10}" for row in range(count)]

    with tempfile.TemporaryDirectory() as scratch:
        table = SpectraSet(spectra, axis, np.array(labels)).save(Path(scratch, "all.csv"))
        exact = SpectraSet(spectra / 7, axis, np.array(labels)).save(Path(scratch, "exact.csv"))
        lines = "".join(f"{shift},%.3f\n" for shift in axis)
        folder = Path(scratch, "lab")
        for row, label in enumerate(labels):
            (folder / label).mkdir(parents=True, exist_ok=True)
            (folder / label / f"{row}.csv").write_text(
                f"#Acquired=spectrum {row}\n" + lines % tuple(spectra[row].tolist())
            )

        def pandas_loop() -> np.ndarray:
            paths = folder.glob("*/*.csv")
            return np.stack([pd.read_csv(path, header=None, skiprows=1)[1] for path in paths])

        if not np.array_equal(read_spectra(table).spectra, spectra):
            raise SystemExit("the table was not read back unchanged")
        tables = {"3 decimals": table, "17 digits": exact}
        cases = [
            (f"one CSV of {count:,} x 1,000, {digits}", path, partial(pd.read_csv, path), 1.5)
            for digits, path in tables.items()
        ]
        cases.append((f"{count:,} two-column files", folder, pandas_loop, 1.0))
        met = [
            compare(title, partial(read_spectra, path), theirs, target, options.rounds)
            for title, path, theirs, target in cases
        ]
        small = SpectraSet(spectra[:60], axis, np.array(labels[:60])).save(Path(scratch, "few.csv"))
        for size, path in ((60, small), (count, table)):
            met += compare_commands(f"{size:,} spectra", path, options.rounds)
    return int(not all(met))


if __name__ == "__main__":
    raise SystemExit(main())
