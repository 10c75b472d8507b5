"""From labelled spectra to a report."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ... import __version__
from ...io import SpectraSet, write_table
from ...io.files import PathLike
from ...preprocessing import Preprocessing
from ...saving.folders import claim, saving
from ..jobs import ModelJob
from ..methods import Method
from ..runner import Runner
from ..settings import Settings
from ..splits import Split, make_splits
from ..study import Study, prepare
from ..workers import default_workers
from . import page, summary
from .predictions import Predictions
from .synthetic import RealismCheck
from .verdict import verdict

KIND = "report"
FORMAT_VERSION = 2
SAMPLE_TABLE = "sample_predictions.csv"
_OPTIONAL_FILES = (SAMPLE_TABLE, *page.FIGURE_FILES)


@dataclass(frozen=True)
class Report:
    """A finished evaluation: the content of report.json, and the path of report.html."""

    results: summary.Json
    page: Path

    @property
    def paragraphs(self) -> list[str]:
        """The verdict, the advice and their scope, as they open the page."""
        words = self.results["verdict"]
        opening = [f"{words['headline']}. {words['evidence']}"] if words["effect"] else []
        return [*opening, f"{words['advice_headline']}. {words['advice']}", words["scope"]]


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
    """Compare methods on the same splits, and write the report, its tables and its figures.

    Args:
        data: Labelled spectra. If they have replicates, whole ones are held out.
        output: A folder that is new, empty or an earlier evaluation's, whose work is then reused.
        test: Spectra to test on in place of parts of `data`.
        settings: Which methods to compare, on how many spectra, and how much work to do.
        preprocessing: Applied to every spectrum, one at a time.
        name: What the report calls the data.
        log: Takes the notes and the plan, line by line. It also turns the progress bar on.
    """
    settings = settings or Settings()
    study = prepare(data, test, preprocessing, settings.include_restored)
    methods, splits = settings.chosen_methods(), make_splits(study, settings)
    workers = _workers(study, methods, settings)
    main = _jobs(methods, splits, settings)
    curve = _curve_jobs(study, methods, splits, settings)
    realism = RealismCheck.plan(study, methods, splits, settings)
    jobs = [job for group in (main, *curve) for own in group.values() for job in own]
    notes = study.notes + summary.shortfall_notes(study, splits, settings)

    with claim(output, KIND) as work:
        runner = Runner(study, work / "cache", settings.device)
        everything = [*jobs, *(realism.jobs if realism else ())]
        if log:
            for note in notes:
                log(f"note: {note}")
            log(
                f"{len(study.classes)} classes, {summary.real_per_class(study, splits):g} real "
                f"spectra of each to train on. Held out: {study.held_out}. "
                f"Methods: {len(methods)}. Splits: {len(splits)}."
            )
            log(runner.plan(everything))
        runner.run(everything, workers, progress=log is not None)

        spectra = Predictions.gather(runner, main)
        samples = spectra.per_sample() if study.by_replicate else None
        synthetic = realism.result(runner) if realism else None
        design = summary.describe_design(study, splits, settings, preprocessing)
        facts = summary.describe_data(study, splits, name)
        scores = summary.describe_methods(methods, spectra, samples)
        results = {
            "format_version": FORMAT_VERSION,
            "difframan_version": __version__,
            "verdict": verdict(scores, design, facts),
            "notes": notes,
            "data": facts,
            "design": design,
            "methods": scores,
            "curve": [summary.curve_point(Predictions.gather(runner, point)) for point in curve],
            "copying": synthetic.copying() if synthetic else None,
            "detection": synthetic.detection if synthetic else None,
        }
        with saving(output, KIND) as draft:
            text = json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False)
            (draft / "report.json").write_text(text + "\n", "utf-8", "replace")
            write_table(summary.score_table(results), draft / "scores.csv")
            write_table(spectra.table(data if test is None else test), draft / "predictions.csv")
            if samples:
                write_table(samples.table(), draft / SAMPLE_TABLE)
            page.write(draft, results, spectra, samples, synthetic)
            missing = [name for name in _OPTIONAL_FILES if not (draft / name).exists()]
        for file in missing:  # an earlier report here may have had them
            (work.parent / file).unlink(missing_ok=True)
    return Report(results, Path(output) / "report.html")


def _jobs(
    methods: Sequence[Method], splits: Sequence[Split], settings: Settings
) -> dict[str, list[ModelJob]]:
    return {m.key: [ModelJob.of(m, split, settings) for split in splits] for m in methods}


def _curve_jobs(
    study: Study, methods: Sequence[Method], splits: Sequence[Split], settings: Settings
) -> list[dict[str, list[ModelJob]]]:
    """The jobs of each point of the learning curve. The last point's are main jobs too."""
    counts = summary.training_counts(study, splits)
    sizes = settings.curve_for(int(np.median(counts[counts > 0])))
    # Networks and generators take most of the time, so they join only when sizes are asked for.
    slow = ("network", "network+difframan") if settings.curve is not None else ()
    shown = [method for method in methods if not method.needs_torch or method.key in slow]
    first = [split for split in splits if split.repeat == splits[0].repeat]
    return [
        _jobs(shown, [split.with_shots(study.targets, size) for split in first], settings)
        for size in (*sizes, None)
        if shown
    ]


def _workers(study: Study, methods: Sequence[Method], settings: Settings) -> int:
    """Also refuses spectra that a generator would refuse, before any work is done."""
    if not any(method.needs_torch for method in methods):
        return settings.workers or 1  # NumPy uses every core already
    from ...training.data import trainable

    trainable(study[~study.in_test_set])
    synthetic = len(study.classes) * settings.synthetic * len(study.wavenumbers)
    return settings.workers or default_workers(settings.device, study.spectra.size + synthetic)
