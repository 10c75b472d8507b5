"""From labelled spectra to a calibrated ensemble. Every choice is made on held-out spectra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ..labels import class_members
from .confidence import Confidence, class_ceilings, drift_penalty
from .cross_validation import MEMBERS_PER_VIEW, CrossValidation
from .discriminant import Discriminant
from .drift import DriftEstimator, least_gain
from .ensemble import Ensemble, Outputs, ViewNetwork
from .folds import make_folds
from .novelty import NoveltyDetector
from .report import accuracy_report
from .self_training import self_train
from .views import View, band_strength, features, make_view, noise_level
from .weighting import balanced_weights

# Each view's region, widths and scaling, and its prior weight. The finest detail, the broad shape
# and the intensity change most from day to day, so their priors are low.
VIEWS: dict[tuple[Any, ...], float] = {
    ("wide", 2, 12): 0.5,
    ("wide", 8, 60): 1,
    ("fingerprint", 2, 100): 1,
    ("fingerprint and C-H", 4, 45): 1,
    ("fingerprint", 12, 120): 1,
    ("fingerprint", 4, 0, "snv"): 0.5,
    ("wide", 4, 0, "snv"): 0.5,
    ("wide", 6, 0, "none"): 0.1,
}
# The substrate's bands follow the slide and the day. They are tried only where the others fail.
WHOLE_VIEW, WHOLE_PRIOR, WHOLE_BELOW = ("whole", 4, 45), 0.01, 0.75
NETWORK_VIEW = ("fingerprint and C-H", 2, 100)
MAX_VALIDATED, MIN_VALIDATED_PER_CLASS = 3000, 50  # spectra in the cross-validation
MAX_UNLABELLED, MIN_UNLABELLED_PER_CLASS = 600, 30
MIN_TYPICALITY = 0.01  # of an unlabelled spectrum that is learnt from

NetworkTrainer = Callable[[View, np.ndarray, np.ndarray], ViewNetwork]


class Fitted(NamedTuple):
    ensemble: Ensemble
    confidence: Confidence
    report: dict[str, Any]


@dataclass(frozen=True)
class TrainingSet:
    """Preprocessed spectra on `shifts`, with their classes and replicates as numbers from 0."""

    shifts: np.ndarray
    spectra: np.ndarray
    targets: np.ndarray
    replicates: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "TrainingSet":
        return TrainingSet(
            self.shifts, self.spectra[rows], self.targets[rows], self.replicates[rows]
        )

    def features(self, views: Sequence[View]) -> list[np.ndarray]:
        return list(features(views, self.shifts, self.spectra))


def fit_ensemble(
    data: TrainingSet,
    *,
    true_shifts: bool,
    seed: int,
    unlabelled: np.ndarray | None = None,
    train_network: NetworkTrainer | None = None,
) -> Fitted:
    """Cross-validate the members, weight them, and fit them on all of `data`."""
    rng, members = np.random.default_rng(seed), class_members(data.targets)
    most = max(MAX_VALIDATED // len(members), MIN_VALIDATED_PER_CLASS)
    sample = data[np.sort(np.concatenate([rng.permutation(rows)[:most] for rows in members]))]
    views, validation = _validate_views(sample, true_shifts, seed, train_network is not None)
    report: dict[str, Any] = {"unlabelled": None}

    discriminants = None
    if unlabelled is not None:
        most = max(MAX_UNLABELLED, MIN_UNLABELLED_PER_CLASS * len(members))
        plain = _assemble(data, sample, views, validation)
        pool = _typical(unlabelled[rng.permutation(len(unlabelled))[:most]], plain)
        before = after = _accuracy(validation)
        if len(pool):
            pool_features = list(features(views, data.shifts, pool))
            train = partial(self_train, unlabelled=pool_features, weights=validation.weights)
            taught = CrossValidation.run(
                sample.features(views), sample.targets, validation.folds, validation.prior, train
            )
            if (after := _accuracy(taught)) >= before:
                validation, discriminants = taught, train(data.features(views), data.targets)
        report["unlabelled"] = {
            "given": len(unlabelled),
            "used": len(pool) if discriminants else 0,
            "accuracy_without": before,
            "accuracy_with": after,
        }

    network = None
    if train_network:
        report["accuracy_without_network"] = _accuracy(validation)
        region, fine, coarse = NETWORK_VIEW
        view = make_view(data.shifts, region if true_shifts else "whole", fine, coarse)
        scores = [
            train_network(view, sample.spectra[fold.train], sample.targets[fold.train]).scores(
                data.shifts, sample.spectra[fold.test]
            )
            for fold in validation.folds
        ]
        validation = replace(validation, network_scores=np.hstack(scores))
        network = train_network(view, data.spectra, data.targets)

    fitted = _assemble(data, sample, views, validation, discriminants, network)
    return fitted._replace(report=report | fitted.report)


def _validate_views(
    data: TrainingSet, true_shifts: bool, seed: int, with_network: bool
) -> tuple[list[View], CrossValidation]:
    folds = make_folds(data.targets, data.replicates, seed)
    if with_network:  # a network takes too long to train on both kinds of fold
        across = [fold for fold in folds if fold.by_replicate]
        tested = {target for fold in across for target in data.targets[fold.test]}
        folds = across if len(tested) > data.targets.max() else folds
    prior: dict[View, float] = {}
    for (region, *rest), share in VIEWS.items():
        # Without wavenumbers, no column can be ruled out beforehand.
        region = "whole" if region == "wide" and not true_shifts else region
        prior.setdefault(make_view(data.shifts, region, *rest), share)
    views, shares = list(prior), np.array(list(prior.values()))
    validation = CrossValidation.run(data.features(views), data.targets, folds, shares)
    whole = make_view(data.shifts, *WHOLE_VIEW)
    if whole.segments != views[0].segments and _accuracy(validation) < WHOLE_BELOW:
        more = CrossValidation.run(data.features([whole]), data.targets, folds, np.r_[WHOLE_PRIOR])
        return [*views, whole], validation.joined(more)
    return views, validation


def _assemble(
    data: TrainingSet,
    sample: TrainingSet,
    views: list[View],
    validation: CrossValidation,
    discriminants: Sequence[Discriminant] | None = None,
    network: ViewNetwork | None = None,
) -> Fitted:
    """The final model. `validation` ran on `sample`: all of `data`, unless that is large."""
    n_members, reference = len(views) * MEMBERS_PER_VIEW, min(1, len(views) - 1)
    by_view = validation.weights[:n_members].reshape(len(views), -1)
    # The first two views also serve to find drift and blanks, and stay even with no weight.
    kept = np.flatnonzero(by_view.any(1) | (np.arange(len(views)) <= reference)).tolist()
    kept_views, kept_members = [views[i] for i in kept], np.isin(np.arange(len(views)), kept)
    kept_members = kept_members.repeat(MEMBERS_PER_VIEW)
    if discriminants is None:
        seen = features(kept_views, data.shifts, data.spectra)
        discriminants = [Discriminant.fit(rows, data.targets) for rows in seen]
    else:
        discriminants = [discriminants[i] for i in kept]

    # The folds learnt from fewer spectra, so their temperature is too cautious for the whole. That
    # matters most where a class has few.
    boost = 1 + min(0.5, 5 * len(discriminants[0].means) / len(data.targets))
    distances, weights = validation.distances[kept_members], by_view[kept].ravel()
    ensemble = Ensemble(
        data.shifts,
        _class_means(data, views[reference]),
        kept_views,
        discriminants,
        boost * np.r_[weights, validation.weights[n_members:]],
        weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights)),
        reference,
        _least_drift_gain(sample, views[0], validation),
        network,
    )
    held_out, targets = (
        _held_out_outputs(ensemble, sample, validation, distances),
        validation.targets,
    )
    logits, strict = validation.unbiased_logits, validation.strictest
    confidence = Confidence(
        NoveltyDetector.fit(held_out, targets),
        class_ceilings(data.targets, data.replicates),
        np.sort(softmax(boost * logits, axis=1)[np.arange(len(logits)), targets[strict]]),
        drift_penalty(ensemble.least_drift_gain),
    )
    replicates = sample.replicates[validation.rows]
    report = accuracy_report(
        logits, targets[strict], replicates[strict], validation.by_replicate[strict]
    )
    report["members"] = _member_report(views, network, validation)
    return Fitted(ensemble, confidence, report)


def _held_out_outputs(
    ensemble: Ensemble, sample: TrainingSet, validation: CrossValidation, distances: np.ndarray
) -> Outputs:
    """What the ensemble would have found in each test, with the discriminants of its fold."""
    reference, rows = ensemble.reference_view, validation.rows
    (seen,) = sample.features([ensemble.views[reference]])
    pairs = zip(validation.models, validation.folds, strict=True)
    similarity = [models[reference].cosine_similarity(seen[fold.test]) for models, fold in pairs]
    noise = noise_level(ensemble.views[reference], sample.shifts, sample.spectra)[rows]
    others = (np.concatenate(similarity), noise, np.zeros(len(rows)))
    return ensemble.combine(distances, validation.network_scores, *others)


def _class_means(data: TrainingSet, view: View) -> np.ndarray:
    """Each class's mean spectrum. All are first scaled alike, so that no bright one dominates."""
    means = []
    for rows in class_members(data.targets):
        strength = band_strength(view, data.shifts, data.spectra[rows])
        weights = 1 / np.maximum(strength, np.median(strength) / 3 or 1)
        means.append(weights / weights.sum() @ data.spectra[rows])
    return np.array(means, data.spectra.dtype)


