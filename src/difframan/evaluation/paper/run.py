"""From labelled spectra to the paper's tables and figures."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ...errors import DiffRamanError
from ...io.files import PathLike
from ...preprocessing import Preprocessing
from ...saving.folders import WORK, check_output_folder, claim, saving
from ...spectra import SpectraSet
from ..study import prepare
from .design import PROTOCOLS, Design
from .experiments import Result, results_for
from .lab import Cell, Lab, title
from .tasks import is_bacteria_id
from .writing import REPORT, write_costs, write_results

KIND = "reproduction"


def reproduce(
    data: SpectraSet,
    output: PathLike,
    design: Design | None = None,
    *,
    test: SpectraSet | None = None,
    preprocessing: Preprocessing | None = None,
    name: str = "your data",
    log: Callable[[str], object] = lambda line: None,
    plan_only: bool = False,
) -> Path | None:
    """Run the experiments, and write each as Markdown and CSV or as a picture.

    Args:
        data: Labelled spectra. If they have replicates, whole ones are held out.
        output: A folder that is new, empty or an earlier run's, whose cells are then reused.
        design: Which experiments, and how large.
        test: Spectra to test on in place of parts of `data`.
        preprocessing: Applied to every spectrum, one at a time.
        name: What the results call the data.
        log: Takes the plan and the progress, line by line.
        plan_only: Log the plan, and neither train nor write.

    Returns:
        The path of report.md, or None with `plan_only`.
    """
    check_output_folder(output, KIND)
    design, study = design or Design(), prepare(data, test, preprocessing)
    lab = Lab(study, design, Path(output) / WORK / "cells")
    results = list(results_for(lab))
    if not results:
        raise DiffRamanError(
            f"None of the methods {', '.join(design.methods)} is part of "
            f"{', '.join(design.only)} under that protocol."
        )
    if study.simulated and "simulated" not in name:
        name += " (simulated)"
    name += " (QUICK RUN, whose numbers mean nothing)" if design.quick else ""
    about, cells = _describe(lab, name, preprocessing), _cells(lab, results)
    waiting = {cell: lab.rough_seconds(cell) for cell in cells if not lab[cell]}
    for line in about:
        log(line)
    log(f"To make: {', '.join(result.name for result in results)}.")
    log(
        f"{len(cells)} cells, {len(cells) - len(waiting)} of them done already. The rest take "
        f"roughly {_duration(sum(waiting.values()))} on one CPU thread."
    )
    if plan_only:
        return None
    with claim(output, KIND):
        _run(lab, waiting, log)
        with saving(output, KIND) as draft:
            write_results(draft, results, name, about)
            write_costs(draft, lab, cells, name)
    return Path(output) / REPORT


def _cells(lab: Lab, results: Sequence[Result]) -> list[Cell]:
    """Each once, trial by trial, with a generator ahead of the models that need it."""
    cells = [cell for result in results for cell in result.grid]
    sources = [cell.source for cell in cells if lab.generates(cell.method)]
    return sorted(dict.fromkeys(sources + cells), key=lambda cell: (cell.trial, cell.shots))


def _run(lab: Lab, waiting: dict[Cell, float], log: Callable[[str], object]) -> None:
    begun, guessed, total = time.perf_counter(), 0.0, sum(waiting.values())
    for number, (cell, guess) in enumerate(waiting.items(), 1):
        # Once a tenth is done, this machine's own pace is a better guide.
        pace = (time.perf_counter() - begun) / guessed if guessed > total / 10 else 1
        stage = f"model, {cell.protocol} protocol" if cell.protocol else "generator"
        log(
            f"[{number}/{len(waiting)}, {_duration(pace * (total - guessed))} left] "
            f"trial {cell.trial + 1}, {lab.count(cell.shots)} real: {title(cell.method)}, {stage}"
        )
        lab.run(cell)
        guessed += guess


def _describe(lab: Lab, name: str, preprocessing: Preprocessing | None) -> list[str]:
    study, trials, design = lab.study, lab.trials, lab.design
    real = " and ".join(str(lab.count(shots)) for shots in trials.sizes)
    tested = round(sum(len(split.test) for split in trials.splits) / len(trials.splits))
    lines = [
        f"On {name}, with {len(study.classes)} classes and {len(study.wavenumbers)} points.",
        f"{len(trials.splits)} × training on {real} real spectra and testing on {tested}, which "
        f"are {trials.held_out}. The seed is {design.seed}.",
        *(f"Under the {PROTOCOLS[protocol]}." for protocol in design.protocols),
    ]
    if "validation" in design.protocols:
        steps = " and ".join(str(lab.settings.steps_for(lab.count(s))) for s in trials.sizes)
        more = " and ".join(str(len(trials.validation(0, shots))) for shots in trials.sizes)
        lines.append(f"There, a network takes {steps} steps and validates on {more} more spectra.")
    if preprocessing:
        steps = ", ".join(f"{step} = {how}" for step, how in preprocessing.to_config().items())
        lines.append(f"Preprocessed with {steps}.")
    if is_bacteria_id(study.classes):
        lines.append("The paper's own figures, all from its protocol, stand in brackets.")
    return lines + study.notes + trials.notes


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
