"""A table of results over trials, as Markdown and as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...io import write_table
from ...saving.cards import markdown_text


@dataclass
class Table:
    """
    Attributes:
        headings: Those of the columns that name a row.
        note: How to read it.
        entries: A record for each number, with its mean, its spread and its value in each trial.
    """

    headings: Sequence[str]
    note: str = ""
    digits: int = 1
    entries: list[dict[str, Any]] = field(default_factory=list)

    def add(
        self, row: Sequence[str], column: str, values: ArrayLike, paper: float | None = None
    ) -> None:
        """`values` has one for each trial, and `paper` is the published one."""
        trials = pd.Series(np.array(values, float, ndmin=1))
        self.entries.append(
            dict(zip(self.headings, row, strict=True))
            | {"measure": column, "mean": trials.mean(), "sd": trials.std(), "paper": paper}
            | {f"trial_{trial}": value for trial, value in enumerate(trials, 1)}
        )

    def markdown(self) -> str:
        rows: dict[tuple[str, ...], dict[str, str]] = {}
        for entry in self.entries:
            names = tuple(entry[heading] for heading in self.headings)
            rows.setdefault(names, {})[entry["measure"]] = self._text(entry)
        columns = list(dict.fromkeys(entry["measure"] for entry in self.entries))
        lines = [
            [markdown_text(heading) for heading in (*self.headings, *columns)],
            ["---"] * len(self.headings) + ["---:"] * len(columns),
            *(
                [*map(markdown_text, n), *(own.get(c, "") for c in columns)]
                for n, own in rows.items()
            ),
        ]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{self.note}\n"

    def write_csv(self, path: Path, **context: str) -> None:
        """A line for each entry, which begins with `context`."""
        write_table(pd.DataFrame([context | entry for entry in self.entries]).round(6), path)

    def _text(self, entry: dict[str, Any]) -> str:
        known = [number for number in (entry["mean"], entry["sd"]) if np.isfinite(number)]
        ours = " ± ".join(f"{number:z.{self.digits}f}" for number in known) or "–"
        return ours if entry["paper"] is None else f"{ours} (paper: {entry['paper']:g})"
