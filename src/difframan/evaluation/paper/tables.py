"""The paper's Tables 2 to 6, and the numbers behind its figures."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...io import SpectraSet
from .design import RATIO, title
from .grid import Grid
from .methods import CODE_LENGTHS, CODEBOOK_SIZES, TIMESTEPS, variant
from .metrics import quality_scores
from .published import AVERAGE, MEGABYTES, PUBLISHED, WALL_SECONDS
from .table import Table
from .tasks import is_bacteria_id

_AMOUNTS = "Real + synthetic"
_ACCURACY = "Accuracy in percent, as the mean ± the standard deviation over trials."


def quality(grid: Grid) -> Table:
    """Table 2."""
    (shots,), trials = grid.sizes, range(grid.trial_count)
    # The distances shrink as a set grows, so every row must have as many spectra.
    spare = min(len(grid.trials.unseen(trial, shots, RATIO * shots)) for trial in trials)
    per_class = spare // len(grid.classes)
    real = [grid.real(shots, trial) for trial in trials]
    table = Table(
        ["Spectra"],
        f"{spare} spectra of each kind against the {grid.count(shots)} training spectra, class by "
        "class, as the mean ± the standard deviation over trials. The aim is the row of unseen "
        "real spectra, and not the best number: copies of the training set are at distance 0. "
        "No protocol affects this table.",
        digits=3,
    )
    if _published(grid, "paper", shots, "COS"):
        table.note += " The paper does not define its four measures, so compare only the order."

    def add(row: str, method: str, sets: list[SpectraSet]) -> None:
        scores = [quality_scores(*pair) for pair in zip(real, sets, strict=True)]
        for name in scores[0]:
            table.add(
                (row,), name, [s[name] for s in scores], _published(grid, method, shots, name)
            )

    add(
        "Unseen real",
        "",
        [grid.runner.study[grid.trials.unseen(t, shots, per_class)] for t in trials],
    )
    add("The training set itself", "", real)
    for method in grid.methods:
        add(title(method), method, [grid.synthetic(method, shots, t, per_class) for t in trials])
    return table


def accuracy(grid: Grid) -> Table:
    """Table 3."""
    tasks = grid.tasks
    table = Table([_AMOUNTS, "Method"], _ACCURACY)
    if "real" in grid.methods:
        table.note += f" The gain is on {tasks[0].title}, in points over real only, trial by trial."
    if any(grid.registry[method].model != "network" for method in grid.methods):
        table.note += " Logistic regression and the classifier use no synthetic spectra."
    for shots in grid.sizes:
        for method in grid.methods:
            row = grid.amounts(shots), title(method)
            scores = {task.title: grid.accuracy(task, method, shots) for task in tasks}
            if len(tasks) > 1:
                scores[AVERAGE] = np.mean(list(scores.values()), axis=0)
            for column, values in scores.items():
                table.add(row, column, values, _published(grid, method, shots, column))
            if "real" in grid.methods and method != "real":
                table.add(row, "Gain", _gain(grid, method, shots))
        for task in tasks:
            guesses = [task.commonest(grid.targets(trial)) for trial in range(grid.trial_count)]
            table.add((grid.amounts(shots), "Always the commonest answer"), task.title, guesses)
    return table


def protocol_effect(grid: Grid) -> Table:
    """How much of each gain in Table 3 is the protocol's. Both use the same spectra and seeds."""
    paper, fair = (replace(grid, protocol=protocol) for protocol in ("paper", "validation"))
    task = grid.tasks[0]
    table = Table(
        [_AMOUNTS, "Method"],
        f"Points of accuracy on {task.title}, as the mean ± the standard deviation of the "
        "differences in each trial. A gain is over real only under the same protocol.",
    )
    for shots, method in product(grid.sizes, grid.methods):
        row = grid.amounts(shots), title(method)
        for name, own in (("paper", paper), ("validation", fair)):
            table.add(row, f"Steps, {name} protocol", own.results("steps", method, shots))
        lead = paper.accuracy(task, method, shots) - fair.accuracy(task, method, shots)
        table.add(row, "Accuracy, paper − validation", lead)
        if "real" in grid.methods and method != "real":
            claimed, kept = _gain(paper, method, shots), _gain(fair, method, shots)
            table.add(row, "Gain, paper protocol", claimed)
            table.add(row, "Gain, validation protocol", kept)
            table.add(row, "Gain due to the protocol", claimed - kept)
    return table


