"""How real synthetic spectra look, and whether they are new or copies of the training spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import pairwise_distances

from ..identification.views import used_part
from ..io import SpectraSet
from ..labels import label_members
from ..preprocessing.duplicates import unit_shapes
from ..preprocessing.spikes import despike
from .roc import Bootstrap
from .scores import Estimate, HeldOut

COPY_DISTANCE = 0.25  # a spectrum nearer than this to a training spectrum counts as a near-copy
_MAX_QUERIES = 30  # per class, so that the cost is linear in the number of spectra
_REGIONS, _WINDOWS = 8, (3, 7, 15, 31, 63, 127)


def without_laser_line(data: SpectraSet) -> SpectraSet:
    """The laser line would outweigh every band, in a picture and in a distance."""
    kept = np.isin(data.wavenumbers, used_part(data.wavenumbers))
    return replace(data, spectra=data.spectra[:, kept], wavenumbers=data.wavenumbers[kept])


def detection_auc(halves: Sequence[tuple[SpectraSet, SpectraSet]]) -> Estimate:
    """How well a forest tells synthetic spectra from real ones: 50% not at all, 100% always.

    The forest is trained on one half and scored on the other, and then the reverse. Each half must
    have a generator of its own. With one generator, the forest would learn the accidents of its few
    training spectra, which says nothing about the method. Copies of real spectra score 50%, so read
    this beside `nearest_training_spectra`.

    Args:
        halves: Two pairs of labelled real spectra and synthetic ones. The halves share no real
            spectrum, and each generator was trained on spectra of its own half only.
    """
    first, second = (_detection_examples(*half) for half in halves)
    scores, truth = [], []
    for train, (features, is_synthetic) in ((first, second), (second, first)):
        forest = ExtraTreesClassifier(100, min_samples_leaf=2, random_state=0).fit(*train)
        # Ranks put the scores of both forests on one scale.
        scores.append((rankdata(forest.predict_proba(features)[:, 1]) - 0.5) / len(features))
        truth.append(is_synthetic)
    targets = np.concatenate(truth)
    rows = np.arange(len(targets))
    return Bootstrap(HeldOut.of(targets, rows, [rows])).auc(targets == 1, np.concatenate(scores))


def _detection_examples(real: SpectraSet, synthetic: SpectraSet) -> tuple[np.ndarray, np.ndarray]:
    """Features and 0/1 targets. Each class has as many real as synthetic spectra."""
    kinds: tuple[list[np.ndarray], ...] = [], []
    for name in np.unique(np.asarray(synthetic.labels)):
        both = [data.spectra[data.labels == name] for data in (real, synthetic)]
        for kind, spectra in zip(kinds, both, strict=True):
            kind.append(spectra[: min(map(len, both))])
    # Generators leave cosmic rays out on purpose, so those are not held against them.
    spectra = despike(np.concatenate([*kinds[0], *kinds[1]]), real.wavenumbers)
    return _texture(spectra.astype(float)), np.repeat([0, 1], len(spectra) // 2)


def _texture(spectra: np.ndarray) -> np.ndarray:
    """In each region: the mean, and the strength, share and peakedness of each scale of detail."""
    smoothed = [spectra, *(uniform_filter1d(spectra, window) for window in _WINDOWS)]
    details = -np.diff(smoothed, axis=0)  # (scales, spectra, points)
    features = []
    for columns in np.array_split(np.arange(spectra.shape[1]), min(_REGIONS, spectra.shape[1])):
        region = details[..., columns]
        power = np.mean(region**2, axis=2) + np.finfo(float).tiny
        peakedness = np.mean((region**2 / power[..., None]) ** 2, axis=2)
        features += [spectra[:, columns].mean(axis=1), *np.log(power), *power / power.sum(axis=0)]
        features += list(peakedness)
    return np.transpose(features)


@dataclass(frozen=True)
class Neighbours:
    """For each spectrum, the row of the nearest training spectrum of its class, and the distance.

    Gain and offset do not count. The unit is the class's median distance from one training
    spectrum to its nearest neighbour, so copies are at 0 and new real spectra at about 1.
    """

    rows: np.ndarray
    distances: np.ndarray


def nearest_training_spectra(train: SpectraSet, others: SpectraSet) -> Neighbours:
    rows, distances = np.empty(len(others), int), np.empty(len(others))
    for members in label_members(train.labels):
        if not (asked := others.labels == np.asarray(train.labels)[members[0]]).any():
            continue
        own = unit_shapes(train.spectra[members])
        among = pairwise_distances(own[:_MAX_QUERIES], own)
        unit = max(float(np.median(np.partition(among, 1)[:, 1])), 1e-12)
        gaps = pairwise_distances(unit_shapes(others.spectra[asked]), own)
        rows[asked], distances[asked] = members[gaps.argmin(axis=1)], gaps.min(axis=1) / unit
    return Neighbours(rows, distances)
