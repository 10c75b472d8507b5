"""Whether synthetic spectra are new, or the training spectra again."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import pairwise_distances

from ..identification.views import used_part
from ..labels import class_members
from ..spectra import SpectraSet
from .duplicates import shapes

COPY = 0.25  # anything nearer than this counts as a near-copy
_MOST_QUERIES = 30  # per class, so that the cost follows the number of spectra


@dataclass(frozen=True)
class Nearness:
    """Distances to the nearest training spectrum of the same class, between shapes.

    The unit is the class's median distance from one training spectrum to the next nearest.

    Attributes:
        synthetic, held_out: A distance for each spectrum.
        nearest: For each synthetic spectrum, the row of that training spectrum.
    """

    synthetic: np.ndarray
    held_out: np.ndarray
    nearest: np.ndarray


def without_laser_line(data: SpectraSet) -> SpectraSet:
    """It would outweigh every band, in a picture and in a distance."""
    kept = np.isin(data.wavenumbers, used_part(data.wavenumbers))
    return replace(data, spectra=data.spectra[:, kept], wavenumbers=data.wavenumbers[kept])


def nearness(train: SpectraSet, made: SpectraSet, held_out: SpectraSet) -> Nearness:
    names, ids = np.unique(np.asarray(train.labels), return_inverse=True)
    distances, nearest, reference = np.empty(len(made)), np.empty(len(made), int), []
    for name, rows in zip(names, class_members(ids), strict=True):
        own, asked = shapes(train.spectra[rows]), made.labels == name
        among = pairwise_distances(own[:_MOST_QUERIES], own)
        unit = max(float(np.median(np.partition(among, 1)[:, 1])), 1e-12)
        gaps = pairwise_distances(shapes(made.spectra[asked]), own)
        distances[asked], nearest[asked] = gaps.min(axis=1) / unit, rows[gaps.argmin(axis=1)]
        if len(others := held_out.spectra[held_out.labels == name][:_MOST_QUERIES]):
            reference.append(pairwise_distances(shapes(others), own).min(axis=1) / unit)
    return Nearness(distances, np.concatenate(reference), nearest)
