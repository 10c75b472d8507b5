"""From labelled spectra to a calibrated ensemble. Every choice is made on held-out spectra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from ..errors import DiffRamanError
from .discriminant import KINDS
from .ensemble import Ensemble, ViewNetwork
from .novelty import Novelty
from .pooling import Fold, accuracy, calibration_error, fit_weights, log_loss, make_folds
from .views import View, choose_views

PRIOR = {"linear": 1.0, "quadratic": 3.0}
NETWORK_PRIOR = 0.2  # of the whole
# The substrate's bands follow the slide and the day, and so flatter within the training replicates.
NEEDED_FROM_WHOLE = 0.25  # in accuracy
ROUNDS = (0.3, 0.6, 0.9)  # the share of each class's unlabelled spectra that a round takes on
MOST_UNLABELLED = 600  # or 30 for each class
STRANGER = 0.01  # the typicality under which an unlabelled spectrum is passed over

NetworkTrainer = Callable[[View, np.ndarray, np.ndarray], ViewNetwork]


@dataclass(frozen=True)
class _Trial:
    """An ensemble with weights but no models, and what its members said of held-out spectra."""

    ensemble: Ensemble
    members: list[dict[str, str]]
    scores: np.ndarray
    clues: np.ndarray
    targets: np.ndarray

    @property
    def logits(self) -> np.ndarray:
        return np.tensordot(self.ensemble.weights, self.scores, 1)

    @property
    def accuracy(self) -> float:
        return accuracy(self.logits, self.targets)

    @property
    def loss(self) -> float:
        return log_loss(self.logits, self.targets)

    def report(self) -> dict[str, Any]:
        pulls = self.ensemble.weights * self.scores.std(axis=(1, 2)).clip(1e-9)
        return {
            "accuracy": self.accuracy,
            "calibration_error": calibration_error(softmax(self.logits, axis=1), self.targets),
            "members": [
                member
                | {"share": float(pull / pulls.sum()), "accuracy": accuracy(own, self.targets)}
                for member, pull, own in zip(self.members, pulls, self.scores, strict=True)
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
    folds, held_out = make_folds(targets, groups, rng)
    if not folds:
        raise DiffRamanError("No class has two spectra or more, so none can be held out.")

    def alone(ensemble: Ensemble, rows: np.ndarray | slice) -> Ensemble:
        return ensemble.fitted(spectra[rows], targets[rows])

    def attempt(ensemble: Ensemble, learn: Callable[[Ensemble, Any], Ensemble]) -> _Trial:
        return _hold_out(ensemble, learn, folds, spectra, targets)

    views = choose_views(shifts)
    narrow = [view for view in views if view.region != "whole"] if true_shifts else []
    learn, trial = alone, attempt(Ensemble(shifts, narrow or views, np.empty(0)), alone)
    if narrow and narrow != views and trial.accuracy < 1 - NEEDED_FROM_WHOLE:
        wider = attempt(Ensemble(shifts, views, np.empty(0)), alone)
        trial = wider if wider.accuracy > trial.accuracy + NEEDED_FROM_WHOLE else trial

    report: dict[str, Any] = {"held_out": held_out, "unlabelled": None}
    if unlabelled is not None:
        most = max(MOST_UNLABELLED, 30 * (targets.max() + 1))
        pool = unlabelled[rng.permutation(len(unlabelled))[:most]]
        clues = alone(trial.ensemble, slice(None)).judge(pool)[1]
        pool = pool[Novelty(trial.clues).typicality(clues) >= STRANGER]
        teacher = trial.ensemble

        def taught(ensemble: Ensemble, rows: np.ndarray | slice) -> Ensemble:
            return _self_train(teacher, spectra[rows], targets[rows], pool)

        second = attempt(teacher, taught) if len(pool) else trial
        helps = second.loss < trial.loss and second.accuracy >= trial.accuracy
        report["unlabelled"] = {
            "given": len(unlabelled),
            "used": len(pool) if helps else 0,
            "accuracy_without": trial.accuracy,
            "accuracy_with": second.accuracy,
        }
        learn, trial = (taught, second) if helps else (learn, trial)

    if train_network:
        first = trial.ensemble.views[0]
        alike = [view for view in trial.ensemble.views if view.scale == first.scale]
        view = alike[min(1, len(alike) - 1)] if true_shifts else alike[-1]
        discriminate = learn

        def with_network(ensemble: Ensemble, rows: np.ndarray | slice) -> Ensemble:
            network = train_network(view, spectra[rows], targets[rows])
            return replace(discriminate(ensemble, rows), network=network)

        report["accuracy_without_network"] = trial.accuracy
        learn, trial = with_network, attempt(trial.ensemble, with_network)

    # The folds learnt from fewer spectra, so their temperature is too cautious for the whole.
    boost = np.sqrt(len(targets) / np.mean([len(fold.train) for fold in folds]))
    final = replace(learn(trial.ensemble, slice(None)), weights=boost * trial.ensemble.weights)
    return final, Novelty(trial.clues), report | trial.report()


def _hold_out(
    ensemble: Ensemble,
    learn: Callable[[Ensemble, np.ndarray], Ensemble],
    folds: Sequence[Fold],
    spectra: np.ndarray,
    targets: np.ndarray,
) -> _Trial:
    """Learn from each fold's training side, and weight the members by the other sides."""
    opinions = []
    for fold in folds:
        learnt = learn(ensemble, fold.train)
        opinions.append(learnt.opinions(spectra[fold.test]))
    scores = np.concatenate([scores for scores, _ in opinions], axis=1)
    truth = np.concatenate([targets[fold.test] for fold in folds])

    looks = [(view, kind) for view in ensemble.views for kind in KINDS]
    prior = [PRIOR[kind] for _, kind in looks]
    traits = [(view.region, view.scale, kind) for view, kind in looks]
    if learnt.network:
        looks.append((learnt.network.view, learnt.network.model.architecture))
        prior.append(sum(prior) * NETWORK_PRIOR / (1 - NETWORK_PRIOR))
        traits.append(("network region", "network scale", "network"))
    return _Trial(
        replace(ensemble, weights=fit_weights(scores, truth, np.array(prior), traits)),
        [{"model": kind, "region": view.region, "scale": view.scale} for view, kind in looks],
        scores,
        np.concatenate([clues for _, clues in opinions]),
        truth,
    )


def _self_train(
    ensemble: Ensemble, spectra: np.ndarray, targets: np.ndarray, pool: np.ndarray
) -> Ensemble:
    """Take on each class's surest unlabelled spectra in rounds, naming them afresh each time."""
    ensemble, classes = ensemble.fitted(spectra, targets), targets.max() + 1
    for share in ROUNDS:
        logits = ensemble.judge(pool)[0]
        calls, lead = logits.argmax(1), np.diff(np.sort(logits)[:, -2:])[:, 0]
        surest = np.argsort(-lead)
        # The cap keeps a class that draws wrong calls from growing on them.
        queues = [surest[calls[surest] == k][: -(-len(pool) // classes)] for k in range(classes)]
        taken = np.concatenate([queue[: round(share * len(queue))] for queue in queues])
        ensemble = ensemble.fitted(np.r_[spectra, pool[taken]], np.r_[targets, calls[taken]])
    return ensemble
