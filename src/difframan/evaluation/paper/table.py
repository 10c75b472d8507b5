"""A table of results over trials, as Markdown and as CSV."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...io.escaping import escape
from ...saving.cards import markdown_text


@dataclass(frozen=True)
class Entry:
    """The value in each trial that had one, and the paper's."""

    values: np.ndarray
    paper: float | None

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.values)) if np.isfinite(self.values).any() else np.nan

    @property
    def deviation(self) -> float:
        return (
            float(np.nanstd(self.values, ddof=1)) if np.isfinite(self.values).sum() > 1 else np.nan
        )

    def text(self, digits: int) -> str:
        known = [number for number in (self.mean, self.deviation) if np.isfinite(number)]
        ours = " ± ".join(f"{number:z.{digits}f}" for number in known) or "–"
        return ours if self.paper is None else f"{ours} (paper: {self.paper:g})"


@dataclass
class Table:
    """
    Attributes:
        stub: The headings of the columns that name a row.
        note: How to read it.
    """

    stub: Sequence[str]
    note: str = ""
    digits: int = 1
    rows: dict[tuple[str, ...], dict[str, Entry]] = field(default_factory=dict)

    def add(
        self, row: tuple[str, ...], column: str, values: ArrayLike, paper: float | None = None
    ) -> None:
        self.rows.setdefault(row, {})[column] = Entry(np.array(values, float, ndmin=1), paper)

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        lines = [
            [markdown_text(heading) for heading in (*self.stub, *columns)],
            ["---"] * len(self.stub) + ["---:"] * len(columns),
        ]
        for names, entries in self.rows.items():
            numbers = [entries[c].text(self.digits) if c in entries else "" for c in columns]
            lines.append([*map(markdown_text, names), *numbers])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{self.note}\n"

    def write_csv(self, path: Path, **context: str) -> None:
        """A line for each entry, which begins with `context` and ends with each trial's value."""
        entries = [([*row, c], own[c]) for row, own in self.rows.items() for c in own]
        most = max(len(entry.values) for _, entry in entries)
        trials = [f"trial_{trial + 1}" for trial in range(most)]
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*context, *self.stub, "measure", "mean", "sd", "paper", *trials])
            for names, entry in entries:
                numbers = np.array([entry.mean, entry.deviation, entry.paper, *entry.values], float)
                texts = [f"{number:.6g}" if np.isfinite(number) else "" for number in numbers]
                padding = [""] * (most - len(entry.values))
                writer.writerow([*map(escape, [*context.values(), *names]), *texts, *padding])
