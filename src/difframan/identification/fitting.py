"""From labelled spectra to a calibrated ensemble. Every choice is made on held-out spectra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from ..errors import DiffRamanError
from .discriminant import KINDS
from .ensemble import Ensemble, ViewNetwork
from .learning import Learner
from .novelty import Novelty
from .pooling import Fold, accuracy, calibration_error, fit_weights, make_folds
from .views import View, choose_views

PRIOR = {"linear": 1.0, "quadratic": 3.0}
# Hundreds of unlabelled spectra fit a class's own directions to the training replicates too well.
PRIOR_WITH_UNLABELLED = {"linear": 3.0, "quadratic": 1.0}
NETWORK_PRIOR = 0.2  # of the whole
USUAL_REGIONS = ("fingerprint", "wide")
NETWORK_REGION = "fingerprint and C-H"
# The substrate's bands follow the slide and the day, and so flatter within the training replicates.
NEEDED_FROM_WHOLE = 0.25  # in accuracy
MOST_UNLABELLED = 600  # or 30 for each class
STRANGER = 0.01  # the typicality under which an unlabelled spectrum is passed over

Folds = Sequence[Sequence[Fold]]  # of each kind, the strictest first
NetworkTrainer = Callable[[View, np.ndarray, np.ndarray], ViewNetwork]


@dataclass(frozen=True)
class _Trial:
    """What an ensemble's members said of held-out spectra, and the weights that this earns them.

    All folds set the weights: the few replicates of a small study say little about the next one,
    and single spectra flatter. Only the `strict` rows, of the first kind of folds, are reported.
    """

    learner: Learner
    members: list[tuple[View, str]]
    scores: np.ndarray
    clues: np.ndarray
    targets: np.ndarray
    strict: slice

    @classmethod
    def of(cls, learner: Learner, kinds: Folds) -> "_Trial":
        folds = list(chain(*kinds))
        opinions = [learner(fold.train).opinions(learner.labelled[fold.test]) for fold in folds]
        return cls(
            learner,
            [(view, kind) for view in learner.ensemble.views for kind in KINDS],
            np.concatenate([scores for scores, _ in opinions], axis=1),
            np.concatenate([clues for _, clues in opinions]),
            np.concatenate([learner.targets[fold.test] for fold in folds]),
            slice(sum(len(fold.test) for fold in kinds[0])),
        )

    @cached_property
    def weights(self) -> np.ndarray:
        shares = PRIOR if self.learner.unlabelled is None else PRIOR_WITH_UNLABELLED
        prior = [shares[kind] for _, kind in self.members if kind in KINDS]
        traits = [(view.region, view.scale, kind) for view, kind in self.members if kind in KINDS]
        if len(prior) < len(self.members):
            prior.append(sum(prior) * NETWORK_PRIOR / (1 - NETWORK_PRIOR))
            traits.append(("network region", "network scale", "network"))
        return fit_weights(self.scores, self.targets, np.array(prior), traits)

    @property
    def logits(self) -> np.ndarray:
        return np.tensordot(self.weights, self.scores, 1)

    @property
    def accuracy(self) -> float:
        return accuracy(self.logits[self.strict], self.targets[self.strict])

    def report(self) -> dict[str, Any]:
        pulls = self.weights * self.scores.std(axis=(1, 2)).clip(1e-9)
        targets, chances = self.targets[self.strict], softmax(self.logits[self.strict], axis=1)
        alone = [accuracy(own[self.strict], targets) for own in self.scores]
        return {
            "accuracy": self.accuracy,
            "calibration_error": calibration_error(chances, targets),
            "members": [
                {"model": kind, "region": view.region, "scale": view.scale}
                | {"share": float(pull / pulls.sum()), "accuracy": score}
                for (view, kind), pull, score in zip(self.members, pulls, alone, strict=True)
            ],
        }


# NumPy and SciPy each bring a pool of threads, which fight over these many small matrices.
@threadpool_limits.wrap(limits=1, user_api="blas")
def fit_ensemble(
    shifts: np.ndarray,
    spectra: np.ndarray,
    targets: np.ndarray,
    *,
    true_shifts: bool,
    rng: np.random.Generator,
    groups: np.ndarray | None = None,
    unlabelled: np.ndarray | None = None,
    train_network: NetworkTrainer | None = None,
) -> tuple[Ensemble, Novelty, dict[str, Any]]:
    """The ensemble, its test for strangers, and a report of how it did on held-out spectra."""
    replicates = np.zeros_like(targets) if groups is None else np.unique_inverse(groups)[1]
    kinds = make_folds(targets, replicates, rng)
    if not kinds["spectra"]:
        raise DiffRamanError("No class has two spectra or more, so none can be held out.")
    # A network takes too long to train for both kinds.
    folds = [*kinds.values()][: 1 if train_network else None]

    def attempt(views: list[View]) -> _Trial:
        blank = Ensemble(shifts, views, np.empty(0))
        return _Trial.of(Learner(blank, blank.see(spectra), targets, replicates), folds)

    views = choose_views(shifts, (*USUAL_REGIONS, "whole"))
    usual = (true_shifts and choose_views(shifts, USUAL_REGIONS)) or views
    trial = attempt(usual)
    if usual != views and trial.accuracy < 1 - NEEDED_FROM_WHOLE:
        wider = attempt(views)
        trial = wider if wider.accuracy > trial.accuracy + NEEDED_FROM_WHOLE else trial

    report: dict[str, Any] = {"held_out": next(iter(kinds)), "unlabelled": None}
    if unlabelled is not None:
        trial, report["unlabelled"] = _with_unlabelled(trial, unlabelled, folds, rng)

    network = None
    if train_network:
        named = choose_views(shifts, [NETWORK_REGION]) if true_shifts else []
        widest = max(trial.learner.ensemble.views, key=lambda view: len(view.segments))
        view = named[0] if named else widest
        said = [
            train_network(view, spectra[train], targets[train]).scores(shifts, spectra[test])
            for train, test in folds[0]
        ]
        network = train_network(view, spectra, targets)
        report["accuracy_without_network"] = trial.accuracy
        trial = replace(
            trial,
            members=[*trial.members, (view, network.model.architecture)],
            scores=np.r_[trial.scores, np.concatenate(said, axis=1)],
        )

    # The folds learnt from fewer spectra, so their temperature is too cautious for the whole.
    boost = np.sqrt(len(targets) / np.mean([len(fold.train) for fold in chain(*folds)]))
    final = replace(trial.learner(slice(None)), weights=boost * trial.weights, network=network)
    return final, Novelty(trial.clues), report | trial.report()


def _with_unlabelled(
    trial: _Trial, unlabelled: np.ndarray, folds: Folds, rng: np.random.Generator
) -> tuple[_Trial, dict[str, Any]]:
    """The trial to go on with, and a report of what became of the unlabelled spectra."""
    teacher = replace(trial.learner.ensemble, weights=trial.weights)
    most = max(MOST_UNLABELLED, 30 * trial.scores.shape[2])
    pool = teacher.see(unlabelled[rng.permutation(len(unlabelled))[:most]])
    clues = trial.learner(slice(None)).opinions(pool)[1]
    known = np.flatnonzero(Novelty(trial.clues).typicality(clues) >= STRANGER)
    taught = trial
    if len(known):
        taught = _Trial.of(replace(trial.learner, ensemble=teacher, unlabelled=pool[known]), folds)
    helps = taught.accuracy >= trial.accuracy
    return taught if helps else trial, {
        "given": len(unlabelled),
        "used": len(known) if helps else 0,
        "accuracy_without": trial.accuracy,
        "accuracy_with": taught.accuracy,
    }
