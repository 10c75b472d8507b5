"""Discriminants on several views, and perhaps a network, combined as a weighted sum of scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from .discriminant import MIN_DISTANCE, Discriminant
from .drift import MIN_DRIFT, DriftEstimator, undo_drift
from .views import View, features, noise_level, onto_columns


class Network(Protocol):
    """What is needed of a `DiagnosticNetwork`, which cannot be imported without torch."""

    architecture: str

    def decision_function(self, spectra: np.ndarray, /) -> np.ndarray: ...

    def evidence(self, spectrum: np.ndarray, chosen: int, rival: int, /) -> np.ndarray: ...

    def move_to(self, device: str | None, /) -> None: ...


@dataclass(frozen=True)
class ViewNetwork:
    """A network, and the view that it looks at."""

    view: View
    model: Network

    def scores(self, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        """Logits that are centred over the classes, shape (classes, n)."""
        (rows,) = features([self.view], shifts, spectra)
        return centred(self.model.decision_function(rows).T)


class Outputs(NamedTuple):
    """What an ensemble finds in n spectra.

    Attributes:
        logits: Shape (n, classes).
        log_distances: To each class, averaged with `distance_weights`, shape (n, classes).
        similarity: The cosine to the most similar class mean.
        noise: The logarithm of the noise over the strength of the bands.
        drift: How far the bands lie above those of training, in cm⁻¹, or 0 unless that is clear.
    """

    logits: np.ndarray
    log_distances: np.ndarray
    similarity: np.ndarray
    noise: np.ndarray
    drift: np.ndarray

    @classmethod
    def concatenate(cls, parts: Iterable["Outputs"]) -> "Outputs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Ensemble:
    """The members are each view's discriminant at each of its shrinkages.

    Attributes:
        shifts: Where the columns lie, in cm⁻¹.
        class_means: The mean spectrum of each class, shape (classes, points).
        views: The first is the finest, and is the one in which drift is looked for.
        discriminants: One for each view.
        weights: Each member's in the logits, and last that of any network.
        distance_weights: Each member's in the mean log distance. They sum to 1.
        reference_view: Which view gives the similarity and the noise.
        least_drift_gain: See `drift.least_gain`. With 1, no spectrum is moved.
    """

    shifts: np.ndarray
    class_means: np.ndarray
    views: Sequence[View]
    discriminants: Sequence[Discriminant]
    weights: np.ndarray
    distance_weights: np.ndarray
    reference_view: int
    least_drift_gain: float
    network: ViewNetwork | None = None

    @property
    def columns(self) -> slice:
        """The range that the views look at."""
        segments = [segment for view in self.views for segment in view.segments]
        return slice(int(np.min(segments)), int(np.max(segments)))

    def cropped(self) -> "Ensemble":
        """The same, for spectra that hold only `columns`."""
        first = self.columns.start

        def moved(view: View) -> View:
            return replace(view, segments=tuple((a - first, b - first) for a, b in view.segments))

        return replace(
            self,
            shifts=self.shifts[self.columns],
            class_means=self.class_means[:, self.columns],
            views=list(map(moved, self.views)),
            network=self.network and replace(self.network, view=moved(self.network.view)),
        )

    def align(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The spectra with any clear drift undone, those drifts, and the first view's features."""
        (first,) = features(self.views[:1], self.shifts, spectra)
        if self.least_drift_gain >= 1:
            return spectra, np.zeros(len(spectra)), first
        drifts, gains = self._drift_estimator(first)
        if (clear := (np.abs(drifts) > MIN_DRIFT) & (gains > self.least_drift_gain)).any():
            spectra = spectra.copy()
            spectra[clear] = undo_drift(spectra[clear], self.shifts, drifts[clear])
            (first[clear],) = features(self.views[:1], self.shifts, spectra[clear])
        return spectra, np.where(clear, drifts, 0), first

    def __call__(self, spectra: np.ndarray) -> Outputs:
        return self.with_features(spectra)[0]

    def with_features(self, spectra: np.ndarray) -> tuple[Outputs, list[np.ndarray]]:
        """The outputs, and each view's features once any drift is undone."""
        spectra, drifts, first = self.align(spectra)
        rows = [first, *features(self.views[1:], self.shifts, spectra)]
        reference = self.reference_view
        outputs = self.combine(
            member_distances(self.discriminants, rows),
            self.network.scores(self.shifts, spectra) if self.network else None,
            self.discriminants[reference].cosine_similarity(rows[reference]),
            noise_level(self.views[reference], self.shifts, spectra),
            drifts,
        )
        return outputs, rows

    def combine(
        self, distances: np.ndarray, network_scores: np.ndarray | None, *others: np.ndarray
    ) -> Outputs:
        """`Outputs` from the members' distances, and the last three outputs as they are."""
        log_distances = np.log(distances).astype(float)
        logits = -centred(np.tensordot(self.weights[: len(distances)], log_distances, 1))
        if network_scores is not None:
            logits += self.weights[-1] * network_scores
        mean = np.tensordot(self.distance_weights, log_distances, 1)
        return Outputs(logits.T, mean.T, *others)

    def evidence(self, spectrum: np.ndarray, chosen: int, rival: int) -> np.ndarray:
        """Each column's part in the log odds of one class against another.

        The discriminants' parts sum to their log odds exactly. The network's are first-order.
        """
        total, aligned = np.zeros(len(spectrum)), self.align(spectrum[None])[0]
        seen = features(self.views, self.shifts, aligned)
        by_view = self.weights[: len(self.distance_weights)].reshape(len(self.views), -1)
        for view, model, rows, weights in zip(
            self.views, self.discriminants, seen, by_view, strict=True
        ):
            near, far = (model.distance_terms(rows[0], target) for target in (chosen, rival))
            low, high = near.sum(1).clip(MIN_DISTANCE), far.sum(1).clip(MIN_DISTANCE)
            # The slope of the logarithm's chord, which turns a gap in distance into one in score.
            slope = np.divide(np.log(high / low), high - low, out=1 / low, where=high != low)
            total += onto_columns(view, self.shifts, weights * slope @ (far - near))
        if self.network:
            (rows,) = features([self.network.view], self.shifts, aligned)
            parts = self.weights[-1] * self.network.model.evidence(rows[0], chosen, rival)
            total += onto_columns(self.network.view, self.shifts, parts)
        return total

    def difference(self, first: int, second: int) -> np.ndarray:
        """How much stronger each column is in one class than in another, free of background."""
        gaps = [
            onto_columns(
                view, self.shifts, model.scale * (model.means[first] - model.means[second])
            )
            for view, model in zip(self.views, self.discriminants, strict=True)
            if view.coarse or not view.fine
        ]
        return np.sum(gaps, axis=0)

    @cached_property
    def _drift_estimator(self) -> DriftEstimator:
        return DriftEstimator(self.views[0], self.shifts, self.discriminants[0])


def member_distances(
    discriminants: Sequence[Discriminant], view_features: Iterable[np.ndarray]
) -> np.ndarray:
    """Shape (members, classes, n)."""
    pairs = zip(discriminants, view_features, strict=True)
    return np.concatenate([model.distances(rows) for model, rows in pairs])


def member_scores(distances: np.ndarray) -> np.ndarray:
    """Scores from log distances, so that a far or noisy spectrum gets flat probabilities.

    A Student's t likelihood has the same effect.
    """
    return -centred(np.log(distances))


def centred(scores: np.ndarray) -> np.ndarray:
    """Scores of shape (..., classes, n), less their mean over the classes."""
    return scores - scores.mean(-2, keepdims=True)
