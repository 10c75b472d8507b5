"""Discriminants on several views, and perhaps a network, as one weighted opinion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .discriminant import KINDS, Discriminant
from .views import View, features, noise_level, onto_columns

if TYPE_CHECKING:
    from .network import DiagnosticNetwork

_BATCH = 1000


@dataclass(frozen=True)
class ViewNetwork:
    """A network, and the view that it looks at."""

    view: View
    model: "DiagnosticNetwork"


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

    def fitted(self, spectra: np.ndarray, targets: np.ndarray) -> "Ensemble":
        """The same, with discriminants for these spectra."""
        seen = features(self.views, self.shifts, spectra)
        return replace(self, discriminants=[Discriminant.fit(rows, targets) for rows in seen])

    def opinions(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each member's scores, shape (members, n, classes), and the clues for `Novelty`."""
        # Noise hides a stranger in the fine views.
        middle = np.median([view.fine for view in self.views])
        coarse = [index for index, view in enumerate(self.views) if view.fine >= middle]
        log_distances = []
        for index, rows in enumerate(features(self.views, self.shifts, spectra)):
            # The logarithm makes a far or noisy spectrum an unsure one, as Student's t would.
            log_distances.append(np.log(self.discriminants[index].distances(rows)))
            if index == coarse[0]:
                likeness = self.discriminants[index].likeness(rows)
        scores = -np.concatenate(log_distances)
        if self.network:
            (rows,) = features([self.network.view], self.shifts, spectra)
            scores = np.concatenate([scores, self.network.model.decision_function(rows)[None]])

        far = np.mean([log_distances[index][KINDS.index("quadratic")] for index in coarse], axis=0)
        noise = noise_level(self.views[coarse[0]], self.shifts, spectra)
        clues = np.column_stack([likeness, noise, far.min(1), far.min(1) - far.mean(1)])
        return scores - scores.mean(2, keepdims=True), clues

    def judge(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logits, shape (n, classes), and the clues for `Novelty`."""
        logits, clues = [], []
        for start in range(0, len(spectra), _BATCH):
            scores, found = self.opinions(spectra[start : start + _BATCH])
            logits.append(np.tensordot(self.weights, scores, 1))
            clues.append(found)
        return np.concatenate(logits), np.concatenate(clues)

    def evidence(self, spectrum: np.ndarray, chosen: int, rival: int) -> np.ndarray:
        """Each column's part in the log odds of one class against another.

        The discriminants' parts sum to their log odds exactly. The network's are first-order.
        """
        total = np.zeros(len(spectrum))
        seen = features(self.views, self.shifts, spectrum[None])
        for index, (model, rows) in enumerate(zip(self.discriminants, seen, strict=True)):
            near, far = model.terms(rows[0], chosen), model.terms(rows[0], rival)
            low, high = model.distances(rows)[:, 0, [chosen, rival]].T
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
