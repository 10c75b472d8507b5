"""Fitting an ensemble's discriminants to some of the labelled spectra, and to unlabelled ones."""

from dataclasses import dataclass

import numpy as np

from .ensemble import Ensemble
from .views import Sight

CELL_TO_REPLICATE = 2  # the variance between cells over that between replicates
ROUNDS = (0.5, 1.0)  # the share of each class's unlabelled spectra that a round takes on


@dataclass(frozen=True)
class Learner:
    """Call it on the rows to learn from.

    Attributes:
        ensemble: Gives the views, and the weights by which unlabelled spectra are named.
        labelled: What those views see of the spectra of `targets` and `replicates`.
        unlabelled: The same of further spectra.
    """

    ensemble: Ensemble
    labelled: Sight
    targets: np.ndarray
    replicates: np.ndarray
    unlabelled: Sight | None = None

    def __call__(self, rows: np.ndarray | slice) -> Ensemble:
        targets = self.targets[rows]
        says = replicate_says(targets, self.replicates[rows])
        learnt = self.ensemble.fitted((own[rows] for own in self.labelled.features), targets, says)
        if self.unlabelled is None:
            return learnt

        # Each class takes on its surest unlabelled spectra, which every round names afresh.
        evenness = None
        for share in ROUNDS:
            logits = learnt.logits(learnt.opinions(self.unlabelled)[0])
            calls, lead = logits.argmax(1), np.diff(np.sort(logits)[:, -2:])[:, 0]
            counts, surest = np.bincount(calls, minlength=logits.shape[1]), np.argsort(-lead)
            queues = [surest[calls[surest] == k] for k in range(len(counts))]
            taken = np.concatenate([queue[: round(share * len(queue))] for queue in queues])
            # A class with few calls may be absent, and its calls all wrong. And a class that alone
            # is known better draws the others' spectra. So no mean moves unless all do.
            if evenness is None:
                evenness = min(1, np.quantile(counts, 0.1, method="lower") / counts.mean())
            pairs = zip(self.labelled.features, self.unlabelled.features, strict=True)
            learnt = learnt.fitted(
                (np.r_[own[rows], more[taken]] for own, more in pairs),
                np.r_[targets, calls[taken]],
                np.r_[says, evenness * (counts.mean() / counts[calls[taken]]).clip(max=1)],
            )
        return learnt


def replicate_says(targets: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """Each spectrum's weight, 1 on average in each class.

    The spectra of one replicate share its error, so each of many says less than each of few.
    """
    cultures = targets * (replicates.max() + 1) + replicates
    _, culture, sizes = np.unique(cultures, return_inverse=True, return_counts=True)
    says = 1 / (sizes[culture] + CELL_TO_REPLICATE)
    return says * (np.bincount(targets) / np.bincount(targets, says))[targets]
