"""Results as files. Each says by itself what data and protocol it comes from."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...saving.cards import markdown_text
from ..drawing import figure_style, short
from ..runner import Job
from .design import PROTOCOLS, title
from .experiments import PROTOCOL_EFFECT, Output
from .grid import Grid, Purpose
from .table import Table

REPORT = "report.md"
_CHARACTERS_PER_INCH = 13


def write_outputs(folder: Path, outputs: Sequence[Output], data: str, about: Sequence[str]) -> None:
    """The files of each output, and a page with all of them under the lines `about`."""
    sections = [_write_output(folder, output, data) for output in outputs]
    facts = "".join(f"- {markdown_text(line)}\n" for line in about)
    page = "\n".join(["# The experiments of the DiffRaman paper\n", facts, *sections])
    (folder / REPORT).write_text(page, "utf-8", "replace")


def write_costs(folder: Path, grid: Grid, jobs: Mapping[Purpose, Job], data: str) -> None:
    """The seconds and steps of every job, in costs.csv."""
    table = Table(["Protocol", "Real", "Synthetic", "Method", "Trial"])
    for (protocol, method, shots, trial, ratio), job in jobs.items():
        real, stage = grid.count(shots), PROTOCOLS.get(protocol, "none (generator)")
        row = stage, str(real), str(ratio * real), title(method), str(trial + 1)
        for name, value in sorted(grid.runner[job].items()):
            if not value.ndim:
                table.add(row, name, value)
    if table.entries:
        table.write_csv(folder / "costs.csv", data=data)


def _write_output(folder: Path, output: Output, data: str) -> str:
    experiment, grid, name = output.experiment, output.grid, output.name
    protocol = PROTOCOLS.get(grid.protocol, "")
    if experiment is PROTOCOL_EFFECT:
        protocol = f"{protocol} against the {PROTOCOLS['validation']}"
    trials = "1 trial" if grid.trial_count == 1 else f"{grid.trial_count} trials"
    amounts = grid.amounts(grid.sizes[0]) if experiment.figure and len(grid.sizes) == 1 else ""
    network = grid.design.settings.network if protocol else ""
    parts = data, amounts and f"{amounts} spectra", trials, network, protocol
    label = "; ".join(filter(None, parts))
    section = f"## {experiment.caption}\n\n{markdown_text(label)}\n\n"
    if experiment.table:
        table = experiment.table(grid)
        table.write_csv(folder / f"{name}.csv", data=data, protocol=protocol or "none")
    if not experiment.figure:
        section += table.markdown()
        (folder / f"{name}.md").write_text(section, "utf-8", "replace")
        return section
    with figure_style():
        figure = experiment.figure(grid)
        width = int(_CHARACTERS_PER_INCH * figure.get_figwidth())
        lines = [textwrap.fill(short(line, 400), width) for line in (experiment.caption, label)]
        figure.suptitle("\n".join(lines), fontsize=9)
        figure.savefig(folder / f"{name}.png", dpi=50 if grid.design.quick else 110)
    return section + f"![{experiment.caption}]({name}.png)\n"
