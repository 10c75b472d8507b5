"""The jobs that one table or figure needs, and their results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...io import SpectraSet
from ..jobs import GeneratorJob, ModelJob
from ..methods import Method
from ..runner import Job, Runner
from ..scores import row_percentages
from .design import RATIO, Design
from .methods import WITH_SAMPLER_ROWS
from .protocols import BATCH_SIZE, ProtocolJob, first_per_class
from .tasks import Task, tasks_for
from .trials import Trials

# What a job is for: the protocol ("" for a generator), method, shots, trial and ratio.
Purpose = tuple[str, str, int, int, int]


@dataclass(frozen=True)
class Grid:
    """Every combination of `methods`, `sizes`, `ratios` and the first `trial_count` trials.

    Attributes:
        registry: Every method, by the names that `methods` uses.
        sizes: Numbers of real spectra per class, which are also called shots.
        ratios: Numbers of synthetic spectra for each real one.
        protocol: How networks are trained. With none, only the generators are needed.
    """

    runner: Runner
    design: Design
    trials: Trials
    registry: Mapping[str, Method]
    methods: Sequence[str] = ()
    sizes: Sequence[int] = ()
    trial_count: int = 0
    protocol: str = ""
    ratios: Sequence[int] = (RATIO,)

    @property
    def classes(self) -> list[str]:
        return self.runner.study.classes

    @property
    def tasks(self) -> list[Task]:
        return tasks_for(self.classes)

    def jobs(self) -> Iterator[tuple[Purpose, Job]]:
        for trial, shots, method in product(range(self.trial_count), self.sizes, self.methods):
            generates = self.registry[method].generator is not None
            if generates:
                yield ("", method, shots, trial, RATIO), self.generator_job(method, shots, trial)
            for ratio in self.ratios if self.protocol else ():
                purpose = self.protocol, method, shots, trial, ratio if generates else 0
                yield purpose, self.model_job(method, shots, trial, ratio)

    def generator_job(self, method: str, shots: int, trial: int) -> GeneratorJob:
        """The job that draws the generator's plain spectra, without the sampler's variation."""
        generator, split = self.registry[method].generator, self.trials.split(trial, shots)
        assert generator
        return GeneratorJob(generator, split.train, split.seed, RATIO * shots, faithful=True)

    def model_job(self, method: str, shots: int, trial: int, ratio: int = RATIO) -> ModelJob:
        split, settings = self.trials.split(trial, shots), self.design.settings
        job = ModelJob.of(self.registry[method], split, settings)
        if job.model != "network":
            return job
        per_class = ratio * shots if job.source else 0
        if job.source:
            faithful = method not in WITH_SAMPLER_ROWS
            job = replace(
                job, source=replace(job.source, per_class=RATIO * shots, faithful=faithful)
            )
        epoch, validation = None, self.trials.validation(trial, shots)
        if self.protocol == "paper":
            epoch, validation = math.ceil(self.count(shots + per_class) / BATCH_SIZE), split.test
            job = replace(job, steps=self.design.max_epochs * epoch)
        return ProtocolJob(
            **vars(job), validation=validation, synthetic_per_class=per_class, epoch=epoch
        )

    def count(self, shots: int) -> int:
        return shots * len(self.classes)

    def amounts(self, shots: int, ratio: int = RATIO) -> str:
        return f"{self.count(shots)} + {ratio * self.count(shots)}"

    def real(self, shots: int, trial: int = 0) -> SpectraSet:
        return self.runner.study[self.trials.split(trial, shots).train]

    def synthetic(
        self, method: str, shots: int, trial: int = 0, per_class: int | None = None
    ) -> SpectraSet:
        spectra = self.runner.spectra(self.generator_job(method, shots, trial))
        return first_per_class(spectra, per_class or RATIO * shots)

    def targets(self, trial: int) -> np.ndarray:
        """The true class of each test spectrum."""
        return self.runner.study.targets[self.trials.splits[trial].test]

    def results(self, name: str, method: str, shots: int, ratio: int = RATIO) -> list[np.ndarray]:
        """That part of the model's result, in each trial."""
        jobs = (self.model_job(method, shots, trial, ratio) for trial in range(self.trial_count))
        return [self.runner[job][name] for job in jobs]

    def accuracy(self, task: Task, method: str, shots: int, ratio: int = RATIO) -> np.ndarray:
        """In percent, for each trial."""
        results = enumerate(self.results("probabilities", method, shots, ratio))
        return np.array([task.accuracy(self.targets(trial), own) for trial, own in results])

    def confusion(self, task: Task, method: str, shots: int) -> np.ndarray:
        """The percentage of each true class (row) given each name. NaN for an untested class."""
        results = enumerate(self.results("probabilities", method, shots))
        counts = [task.counts(self.targets(trial), own) for trial, own in results]
        return row_percentages(np.sum(counts, axis=0))
