"""The two ways of training the network. They differ in its steps and in which weights it keeps."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss

from ...identification.network import DiagnosticNetwork, train_network
from ...io import SpectraSet
from ...labels import label_members
from ...training import Run
from ..jobs import BATCH_SIZE, ModelJob, Result, timed
from ..study import Study

PATIENCE = 10  # epochs, from the paper's section 3.2
CHECKS = 20  # of the validation loss
_TYPICAL_EPOCHS = 25  # for the estimate of time


@dataclass
class EarlyStopping:
    """Takes the loss on `validation` at the steps in `checks`, and remembers the best weights.

    Attributes:
        patience: Stop after this many steps with no new best.
        steps, best_step: How far the training went, and which step the weights are from.
    """

    validation: SpectraSet
    checks: range
    patience: float = math.inf
    steps: int = 0
    best_step: int = 0
    best_loss: float = math.inf
    weights: dict[str, Any] = field(default_factory=dict)

    def __call__(self, network: DiagnosticNetwork, steps: int) -> bool:
        self.steps = steps
        if steps not in self.checks:
            return False
        probabilities = network.eval().predict_proba(self.validation.spectra)
        network.train()
        loss = log_loss(self.validation.labels, probabilities, labels=network.classes_)
        if loss < self.best_loss:
            self.best_step, self.best_loss = steps, loss
            self.weights = copy.deepcopy(network.state_dict())
        return steps - self.best_step >= self.patience


@dataclass(frozen=True, kw_only=True)
class ValidationJob(ModelJob):
    """The network trains as in `evaluate`, and keeps the weights that do best on `validation`.

    Attributes:
        validation: Rows of the study.
        synthetic_per_class: How many of the source's spectra it takes.
    """

    architecture: str
    steps: int
    validation: np.ndarray
    synthetic_per_class: int

    def run(self, study: Study, synthetic: SpectraSet | None, device: str | None) -> Result:
        if synthetic is not None:
            synthetic = first_per_class(synthetic, self.synthetic_per_class)
        real, validation = study[self.split.train], study[self.validation]
        with timed("training") as times:
            network, stopping = self.train(real, synthetic, validation, device)
        network.load_state_dict(stopping.weights)
        shown = [
            study.spectra[self.split.test],
            *([] if synthetic is None else [synthetic.spectra]),
        ]
        return times | {
            "steps": stopping.steps,
            "best_step": stopping.best_step,
            "probabilities": self.probabilities(network, study),
            "map": _feature_map(network, np.concatenate(shown)),
        }

    def train(
        self,
        real: SpectraSet,
        synthetic: SpectraSet | None,
        validation: SpectraSet,
        device: str | None,
    ) -> tuple[DiagnosticNetwork, EarlyStopping]:
        stopping = EarlyStopping(validation, range(self.steps, 0, -math.ceil(self.steps / CHECKS)))
        return self.fit_network(real, synthetic, device, stop=stopping), stopping


@dataclass(frozen=True, kw_only=True)
class PaperProtocolJob(ValidationJob):
    """Epochs over all spectra together, until the loss on `validation` stops falling.

    The paper takes the test set for that. Synthetic spectra lengthen an epoch, and with it both the
    training and the patience.

    Attributes:
        steps: The limit, which is a whole number of epochs.
        epoch: The steps of one epoch.
    """

    epoch: int

    def seconds(self, points: int) -> float:
        # Each epoch ends with a pass over the test set, at a third of the cost of training.
        steps = _TYPICAL_EPOCHS * (self.epoch + len(self.validation) / (3 * BATCH_SIZE))
        return super().seconds(points) * min(1, steps / self.steps)

    def train(
        self,
        real: SpectraSet,
        synthetic: SpectraSet | None,
        validation: SpectraSet,
        device: str | None,
    ) -> tuple[DiagnosticNetwork, EarlyStopping]:
        checks = range(self.epoch, self.steps + 1, self.epoch)
        stopping = EarlyStopping(validation, checks, PATIENCE * self.epoch)
        parts = [real] if synthetic is None else [real, synthetic]
        network = train_network(
            np.concatenate([part.spectra for part in parts]),
            np.concatenate([np.asarray(part.labels) for part in parts]),
            architecture=self.architecture,
            run=Run(self.split.seed, device=device),
            stop=stopping,
            steps=self.steps,
            batch_size=BATCH_SIZE,
            anneal=False,
        )
        return network, stopping


def first_per_class(data: SpectraSet, count: int) -> SpectraSet:
    return data[np.concatenate([rows[:count] for rows in label_members(data.labels)])]


def _feature_map(network: DiagnosticNetwork, spectra: np.ndarray) -> np.ndarray:
    """The last layer's input for each spectrum, on its two main components (Figure 10)."""
    features = []
    last: Any = list(network.body.children())[-1]
    with last.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0].cpu())):
        network.decision_function(spectra)
    return PCA(2, random_state=0).fit_transform(np.concatenate(features))
