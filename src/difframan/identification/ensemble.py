"""Discriminants on several views, and perhaps a network, as one weighted opinion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .discriminant import KINDS, LEAST_DISTANCE, Discriminant
from .views import Sight, View, coarse_views, features, onto_columns

if TYPE_CHECKING:
    from .network import DiagnosticNetwork


@dataclass(frozen=True)
class ViewNetwork:
    """A network, and the view that it looks at."""

    view: View
    model: "DiagnosticNetwork"

    def scores(self, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        """As a member's: centred over the classes, shape (1, n, classes)."""
        (rows,) = features([self.view], shifts, spectra)
        logits = self.model.decision_function(rows)
        return (logits - logits.mean(1, keepdims=True))[None]


@dataclass(frozen=True)
class Ensemble:
    """The members are each view's discriminant of each kind, and then the network if any.

    Attributes:
        shifts: Where the columns lie, in cm⁻¹.
        weights: One for each member.
    """

    shifts: np.ndarray
    views: Sequence[View]
    weights: np.ndarray
    discriminants: Sequence[Discriminant] = ()
    network: ViewNetwork | None = None

    @property
    def columns(self) -> slice:
        """The range that the discriminants look at."""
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
            views=list(map(moved, self.views)),
            network=self.network and replace(self.network, view=moved(self.network.view)),
        )

    def see(self, spectra: np.ndarray) -> Sight:
        return Sight.of(self.views, self.shifts, spectra)

    def fitted(
        self, seen: Iterable[np.ndarray], targets: np.ndarray, says: np.ndarray
    ) -> "Ensemble":
        """The same, with a discriminant for the features of each view."""
        return replace(self, discriminants=[Discriminant.fit(own, targets, says) for own in seen])

    def opinions(self, sight: Sight) -> tuple[np.ndarray, np.ndarray]:
        """The discriminants' scores, shape (members, n, classes), and the clues for `Novelty`."""
        pairs = zip(self.discriminants, sight.features, strict=True)
        # The logarithm makes a far or noisy spectrum an unsure one, as Student's t would.
        log_distances = np.log([model.distances(rows) for model, rows in pairs]).astype(float)
        coarse = coarse_views(self.views)
        likeness = self.discriminants[coarse[0]].likeness(sight.features[coarse[0]])
        far = log_distances[coarse, KINDS.index("quadratic")].mean(0)
        clues = np.column_stack([likeness, sight.noise, far.min(1), far.min(1) - far.mean(1)])
        members = log_distances.reshape(-1, *far.shape)
        return members.mean(2, keepdims=True) - members, clues

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return np.einsum("m,mnk->nk", self.weights, scores)

    def scores(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `opinions`, with any network's scores last."""
        scores, clues = self.opinions(self.see(spectra))
        if self.network:
            scores = np.r_[scores, self.network.scores(self.shifts, spectra)]
        return scores, clues

    def judge(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logits, shape (n, classes), and the clues for `Novelty`."""
        scores, clues = self.scores(spectra)
        return self.logits(scores), clues

    def evidence(self, spectrum: np.ndarray, chosen: int, rival: int) -> np.ndarray:
        """Each column's part in the log odds of one class against another.

        The discriminants' parts sum to their log odds exactly. The network's are first-order.
        """
        total = np.zeros(len(spectrum))
        seen = features(self.views, self.shifts, spectrum[None])
        for index, (model, rows) in enumerate(zip(self.discriminants, seen, strict=True)):
            near, far = (model.terms(rows[0].astype(float), target) for target in (chosen, rival))
            low, high = near.sum(1).clip(LEAST_DISTANCE), far.sum(1).clip(LEAST_DISTANCE)
            # The slope of the logarithm's chord, which turns a gap in distance into one in score.
            slope = np.divide(np.log(high / low), high - low, out=1 / low, where=high != low)
            weights = self.weights[index * len(KINDS) :][: len(KINDS)]
            total += onto_columns(self.views[index], self.shifts, weights * slope @ (far - near))
        if self.network:
            (rows,) = features([self.network.view], self.shifts, spectrum[None])
            parts = self.weights[-1] * self.network.model.evidence(rows[0], chosen, rival)
            total += onto_columns(self.network.view, self.shifts, parts)
        return total

    def difference(self, first: int, second: int) -> np.ndarray:
        """How much stronger each column is in one class than in another, free of background."""
        pairs = zip(self.views, self.discriminants, strict=True)
        gaps = [
            (view, model.size * (model.means[first] - model.means[second])) for view, model in pairs
        ]
        return np.sum([onto_columns(view, self.shifts, gap) for view, gap in gaps], axis=0)
