"""Scoring every member of an ensemble on spectra that it was not fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .discriminant import SHRINKAGES, Discriminant
from .ensemble import member_distances, member_scores
from .folds import Fold
from .weighting import fit_weights

MEMBERS_PER_VIEW = len(SHRINKAGES)
NETWORK_PRIOR = 0.2  # of the whole

# From each view's features and their classes, to each view's discriminant.
Trainer = Callable[[Sequence[np.ndarray], np.ndarray], list[Discriminant]]


def fit_each_view(view_features: Sequence[np.ndarray], targets: np.ndarray) -> list[Discriminant]:
    return [Discriminant.fit(rows, targets) for rows in view_features]


@dataclass(frozen=True)
class CrossValidation:
    """The results of all folds, end to end. A spectrum is tested once in each kind of fold.

    Both kinds set the weights: the few replicates of a small study say little about the next one,
    and single spectra alone would favour what only holds within a day.

    Attributes:
        all_targets: The class of each spectrum, which the rows of `folds` refer to.
        prior: Each view's share before the evidence.
        models: For each fold, the discriminants that were fitted without it.
        distances: Shape (members, classes, tests).
        network_scores: Shape (classes, tests), if there is a network.
    """

    folds: Sequence[Fold]
    all_targets: np.ndarray
    prior: np.ndarray
    models: Sequence[Sequence[Discriminant]]
    distances: np.ndarray
    network_scores: np.ndarray | None = None

    @classmethod
    def run(
        cls,
        view_features: Sequence[np.ndarray],
        targets: np.ndarray,
        folds: Sequence[Fold],
        prior: np.ndarray,
        train: Trainer = fit_each_view,
    ) -> "CrossValidation":
        models = [train([own[f.train] for own in view_features], targets[f.train]) for f in folds]
        distances = [
            member_distances(fitted, (own[fold.test] for own in view_features))
            for fitted, fold in zip(models, folds, strict=True)
        ]
        return cls(folds, targets, prior, models, np.concatenate(distances, 2, dtype=np.float32))

    def joined(self, other: "CrossValidation") -> "CrossValidation":
        """With the views of `other`, which ran on the same folds, after its own."""
        return replace(
            self,
            prior=np.r_[self.prior, other.prior],
            models=[[*own, *more] for own, more in zip(self.models, other.models, strict=True)],
            distances=np.r_[self.distances, other.distances],
        )

    @cached_property
    def rows(self) -> np.ndarray:
        """The row number of the spectrum in each held-out prediction."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def targets(self) -> np.ndarray:
        return self.all_targets[self.rows]

    @cached_property
    def by_replicate(self) -> np.ndarray:
        return np.concatenate([np.full(len(fold.test), fold.by_replicate) for fold in self.folds])

    @cached_property
    def strictest(self) -> np.ndarray:
        """The held-out predictions to report, one for each spectrum.

        They come from the folds of replicates if its class has several, else from the folds of
        spectra.
        """
        return self.by_replicate | ~np.isin(self.targets, self.targets[self.by_replicate])

    @cached_property
    def scores(self) -> np.ndarray:
        scores = member_scores(self.distances)
        return scores if self.network_scores is None else np.r_[scores, self.network_scores[None]]

    @cached_property
    def weights(self) -> np.ndarray:
        return self._weights(slice(None))

    @cached_property
    def unbiased_logits(self) -> np.ndarray:
        """The logits of the `strictest` predictions, shape (n, classes).

        Each fold is scored with weights that were fitted without any test of its spectra.
        """
        logits, start = np.zeros(self.scores.shape[1:]), 0
        for fold in self.folds:
            tests = slice(start, start := start + len(fold.test))
            if self.strictest[tests].any():
                others = ~np.isin(self.rows, fold.test)
                weights = self._weights(others) if others.any() else self._member_prior
                logits[:, tests] = np.tensordot(weights, self.scores[..., tests], 1)
        return logits.T[self.strictest]

    @property
    def _member_prior(self) -> np.ndarray:
        prior = self.prior.repeat(MEMBERS_PER_VIEW)
        if self.network_scores is None:
            return prior
        return np.r_[prior, prior.sum() * NETWORK_PRIOR / (1 - NETWORK_PRIOR)]

    def _weights(self, tests: np.ndarray | slice) -> np.ndarray:
        views = np.arange(len(self.scores)) // MEMBERS_PER_VIEW
        scores = np.ascontiguousarray(self.scores[..., tests])
        return fit_weights(scores, self.targets[tests], self._member_prior, views)
