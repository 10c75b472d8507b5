"""The two kinds of work: drawing synthetic spectra, and training and testing a model.

A job holds everything that decides its result, apart from the study's spectra.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..identification.classifier import DiffRamanClassifier
from ..io import SpectraSet
from ..labels import class_ids
from ..preprocessing import resample
from . import classical
from .methods import GeneratorConfig, Method, get_method
from .settings import Settings
from .splits import Split
from .study import Study

if TYPE_CHECKING:
    from ..baselines import SpectrumGenerator

# For the estimate of time: a training step on one CPU thread, at 1,000 points.
STEP_SECONDS = {"compact": 0.0025, "sanet": 0.3, "resnet": 0.4}

Result = dict[str, Any]


@dataclass(frozen=True)
class GeneratorJob:
    """Train a generator on the rows `train`, and draw `per_class` spectra of each class.

    Jobs that differ only in what they draw share one training.
    """

    generator: GeneratorConfig
    train: np.ndarray
    seed: int
    per_class: int
    faithful: bool = False

    def seconds(self) -> float:
        return self.generator.seconds + self.generator.seconds_per_spectrum * len(self.train)

    def fit(self, study: Study, device: str | None) -> "tuple[SpectrumGenerator, Result]":
        generator = self.generator.build()
        with timed("training") as times:
            generator.fit(study[self.train], self.seed, device)
        return generator, times

    def sample(self, generator: "SpectrumGenerator") -> Result:
        with timed("sampling") as times:
            spectra = generator.sample(self.per_class, faithful=self.faithful).spectra
        return times | {"spectra": spectra, "bytes": generator.weight_bytes()}

    def spectra(self, study: Study, result: Result) -> SpectraSet:
        labels = np.unique(study.labels[self.train]).repeat(self.per_class)
        return SpectraSet(result["spectra"], study.wavenumbers, labels)


@dataclass(frozen=True)
class ModelJob:
    """Train a model on one side of a split, and give its probabilities for the other.

    Attributes:
        source: The job whose synthetic spectra it also trains on.
        architecture, steps: Those of a network.
    """

    model: str
    split: Split
    source: GeneratorJob | None = None
    architecture: str = ""
    steps: int = 0

    @classmethod
    def of(cls, method: Method, split: Split, settings: Settings) -> "ModelJob":
        source = None
        if method.generator:
            source = GeneratorJob(method.generator, split.train, split.seed, settings.synthetic)
        if method.model != "network":
            return cls(method.model, split, source)
        steps = settings.steps_for(len(split.train))
        return cls(method.model, split, source, settings.network, steps)

    def seconds(self, points: int) -> float:
        if self.model == "network":
            return self.steps * STEP_SECONDS[self.architecture] * points / 1000
        return 0.1 + len(self.split.train) / 1000

    def fit(self, real: SpectraSet, synthetic: SpectraSet | None, device: str | None) -> Any:
        """A model with `classes_`, `predict` and `predict_proba`."""
        seed = self.split.seed
        match self.model:
            case "classifier":
                return DiffRamanClassifier(random_state=seed).fit(real)
            case "linear":
                return classical.fit_linear(real, synthetic)
            case "pls-da":
                return classical.fit_component_lda(classical.pls, real, seed)
            case "pca-lda":
                return classical.fit_component_lda(classical.pca, real, seed)
        return self.fit_network(real, synthetic, device)

    def fit_network(
        self, real: SpectraSet, synthetic: SpectraSet | None, device: str | None, **options: Any
    ) -> Any:
        from ..identification.networks.training import train_balanced
        from ..training import Run

        return train_balanced(
            real.spectra,
            np.asarray(real.labels),
            None if synthetic is None else (synthetic.spectra, np.asarray(synthetic.labels)),
            self.architecture,
            Run(self.split.seed, device=device),
            steps=self.steps,
            **options,
        )

    def run(self, study: Study, synthetic: SpectraSet | None, device: str | None) -> Result:
        with timed("training") as times:
            model = self.fit(study[self.split.train], synthetic, device)
        return times | {"probabilities": self.probabilities(model, study)}

    def probabilities(self, model: Any, study: Study) -> np.ndarray:
        """A column for each class of the study, with 0 for those that were not trained on."""
        table = np.zeros((len(self.split.test), len(study.classes)))
        columns = class_ids(model.classes_, study.classes)
        table[:, columns] = model.predict_proba(study.spectra[self.split.test])
        return table


@contextmanager
def timed(name: str) -> Iterator[Result]:
    """Yield a dict that holds the CPU and wall seconds once the block has ended."""
    times: Result = {}
    cpu, wall = time.process_time(), time.perf_counter()
    yield times
    times[f"{name}_cpu_seconds"] = time.process_time() - cpu
    times[f"{name}_wall_seconds"] = time.perf_counter() - wall


def train_method(
    key: str, data: SpectraSet, settings: Settings | None = None
) -> Callable[[SpectraSet], np.ndarray]:
    """Train a method of the report on all the real spectra of `data`, to put it to use.

    Returns:
        A function that names each spectrum of a `SpectraSet` whose axis covers that of `data`.
    """
    from ..training.data import trainable

    settings = settings or Settings()
    method = get_method(key, settings.preset)
    trainable(data)
    real, synthetic = data.real, None
    if method.generator:
        generator = method.generator.build().fit(real, settings.seed, settings.device)
        synthetic = generator.sample(settings.synthetic)
    everything = Split(np.arange(len(real)), np.arange(0), 0, settings.seed)
    model = ModelJob.of(method, everything, settings).fit(real, synthetic, settings.device)
    return lambda new: model.predict(resample(new.spectra, new.wavenumbers, real.wavenumbers))
