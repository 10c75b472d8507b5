"""From labelled spectra to the paper's tables and figures."""

from collections.abc import Callable
from pathlib import Path

from ...errors import DiffRamanError
from ...io import SpectraSet
from ...io.files import PathLike, user_path
from ...preprocessing import Preprocessing
from ...saving.folders import WORK, check_output_folder, claim, saving
from ..runner import Runner
from ..study import prepare
from .design import PROTOCOLS, Design
from .experiments import outputs
from .grid import Grid
from .methods import paper_methods
from .tasks import is_bacteria_id
from .trials import Trials
from .writing import REPORT, write_costs, write_outputs

KIND = "reproduction"


def reproduce(
    data: SpectraSet,
    output: PathLike,
    design: Design | None = None,
    *,
    test: SpectraSet | None = None,
    preprocessing: Preprocessing | None = None,
    name: str = "your data",
    log: Callable[[str], object] | None = None,
    plan_only: bool = False,
) -> Path | None:
    """Run the experiments, and write each as Markdown and CSV or as a picture.

    Args:
        data: Labelled spectra. If they have replicates, whole ones are held out.
        output: A folder that is new, empty or an earlier run's, whose work is then reused.
        design: Which experiments, and how large.
        test: Spectra to test on in place of parts of `data`.
        preprocessing: Applied to every spectrum, one at a time.
        name: What the results call the data.
        log: Takes the plan, line by line. It also turns the progress bar on.
        plan_only: Log the plan, and neither train nor write.

    Returns:
        The path of report.md, or None with `plan_only`.
    """
    check_output_folder(output, KIND)
    design = design or Design()
    study = prepare(data, test, preprocessing, design.include_restored)
    runner = Runner(study, user_path(output) / WORK / "cache", design.device)
    grid = Grid(runner, design, Trials(study, design), paper_methods(design))
    wanted = list(outputs(grid))
    if not wanted:
        raise DiffRamanError(
            f"None of the methods {', '.join(design.methods)} is part of "
            f"{', '.join(design.only)} under that protocol."
        )
    if study.simulated and "simulated" not in name:
        name += " (simulated)"
    name += " (QUICK RUN, whose numbers mean nothing)" if design.quick else ""
    about = _describe(grid, name, preprocessing)
    jobs = dict(pair for own in wanted for pair in own.grid.jobs())
    for generator in (grid.registry[method].generator for _, method, *_ in jobs):
        if generator:
            generator.build()  # which refuses bad settings now, and not hours from now
    if log:
        for line in (*about, f"To make: {', '.join(own.name for own in wanted)}."):
            log(line)
        log(runner.plan(jobs.values()))
    if plan_only:
        return None
    with claim(output, KIND):
        runner.run(jobs.values(), progress=log is not None)  # one at a time, so that times compare
        with saving(output, KIND) as draft:
            write_outputs(draft, wanted, name, about)
            write_costs(draft, grid, jobs, name)
    return Path(output) / REPORT


def _describe(grid: Grid, name: str, preprocessing: Preprocessing | None) -> list[str]:
    study, trials, design = grid.runner.study, grid.trials, grid.design
    real = " and ".join(str(grid.count(shots)) for shots in trials.sizes)
    tested = round(sum(len(split.test) for split in trials.splits) / len(trials.splits))
    lines = [
        f"On {name}, with {len(study.classes)} classes and {len(study.wavenumbers)} points.",
        f"{len(trials.splits)} × training on {real} real spectra and testing on {tested}, which "
        f"are {trials.held_out}. The seed is {design.seed}.",
        *(f"Under the {PROTOCOLS[protocol]}." for protocol in design.protocols),
    ]
    if "validation" in design.protocols:
        steps = " and ".join(str(design.settings.steps_for(grid.count(s))) for s in trials.sizes)
        more = " and ".join(str(len(trials.validation(0, shots))) for shots in trials.sizes)
        lines.append(f"There, a network takes {steps} steps and validates on {more} more spectra.")
    if preprocessing:
        steps = ", ".join(f"{step} = {how}" for step, how in preprocessing.describe().items())
        lines.append(f"Preprocessed with {steps}.")
    if study.restored:
        lines.append("Restored spectra were included.")
    if is_bacteria_id(study.classes):
        lines.append("The paper's own figures, all from its protocol, stand in brackets.")
    return lines + study.notes + trials.notes
