"""From labelled spectra to report.html and report.json."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import __version__
from ..io.files import PathLike
from ..preprocessing import Preprocessing
from ..saving.folders import claim, saving
from ..spectra import SpectraSet
from . import summary
from .cells import Cells, Job
from .copying import nearness, without_laser_line
from .methods import METHODS
from .page import render
from .settings import Settings
from .splits import Split, make_splits
from .study import Study, prepare
from .verdict import judge

KIND = "report"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Report:
    """A finished evaluation: the content of report.json, and where report.html lies."""

    results: summary.Json
    page: Path

    @property
    def paragraphs(self) -> list[str]:
        """The verdict, the advice and their scope, as they open the page."""
        verdict = self.results["verdict"]
        return [
            f"{verdict['headline']}. {verdict['evidence']}",
            f"{verdict['advice_headline']}. {verdict['advice']}",
            verdict["scope"],
        ]


def evaluate(
    data: SpectraSet,
    output: PathLike,
    *,
    test: SpectraSet | None = None,
    settings: Settings | None = None,
    preprocessing: Preprocessing | None = None,
    name: str = "",
    log: Callable[[str], object] | None = None,
) -> Report:
    """Compare the methods on the same splits, and write report.html and report.json.

    Args:
        data: Labelled spectra. If they have replicates, whole ones are held out.
        output: A folder that is new, empty or an earlier evaluation's, whose work is then reused.
        test: Spectra to test on in place of parts of `data`.
        settings: How many spectra to train on, and how much work to do.
        preprocessing: Applied to every spectrum, one at a time.
        name: What the report calls the data.
        log: Takes the notes and the plan, line by line. It also turns the progress bar on.
    """
    settings = settings or Settings()
    study = prepare(data, test, preprocessing)
    splits = make_splits(study, settings)
    # The learning curve reuses the first repeat's splits, so that its points can be compared.
    first = [split for split in splits if split.repeat == 0]
    counts = np.array(
        [np.bincount(study.targets[s.train], minlength=len(study.classes)) for s in splits]
    )
    smaller = [
        [split.with_shots(study.targets, size) for split in first]
        for size in settings.curve_for(int(np.median(counts[counts > 0])))
    ]
    jobs: list[Job] = [(split, METHODS) for split in splits]
    jobs += [(s, [m for m in METHODS if m.on_curve]) for point in smaller for s in point]

    notes = study.notes + _shortfall(counts, settings)
    with claim(output, KIND) as work:
        if log:
            for note in notes:
                log(f"note: {note}")
            log(_plan(study, splits, smaller))
        cells = Cells(study, settings, work / "cells")
        answers = iter(cells.run(jobs, progress=log is not None))
        main = [next(answers) for _ in splits]
        curve = [summary.curve_point(study, p, [next(answers) for _ in p]) for p in smaller]
        curve.append(summary.curve_point(study, first, main[: len(first)]))

        train, held_out, made = map(without_laser_line, _pictured(cells, first[0]))
        near = nearness(train, made, held_out)
        facts = summary.describe_data(study, splits, name)
        design = summary.describe_design(study, splits, settings)
        design["preprocessing"] = preprocessing.to_config() if preprocessing else {}
        methods = summary.compare(study, splits, main)
        results = {
            "format_version": FORMAT_VERSION,
            "difframan_version": __version__,
            "verdict": judge(methods, design, facts),
            "notes": notes,
            "data": facts,
            "design": design,
            "methods": methods,
            "curve": curve,
            "copying": summary.describe_copying(near),
        }
        with saving(output, KIND) as draft:
            text = json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False)
            (draft / "report.json").write_text(text + "\n", "utf-8", "replace")
            page = render(results, train, held_out, made, near)
            (draft / "report.html").write_text(page, "utf-8", "replace")
    return Report(results, Path(output) / "report.html")


def _pictured(cells: Cells, split: Split) -> list[SpectraSet]:
    """A split's training, held-out and synthetic spectra, each with a fair sample at its start."""
    shuffled = np.random.default_rng(split.seed).permutation(split.test)
    return [cells.study[split.train], cells.study[shuffled], cells.likeness(split)]


def _shortfall(counts: np.ndarray, settings: Settings) -> list[str]:
    """`counts` holds the training spectra of each split (row) and class."""
    notes = []
    if settings.shots and (short := (counts < settings.shots).any(axis=0).sum()):
        notes.append(
            f"{short} of {counts.shape[1]} classes had fewer than the {settings.shots} spectra "
            "asked for to train on, and gave all that were not held out."
        )
    if absent := (counts == 0).any(axis=0).sum():
        notes.append(
            f"{absent} of {counts.shape[1]} classes sat out a split that held out nearly all of "
            "their spectra. More folds would avoid that."
        )
    return notes


def _plan(study: Study, splits: list[Split], smaller: list[list[Split]]) -> str:
    curve = ", then with fewer spectra" if smaller else ""
    return (
        f"{len(study.classes)} classes, {summary.real_per_class(study, splits):g} real spectra of "
        f"each to train on. Held out: {study.held_out}. {len(METHODS)} methods on {len(splits)} "
        f"splits{curve}."
    )
