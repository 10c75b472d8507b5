"""Training and testing each method on each split, with every result kept as it comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..labels import class_ids
from ..spectra import SpectraSet
from .methods import MODELS, Method, generators
from .settings import Settings
from .splits import Split
from .store import code_digest, digest, keep, recall
from .study import Study
from .workers import as_finished, usual_workers

_SHOWN = 3000  # synthetic spectra for the pictures, from 20 to 100 of each class
_BAR = "{desc} {percentage:3.0f}%|{bar}| {n}/{total} models, {elapsed} so far, {remaining} to go"

Job = tuple[Split, Sequence[Method]]
Found = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Task:
    """The cells of one split that share a generator, or have none.

    Attributes:
        models: The key of each cell, and its name in `MODELS`.
        likeness: The key of the generator's faithful spectra, if they are wanted too.
    """

    split: Split
    generator: str | None
    models: dict[str, str]
    likeness: str | None = None


class Cells:
    """The results of one study. A cell is one method's answers on one split.

    A cell's key is a hash of all that went into it, so other data, settings or code can only miss
    it. With no `folder`, nothing outlasts this object.
    """

    def __init__(self, study: Study, settings: Settings, folder: Path | None = None) -> None:
        self.study, self.settings, self.folder = study, settings, folder
        arrays = study.spectra, study.wavenumbers, study.targets, study.replicates
        self.fingerprint = digest(code_digest(), study.classes, *arrays)
        self.shown = int(np.clip(_SHOWN // len(study.classes), 20, 100))
        self.found: Found = {}

    def run(self, jobs: Sequence[Job], progress: bool = False) -> list[Found]:
        """For each job, the class that each of its methods names for each test spectrum."""
        keys = [{m: self._answer_key(split, m) for m in methods} for split, methods in jobs]
        tasks = [
            task
            for index, ((split, _), own) in enumerate(zip(jobs, keys, strict=True))
            for task in self._tasks(split, own, pictured=index == 0)
        ]
        total = sum(map(len, keys))
        done = total - sum(len(task.models) for task in tasks)
        title = "resuming" if done else "evaluating"
        style = {"bar_format": _BAR, "smoothing": 0, "disable": not progress}
        with tqdm(desc=title, initial=done, total=total, **style) as bar:
            self._work(tasks, bar.update)
        return [{method.key: self.found[key] for method, key in own.items()} for own in keys]

    def likeness(self, split: Split) -> SpectraSet:
        """DiffRaman's faithful spectra on a split. `run` makes those of its first on the way."""
        if not self._has(key := self._likeness_key(split)):
            self._work([_Task(split, "difframan", {}, key)])
        names = np.unique(np.array(self.study.classes)[self.study.targets[split.train]])
        return SpectraSet(self.found[key], self.study.wavenumbers, names.repeat(self.shown))

    def _tasks(self, split: Split, keys: dict[Method, str], pictured: bool) -> Iterator[_Task]:
        missing = {method: key for method, key in keys.items() if not self._has(key)}
        for generator in dict.fromkeys(method.generator for method in missing):
            models = {key: m.model for m, key in missing.items() if m.generator == generator}
            shown = pictured and generator == "difframan"
            yield _Task(split, generator, models, self._likeness_key(split) if shown else None)

    def _work(self, tasks: Sequence[_Task], tick: Callable[[int], Any] = lambda _: None) -> None:
        """Only this process writes, so a worker that is stopped leaves nothing behind."""
        study, settings = self.study, self.settings
        made = len(study.classes) * settings.synthetic * len(study.wavenumbers)
        most = settings.workers or usual_workers(settings.device, study.spectra.size + made)
        calls = (partial(_perform, task, study, settings, self.shown) for task in tasks)
        with closing(as_finished(calls, max(1, min(most, len(tasks))))) as results:
            for task, found in results:
                for key, values in found.items():
                    self._add(key, values)
                tick(len(task.models))

    def _add(self, key: str, values: np.ndarray) -> None:
        self.found[key] = values
        if self.folder:
            keep(self.folder, key, values=values)

    def _has(self, key: str) -> bool:
        if key not in self.found and self.folder and (kept := recall(self.folder, key)):
            self.found[key] = kept["values"]
        return key in self.found

    def _answer_key(self, split: Split, method: Method) -> str:
        settings = self.settings
        network = settings.network, settings.steps_for(len(split.train))
        return self._key(
            split,
            method.generator,
            method.model,
            network if method.model == "network" else None,
            settings.synthetic if method.generator else None,
        )

    def _likeness_key(self, split: Split) -> str:
        return self._key(split, "difframan", "likeness")

    def _key(self, split: Split, generator: str | None, *details: Any) -> str:
        made_by = generator and generators(self.settings)[generator].settings(len(split.train))
        return digest(self.fingerprint, split.train, split.test, split.seed, made_by, details)


def _perform(task: _Task, study: Study, settings: Settings, shown: int) -> tuple[_Task, Found]:
    real, seed, made, found = study[task.split.train], task.split.seed, None, {}
    if task.generator:
        generator = generators(settings)[task.generator].fit(real, seed, settings.device)
        made = generator.sample(settings.synthetic) if task.models else None
        if task.likeness:
            found[task.likeness] = generator.sample(shown, faithful=True).spectra
    for key, name in task.models.items():
        model = MODELS[name](real, made, settings, seed)
        found[key] = class_ids(model.predict(study.spectra[task.split.test]), study.classes)
    return task, found
