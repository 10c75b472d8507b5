"""Running cells, each kept on disk as it finishes."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from ...identification.network import DiagnosticNetwork
from ...labels import class_ids
from ...spectra import SpectraSet
from ...training.loop import Run
from ..methods import BATCH_SIZE, MODELS
from ..store import code_digest, digest, keep, recall
from ..study import Study
from .design import METHODS, RATIO, Design
from .generators import generator_for, rough_seconds, weight_bytes
from .protocols import as_in_the_paper, with_validation
from .tasks import tasks_for
from .trials import Trials

WITHOUT_NETWORK = ("linear", "classifier")
# For the estimate alone: a training step on one CPU thread, at 1000 points.
_STEP_SECONDS = {"compact": 0.006, "sanet": 0.48, "resnet": 0.6}
_TYPICAL_EPOCHS = 25


@dataclass(frozen=True)
class Cell:
    """One piece of work: a generator and its spectra or, given a protocol, a diagnostic model.

    Attributes:
        shots: Real spectra per class.
        ratio: Synthetic spectra for each real one.
    """

    method: str
    shots: int
    trial: int
    protocol: str = ""
    ratio: int = RATIO

    @property
    def source(self) -> "Cell":
        """The generator's cell, which every protocol and ratio shares."""
        return replace(self, protocol="", ratio=RATIO)


def title(method: str) -> str:
    family, *changes = method.split()
    return " ".join([METHODS[family], *changes])


