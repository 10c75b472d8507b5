"""Running jobs, and keeping each result on disk so that an interrupted run can resume."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
from tqdm.auto import tqdm

from ..io import SpectraSet
from ..io.files import atomic_file
from .jobs import GeneratorJob, ModelJob, Result
from .splits import Split
from .study import Study
from .workers import as_finished

_LIBRARIES = ("diffusers", "numpy", "scikit-learn", "scipy", "torch")
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} to go"

Job = GeneratorJob | ModelJob


@dataclass
class Runner:
    """Runs jobs on one study. `runner[job]` is a job's result, or empty if it is not done.

    A result's file is named by a hash of the job, the study and the code, so it is never reused
    after any of them has changed.
    """

    study: Study
    folder: Path
    device: str | None = None

    def __getitem__(self, job: Job) -> Result:
        try:
            return load(self._path(job).read_bytes())
        except (FileNotFoundError, SafetensorError):  # a damaged result is worked out again
            return {}

    def spectra(self, job: GeneratorJob) -> SpectraSet:
        return job.spectra(self.study, self[job])

    def plan(self, jobs: Iterable[Job]) -> str:
        """How much is left to do, in words."""
        jobs = self._distinct(jobs)
        tasks = self._pending_tasks(jobs)
        return (
            f"{len(jobs)} jobs, {len(jobs) - sum(map(len, tasks))} of them done already. The rest "
            f"take roughly {_duration(sum(map(self._seconds, tasks)))} on one CPU thread."
        )

    def run(self, jobs: Iterable[Job], workers: int = 1, progress: bool = False) -> None:
        """Do the jobs that are not done. Synthetic spectra are kept only if their job is listed."""
        tasks = self._pending_tasks(self._distinct(jobs))
        if workers > 1:  # so that no worker is left with a long task at the end
            tasks.sort(key=self._seconds, reverse=True)
        total = sum(map(self._seconds, tasks))
        calls = [partial(self._run_task, task) for task in tasks]
        style = {"bar_format": _BAR, "smoothing": 0, "disable": not (progress and tasks)}
        with (
            tqdm(desc="training", total=total * (1 + 1e-9), **style) as bar,
            closing(as_finished(calls, workers)) as finished,
        ):
            for seconds in finished:
                bar.update(seconds)

    def _distinct(self, jobs: Iterable[Job]) -> list[Job]:
        return list({self._path(job): job for job in jobs}.values())

    def _pending_tasks(self, jobs: Sequence[Job]) -> list[list[Job]]:
        """A task is the jobs that need one trained generator, or a single job that needs none."""
        tasks: dict[str, list[Job]] = {}
        for job in jobs:
            if not self[job]:
                source = _source(job)
                key = digest(source.generator, source.train, source.seed) if source else digest(job)
                tasks.setdefault(key, []).append(job)
        return list(tasks.values())

    def _seconds(self, task: Sequence[Job]) -> float:
        """A rough estimate of the time on one CPU thread."""
        points = len(self.study.wavenumbers)
        models = [job.seconds(points) for job in task if isinstance(job, ModelJob)]
        sources = filter(None, map(_source, task))
        missing = [source.seconds() for source in sources if not self._path(source).exists()]
        return sum(models) + max(missing, default=0)

    def _run_task(self, task: Sequence[Job]) -> float:
        """Run jobs that share a generator, and return the estimate of their time."""
        seconds = self._seconds(task)
        sources = {digest(source): source for source in map(_source, task) if source}
        drawn = {key: self[source] for key, source in sources.items()}
        if missing := [key for key in sources if not drawn[key]]:
            generator, times = sources[missing[0]].fit(self.study, self.device)
            drawn |= {key: sources[key].sample(generator) | times for key in missing}
        for job in task:
            if isinstance(job, GeneratorJob):
                self._store(job, drawn[digest(job)])
            else:
                source = job.source
                synthetic = source.spectra(self.study, drawn[digest(source)]) if source else None
                self._store(job, job.run(self.study, synthetic, self.device))
        return seconds

    def _store(self, job: Job, result: Result) -> None:
        arrays = {name: np.array(value, order="C") for name, value in result.items()}
        with atomic_file(self._path(job)) as draft:
            draft.write_bytes(save(arrays))

    def _path(self, job: Job) -> Path:
        return self.folder / f"{digest(self._fingerprint, job)}.safetensors"

    @cached_property
    def _fingerprint(self) -> str:
        study = self.study
        arrays = study.spectra, study.wavenumbers, study.targets, study.replicates
        return digest(code_digest(), study.classes, *arrays)


def _source(job: Job) -> GeneratorJob | None:
    return job if isinstance(job, GeneratorJob) else job.source


def digest(*parts: Any) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            content = hashlib.blake2b(np.ascontiguousarray(value).data).hexdigest()
            return value.dtype.str, value.shape, content
        return vars(value) if isinstance(value, Job | Split) else repr(value)

    return hashlib.blake2b(json.dumps(parts, default=plain).encode(), digest_size=16).hexdigest()


@cache
def code_digest(package: Path = Path(__file__).parents[1]) -> str:
    """Changes with any line of the package, and with the version of a numerical library."""
    files = sorted(package.rglob("*.py"))
    return digest([file.read_text("utf-8") for file in files], list(map(version, _LIBRARIES)))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
