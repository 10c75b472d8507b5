"""Two ways of training the diagnostic network. They differ in steps and in when they stop."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import log_loss

from ...identification.network import DiagnosticNetwork, train_network
from ...spectra import SpectraSet
from ..methods import BATCH_SIZE, stream_size

PATIENCE = 10  # epochs, from the paper's section 3.2
CHECKS = 20


@dataclass
class EarlyStopping:
    """Takes the loss on `judge` at the steps in `looks`, and remembers the best weights.

    Attributes:
        patience: Stop after this many steps with no new best.
        steps, best_step: How far the training went, and where the weights are from.
    """

    judge: SpectraSet
    looks: range
    patience: float = math.inf
    steps: int = 0
    best_step: int = 0
    best_loss: float = math.inf
    weights: dict[str, Any] = field(default_factory=dict)

    def __call__(self, network: DiagnosticNetwork, steps: int) -> bool:
        self.steps = steps
        if steps not in self.looks:
            return False
        chances = network.eval().predict_proba(self.judge.spectra)
        network.train()
        if (loss := log_loss(self.judge.labels, chances, labels=network.classes_)) < self.best_loss:
            self.best_step, self.best_loss = steps, loss
            self.weights = copy.deepcopy(network.state_dict())
        return steps - self.best_step >= self.patience


Trained = tuple[DiagnosticNetwork, EarlyStopping]


def with_validation(
    real: SpectraSet, made: SpectraSet | None, validation: SpectraSet, steps: int, **options: Any
) -> Trained:
    """Every method gets `steps` steps of one batch size, and keeps its best weights."""
    return _train(
        EarlyStopping(validation, range(steps, 0, -math.ceil(steps / CHECKS))),
        real.spectra,
        real.labels,
        None if made is None else (made.spectra, made.labels),
        steps=steps,
        batch_size=stream_size(made),
        **options,
    )


def as_in_the_paper(
    real: SpectraSet, made: SpectraSet | None, test: SpectraSet, epochs: int, **options: Any
) -> Trained:
    """Epochs over all spectra together, until the loss on the *test* set stops falling.

    Synthetic spectra lengthen an epoch, and with it both the training and the patience.
    """
    parts = [real] if made is None else [real, made]
    epoch = math.ceil(sum(map(len, parts)) / BATCH_SIZE)
    return _train(
        EarlyStopping(test, range(epoch, epochs * epoch + 1, epoch), PATIENCE * epoch),
        np.concatenate([part.spectra for part in parts]),
        np.concatenate([np.asarray(part.labels) for part in parts]),
        steps=epochs * epoch,
        batch_size=BATCH_SIZE,
        anneal=False,
        **options,
    )


def _train(stopping: EarlyStopping, *data: Any, **options: Any) -> Trained:
    network = train_network(*data, stop=stopping, **options)
    network.load_state_dict(stopping.weights)
    return network, stopping
