"""The two ways of training the network. They differ in its steps and in which weights it keeps."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss

from ...identification.networks.training import DiagnosticNetwork
from ...io import SpectraSet
from ...labels import label_members
from ..jobs import ModelJob, Result, timed
from ..study import Study

BATCH_SIZE = 32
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
class ProtocolJob(ModelJob):
    """A network that keeps the weights with the lowest loss on `validation`.

    Under the validation protocol, it trains as in `evaluate`. Under the paper's, it trains in
    epochs over real and synthetic spectra together, until the loss stops falling. Synthetic spectra
    then lengthen an epoch, and with it both the training and the patience.

    Attributes:
        validation: Rows of the study. The paper takes the test set.
        synthetic_per_class: How many of the source's spectra it trains on.
        epoch: The steps of an epoch under the paper's protocol, and None under the other.
    """

    validation: np.ndarray
    synthetic_per_class: int
    epoch: int | None = None

    def seconds(self, points: int) -> float:
        if not self.epoch:
            return super().seconds(points)
        # Each epoch ends with a pass over the test set, at a third of the cost of training.
        steps = _TYPICAL_EPOCHS * (self.epoch + len(self.validation) / (3 * BATCH_SIZE))
        return super().seconds(points) * min(1, steps / self.steps)

    def run(self, study: Study, synthetic: SpectraSet | None, device: str | None) -> Result:
        added = [first_per_class(synthetic, self.synthetic_per_class)] if synthetic else []
        real, validation = study[self.split.train], study[self.validation]
        with timed("training") as times:
            if epoch := self.epoch:
                stop = EarlyStopping(
                    validation, range(epoch, self.steps + 1, epoch), PATIENCE * epoch
                )
                spectra = np.concatenate([part.spectra for part in (real, *added)])
                labels = np.concatenate([np.asarray(part.labels) for part in (real, *added)])
                together = SpectraSet(spectra, study.wavenumbers, labels)
                network = self.fit_network(
                    together, None, device, stop=stop, batch_size=BATCH_SIZE, anneal=False
                )
            else:
                stop = EarlyStopping(
                    validation, range(self.steps, 0, -math.ceil(self.steps / CHECKS))
                )
                network = self.fit_network(real, added[0] if added else None, device, stop=stop)
        network.load_state_dict(stop.weights)
        shown = np.concatenate([part.spectra for part in (study[self.split.test], *added)])
        return times | {
            "steps": stop.steps,
            "best_step": stop.best_step,
            "probabilities": self.probabilities(network, study),
            "map": _feature_map(network, shown),
        }


def first_per_class(data: SpectraSet, count: int) -> SpectraSet:
    return data[np.concatenate([rows[:count] for rows in label_members(data.labels)])]


def _feature_map(network: DiagnosticNetwork, spectra: np.ndarray) -> np.ndarray:
    """The last layer's input for each spectrum, on its two main components (Figure 10)."""
    features = []
    last: Any = list(network.body.children())[-1]
    with last.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0].cpu())):
        network.decision_function(spectra)
    return PCA(2, random_state=0).fit_transform(np.concatenate(features))