class Lab:
    """The cells of one design on one data set.

    A cell's key is a hash of its spectra, seed, settings and code, so that any change can only
    miss it, and designs that overlap share their work.
    """

    def __init__(self, study: Study, design: Design, folder: Path) -> None:
        self.study, self.design, self.folder = study, design, folder
        self.trials, self.tasks = Trials(study, design), tasks_for(study.classes)
        self.settings = design.settings()

    def __getitem__(self, cell: Cell) -> dict[str, np.ndarray]:
        """What a cell found, or nothing if it is not done."""
        if cell.protocol and self.generates(cell.method) and not self[cell.source]:
            return {}
        return recall(self.folder, self._key(cell))

    def run(self, cell: Cell) -> None:
        """A model's generator must have run before it."""
        results = self._identify(cell) if cell.protocol else self._generate(cell)
        keep(self.folder, self._key(cell), **results)

    def generates(self, method: str) -> bool:
        return generator_for(method, self.design) is not None

    def count(self, shots: int) -> int:
        return shots * len(self.study.classes)

    def real(self, cell: Cell) -> SpectraSet:
        return self.study[self.trials.train(cell.trial, cell.shots)]

    def synthetic(self, cell: Cell, per_class: int, kind: str = "faithful") -> SpectraSet:
        """The first of a generator's "faithful" spectra, or of those it makes for "training"."""
        results, names = self[cell.source], np.unique(self.study.classes)
        blocks = results.get(kind, results["faithful"]).reshape(len(names), RATIO * cell.shots, -1)
        spectra = np.concatenate(blocks[:, :per_class])
        return SpectraSet(spectra, self.study.wavenumbers, names.repeat(per_class))

    def targets(self, trial: int) -> np.ndarray:
        """The true class of each test spectrum."""
        return self.study.targets[self.trials.splits[trial].test]

    def rough_seconds(self, cell: Cell) -> float:
        real, generator = self.count(cell.shots), generator_for(cell.method, self.design)
        if generator and not cell.protocol:
            return rough_seconds(generator, real, RATIO * real)
        if cell.method in WITHOUT_NETWORK:
            return 0.2 if cell.method == "linear" else 2 + real / 100
        looks = len(self.targets(cell.trial)) / (3 * BATCH_SIZE)  # in steps
        steps = self.settings.steps_for(real) + looks
        if cell.protocol == "paper":
            epoch = math.ceil(real * (1 + cell.ratio if generator else 1) / BATCH_SIZE)
            steps = min(_TYPICAL_EPOCHS, self.design.most_epochs) * (epoch + looks)
        return steps * _STEP_SECONDS[self.settings.network] * len(self.study.wavenumbers) / 1000

    def _generate(self, cell: Cell) -> dict[str, Any]:
        generator: Any = generator_for(cell.method, self.design)
        results: dict[str, Any] = {}
        with _timed(results, "training"):
            generator.fit(self.real(cell), self.trials.splits[cell.trial].seed, self.design.device)
        with _timed(results, "sampling"):
            results["faithful"] = generator.sample(RATIO * cell.shots, faithful=True).spectra
            if cell.method == "fast":  # the paper's methods train on their plain output
                results["training"] = generator.sample(RATIO * cell.shots).spectra
        return results | {"bytes": weight_bytes(generator)}

    def _identify(self, cell: Cell) -> dict[str, Any]:
        real, made, judge = self._inputs(cell)
        split, results = self.trials.splits[cell.trial], dict[str, Any]()
        test = self.study.spectra[split.test]
        with _timed(results, "training"):
            if cell.method in WITHOUT_NETWORK:
                model = MODELS[cell.method](real, None, self.settings, split.seed)
            else:
                train = as_in_the_paper if cell.protocol == "paper" else with_validation
                run = Run(split.seed, device=self.design.device)
                options = {"architecture": self.settings.network, "run": run}
                model, stopping = train(real, made, judge, self._length(cell), **options)
                results |= {"steps": stopping.steps, "best_step": stopping.best_step}
        order = class_ids(model.classes_, self.study.classes).argsort()
        results["chances"] = model.predict_proba(test)[:, order]
        if cell.method not in WITHOUT_NETWORK:
            shown = test if made is None else np.concatenate([test, made.spectra])
            results["map"] = _feature_map(model, shown)
        return results

    def _inputs(self, cell: Cell) -> tuple[SpectraSet, SpectraSet | None, SpectraSet]:
        """The real spectra, the synthetic ones, and those that say when to stop."""
        made, judge = None, self.trials.validation(cell.trial, cell.shots)
        if self.generates(cell.method):
            made = self.synthetic(cell, cell.ratio * cell.shots, "training")
        if cell.protocol == "paper":
            judge = self.trials.splits[cell.trial].test
        return self.real(cell), made, self.study[judge]

    def _length(self, cell: Cell) -> int:
        """The protocol's steps, or its most epochs."""
        steps = self.settings.steps_for(self.count(cell.shots))
        return self.design.most_epochs if cell.protocol == "paper" else steps

    def _key(self, cell: Cell) -> str:
        split, generator = self.trials.splits[cell.trial], generator_for(cell.method, self.design)
        sets: list[SpectraSet | None] = [self.real(cell)]
        if generator and not cell.protocol:
            settings: Any = generator.settings(self.count(cell.shots))
        elif cell.method in WITHOUT_NETWORK:
            sets.append(self.study[split.test])
            settings = cell.method
        else:
            sets = [*self._inputs(cell), self.study[split.test]]
            settings = cell.protocol, self.settings.network, self._length(cell)
        arrays = [a for data in sets if data for a in (data.spectra, data.labels, data.groups)]
        return digest(code_digest(), split.seed, settings, self.study.wavenumbers, *arrays)


@contextmanager
def _timed(results: dict[str, Any], name: str) -> Iterator[None]:
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    results[f"{name}_cpu_seconds"] = time.process_time() - cpu
    results[f"{name}_wall_seconds"] = time.perf_counter() - wall


def _feature_map(network: DiagnosticNetwork, spectra: np.ndarray) -> np.ndarray:
    """What the last layer sees of each spectrum, on its two main components (Figure 10)."""
    features = []
    last: Any = list(network.body.children())[-1]
    with last.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0].cpu())):
        network.decision_function(spectra)
    return PCA(2, random_state=0).fit_transform(np.concatenate(features))