def _least_drift_gain(sample: TrainingSet, view: View, validation: CrossValidation) -> float:
    if not view.fine:
        return 1
    (seen,), estimates = sample.features([view]), []
    for models, fold in zip(validation.models, validation.folds, strict=True):
        # A whole replicate may truly have drifted, so single spectra show the noise better.
        if fold.by_replicate == validation.folds[-1].by_replicate:
            estimates.append(DriftEstimator(view, sample.shifts, models[0])(seen[fold.test]))
    return least_gain(*np.hstack(estimates))


def _typical(spectra: np.ndarray, fitted: Fitted) -> np.ndarray:
    """The spectra that are not unlike every class, with any drift undone."""
    unknown = fitted.confidence(fitted.ensemble(spectra), MIN_TYPICALITY).unknown
    return fitted.ensemble.align(spectra)[0][~unknown]


def _accuracy(validation: CrossValidation) -> float:
    targets = validation.targets[validation.strictest]
    right = validation.unbiased_logits.argmax(1) == targets
    return float(np.average(right, weights=balanced_weights(targets)))


def _member_report(
    views: list[View], network: ViewNetwork | None, validation: CrossValidation
) -> list[dict[str, Any]]:
    """For each view, over its shrinkages: its share of the logits, and its accuracy."""
    scores, targets = validation.scores[..., validation.strictest], validation.targets
    targets, pulls = targets[validation.strictest], validation.weights * scores.std((1, 2))
    numbers = np.arange(len(views) * MEMBERS_PER_VIEW).reshape(len(views), -1)
    groups = [(view, "quadratic", own) for view, own in zip(views, numbers, strict=True)]
    if network:
        groups.append((network.view, network.model.architecture, np.r_[-1]))
    return [
        {
            "model": name,
            "region": view.region,
            "scale": view.scale,
            "share": float(pulls[own].sum() / (pulls.sum() or 1)),
            "accuracy": float(
                balanced_weights(targets) @ (scores[own].sum(0).argmax(0) == targets)
            ),
        }
        for view, name, own in groups
    ]