def codebook(grid: Grid) -> Table:
    """Table 4."""
    table = Table([_AMOUNTS, "d"], f"{_ACCURACY} d is the length of a code, and k their number.")
    for shots, d, k in product(grid.sizes, CODE_LENGTHS, CODEBOOK_SIZES):
        _add_accuracy(
            table, (grid.amounts(shots), str(d)), f"k = {k}", grid, variant(d=d, k=k), shots
        )
    return table


def timesteps(grid: Grid) -> Table:
    """Table 5."""
    table = Table(["T"], f"{_ACCURACY} With T = 100, β is five times Table 1's, to end in noise.")
    for steps, shots in product(TIMESTEPS, grid.sizes):
        _add_accuracy(table, (str(steps),), grid.amounts(shots), grid, variant(T=steps), shots)
    return table


def cost(grid: Grid) -> Table:
    """Table 6."""
    (shots,) = grid.sizes
    table = Table(
        [_AMOUNTS, "Method"],
        f"{_ACCURACY} CPU seconds are summed over threads, and leave out a GPU's work.",
    )
    if _published(grid, "paper", shots, WALL_SECONDS):
        table.note += " The paper's times are from an NVIDIA 4090."
    for method in grid.methods:
        row = grid.amounts(shots), title(method)
        jobs = [grid.generator_job(method, shots, trial) for trial in range(grid.trial_count)]
        results = [grid.runner[job] for job in jobs]
        for column, name, unit in (
            ("Training, CPU s", "training_cpu_seconds", 1),
            (WALL_SECONDS, "training_wall_seconds", 1),
            ("Sampling, CPU s", "sampling_cpu_seconds", 1),
            (MEGABYTES, "bytes", 1e6),
        ):
            values = [result[name] / unit for result in results]
            table.add(row, column, values, _published(grid, method, shots, column))
        _add_accuracy(table, row, "Accuracy", grid, method, shots)
    return table


def by_amount(grid: Grid) -> Table:
    """The bars of Figure 8."""
    table = Table(["Method"], _ACCURACY)
    for method, shots, ratio in product(grid.methods, grid.sizes, grid.ratios):
        scores = grid.accuracy(grid.tasks[0], method, shots, ratio)
        table.add((title(method),), grid.amounts(shots, ratio), scores)
    return table


def confusions(grid: Grid) -> Table:
    """The matrices of Figures 7 and 9, in percent of each true class, over all trials."""
    table = Table(["Task", "Method", "True class"])
    for task, method in product(grid.tasks, grid.methods):
        for (truth, answer), share in np.ndenumerate(grid.confusion(task, method, grid.sizes[0])):
            table.add((task.title, title(method), task.names[truth]), task.names[answer], share)
    return table


def _gain(grid: Grid, method: str, shots: int) -> np.ndarray:
    task = grid.tasks[0]
    return grid.accuracy(task, method, shots) - grid.accuracy(task, "real", shots)


def _add_accuracy(
    table: Table, row: tuple[str, ...], column: str, grid: Grid, method: str, shots: int
) -> None:
    task = grid.tasks[0]
    paper = _published(grid, method, shots, task.title)
    table.add(row, column, grid.accuracy(task, method, shots), paper)


def _published(grid: Grid, method: str, shots: int, measure: str) -> float | None:
    known = PUBLISHED if is_bacteria_id(grid.classes) else {}
    return known.get((method, grid.count(shots), measure))
