"""Results as files. Each says by itself what data and protocol it comes from."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from ...saving.cards import markdown_text
from ..drawing import house_style, short
from .design import PROTOCOLS
from .experiments import PROTOCOL_EFFECT, Result
from .lab import Cell, Lab, title
from .table import Table

REPORT = "report.md"
_CHARACTERS_PER_INCH = 13


def write_results(folder: Path, results: Sequence[Result], data: str, about: Sequence[str]) -> None:
    """The files of each result, and a page with all of them under the lines `about`."""
    sections = [_write_result(folder, result, data) for result in results]
    facts = "".join(f"- {markdown_text(line)}\n" for line in about)
    page = "\n".join(["# The experiments of the DiffRaman paper\n", facts, *sections])
    (folder / REPORT).write_text(page, "utf-8", "replace")


def write_costs(folder: Path, lab: Lab, cells: Sequence[Cell], data: str) -> None:
    """The seconds and steps of every cell, in costs.csv."""
    table = Table(["Protocol", "Real", "Synthetic", "Method", "Trial"])
    for cell in cells:
        real = lab.count(cell.shots)
        synthetic = cell.ratio * real if lab.generates(cell.method) else 0
        stage = PROTOCOLS.get(cell.protocol, "none (generator)")
        row = stage, str(real), str(synthetic), title(cell.method), str(cell.trial + 1)
        for name, value in sorted(lab[cell].items()):
            if not value.ndim:
                table.add(row, name, value)
    if table.rows:
        table.write_csv(folder / "costs.csv", data=data)


def _write_result(folder: Path, result: Result, data: str) -> str:
    experiment, grid, name = result.experiment, result.grid, result.name
    protocol = PROTOCOLS.get(grid.protocol, "")
    if experiment is PROTOCOL_EFFECT:
        protocol = f"{protocol} against the {PROTOCOLS['validation']}"
    trials = "1 trial" if len(grid.trials) == 1 else f"{len(grid.trials)} trials"
    amounts = grid.amounts(grid.sizes[0]) if experiment.picture and len(grid.sizes) == 1 else ""
    network = grid.lab.settings.network if protocol else ""
    parts = data, amounts and f"{amounts} spectra", trials, network, protocol
    label = "; ".join(filter(None, parts))
    section = f"## {experiment.caption}\n\n{markdown_text(label)}\n\n"
    if experiment.table:
        table = experiment.table(grid)
        table.write_csv(folder / f"{name}.csv", data=data, protocol=protocol or "none")
    if not experiment.picture:
        section += table.markdown()
        (folder / f"{name}.md").write_text(section, "utf-8", "replace")
        return section
    with house_style():
        figure = experiment.picture(grid)
        width = int(_CHARACTERS_PER_INCH * figure.get_figwidth())
        lines = [textwrap.fill(short(line, 400), width) for line in (experiment.caption, label)]
        figure.suptitle("\n".join(lines), fontsize=9)
        figure.savefig(folder / f"{name}.png", dpi=50 if grid.lab.design.quick else 110)
    return section + f"![{experiment.caption}]({name}.png)\n"
