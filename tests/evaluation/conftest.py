import numpy as np
import pytest

from difframan import SpectraSet
from difframan.evaluation import Settings
from difframan.training import FAST


@pytest.fixture(scope="session")
def quick():
    """Settings under which every method trains in a moment, and in this process."""
    brief = FAST.with_schedule(steps=15)
    return Settings(folds=2, repeats=1, curve=(), steps=25, synthetic=10, preset=brief, workers=1)


@pytest.fixture(scope="session")
def lab():
    """Makes noisy spectra for a list of labels, each label with a band of its own."""

    def make(labels, groups=None, seed=0, axis=None, height=6):
        axis = np.linspace(600, 1700, 96) if axis is None else axis
        centres = 700 + 130 * np.unique(labels, return_inverse=True)[1][:, None]
        noise = np.random.default_rng(seed).normal(size=(len(labels), len(axis)))
        bands = height * np.exp(-(((axis - centres) / 25) ** 2))
        return SpectraSet(50 + bands + noise, axis, labels, groups)

    return make
