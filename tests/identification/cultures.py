"""Small made-up spectra, in which each class has one band of its own."""

import numpy as np

from difframan import SpectraSet

AXIS = np.linspace(400, 1800, 280)
MARKERS = {"a": 700, "b": 1150, "c": 1550}


def band(axis, position, width=10):
    return np.exp(-0.5 * ((axis - position) / width) ** 2)


def cultures(per_class=10, *, markers=MARKERS, height=0.5, noise=0.03, axis=AXIS, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(list(markers), per_class)
    shared = sum(band(axis, position) for position in (520, 850, 1004, 1250, 1340, 1450, 1660))
    own = np.array([band(axis, markers[label]) for label in labels.tolist()])
    glow = rng.uniform(1, 5, (len(labels), 1)) * np.exp(-axis / 1500)
    spectra = shared + height * own + glow + noise * rng.normal(size=own.shape)
    days = np.tile(np.arange(per_class) % 3, len(markers))
    return SpectraSet(spectra * rng.uniform(500, 2000, (len(labels), 1)), axis, labels, days)
