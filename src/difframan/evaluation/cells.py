"""Training and testing each method on each split, with every result kept as it comes."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from .. import __version__
from ..baselines import SpectrumGenerator
from ..labels import class_ids
from ..spectra import SpectraSet
from .methods import MODELS, Method, generators
from .settings import Settings
from .splits import Split
from .store import digest, keep, recall
from .study import Study

SHOWN_PER_CLASS = 100
_BAR = "{desc} {percentage:3.0f}%|{bar}| {n}/{total} models, {elapsed} so far, {remaining} to go"

Job = tuple[Split, Sequence[Method]]


class Cells:
    """The results of one study. A cell is one method's answers on one split.

    A cell's file is named by a hash of all that went into it, so other data or settings can only
    miss it. With no `folder`, nothing is kept.
    """

    def __init__(self, study: Study, settings: Settings, folder: Path | None = None) -> None:
        self.study, self.settings, self.folder = study, settings, folder
        arrays = study.spectra, study.wavenumbers, study.targets, study.replicates
        self.fingerprint = digest(__version__, study.classes, *arrays)
        self.shown: tuple[Split, SpectrumGenerator] | None = None

    def run(self, jobs: Sequence[Job], progress: bool = False) -> list[dict[str, np.ndarray]]:
        """For each job, the class that each of its methods names for each test spectrum."""
        keys = [self._answer_key(split, method) for split, methods in jobs for method in methods]
        done = sum(self._load(key) is not None for key in keys)
        title = "resuming" if done else "evaluating"
        style = {"bar_format": _BAR, "smoothing": 0, "disable": not progress}
        with tqdm(desc=title, initial=done, total=len(keys), **style) as bar:
            return [self._answers(split, methods, bar.update) for split, methods in jobs]

    def likeness(self, split: Split) -> SpectraSet:
        """DiffRaman's faithful spectra on a split, for the pictures."""
        key = self._key(split, "difframan", SHOWN_PER_CLASS)
        if (spectra := self._load(key)) is None:
            ready = self.shown[1] if self.shown and self.shown[0] is split else None
            generator = ready or self._generator(split, "difframan")
            spectra = self._save(key, generator.sample(SHOWN_PER_CLASS, faithful=True).spectra)
        labels = np.unique(np.asarray(self.study[split.train].labels)).repeat(SHOWN_PER_CLASS)
        return SpectraSet(spectra, self.study.wavenumbers, labels)

    def _answers(
        self, split: Split, methods: Sequence[Method], tick: Callable[[], Any]
    ) -> dict[str, np.ndarray]:
        real, answers = self.study[split.train], {}
        synthetic = cache(partial(self._synthetic, split))
        for method in methods:
            key = self._answer_key(split, method)
            if (named := self._load(key)) is None:
                made = synthetic(method.generator) if method.generator else None
                model = MODELS[method.model](real, made, self.settings, split.seed)
                labels = model.predict(self.study.spectra[split.test])
                named = self._save(key, class_ids(labels, self.study.classes))
                tick()
            answers[method.key] = named
        return answers

    def _synthetic(self, split: Split, name: str) -> SpectraSet:
        generator = self._generator(split, name)
        if name == "difframan" and self.shown is None:
            self.shown = split, generator
        return generator.sample(self.settings.synthetic)

    def _generator(self, split: Split, name: str) -> SpectrumGenerator:
        return generators(self.settings)[name].fit(self.study[split.train], split.seed)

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

    def _key(self, split: Split, generator: str | None, *details: Any) -> str:
        made_by = generator and generators(self.settings)[generator].settings(len(split.train))
        return digest(self.fingerprint, split.train, split.test, split.seed, made_by, details)

    def _load(self, key: str) -> np.ndarray | None:
        return None if self.folder is None else recall(self.folder, key).get("values")

    def _save(self, key: str, values: np.ndarray) -> np.ndarray:
        if self.folder is not None:
            keep(self.folder, key, values=values)
        return values
