from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from difframan import DiffRamanError, DiffRamanSampler, SpectraSet
from difframan.baselines import DiffRaman, Jitter, Perturbation
from difframan.training import FAST

TINY = FAST.with_schedule(steps=30)
LABELS = np.repeat(["10", "2", "3"], [8, 4, 6])


def banded(height=6):
    """Noisy spectra in which each class has a band of its own."""
    axis = np.linspace(600, 1700, 96)
    bands = np.exp(-(((axis - 700 - 90 * LABELS.astype(int)[:, None]) / 25) ** 2))
    noise = np.random.default_rng(0).normal(size=bands.shape)
    return SpectraSet(50 + height * bands + noise, axis, LABELS)


@pytest.mark.parametrize("generator", [Perturbation(), Jitter(), DiffRaman(TINY)])
def test_every_generator_keeps_the_contract(generator):
    data = banded(height=30)
    with pytest.raises(DiffRamanError, match="Fit"):
        generator.sample(5)
    before = data.spectra.copy()
    made = generator.fit(data, seed=1).sample(5)
    assert made.synthetic.all() and made.labels.tolist() == ["10"] * 5 + ["2"] * 5 + ["3"] * 5
    np.testing.assert_array_equal(made.wavenumbers, data.wavenumbers)
    np.testing.assert_array_equal(data.spectra, before)
    faithful = generator.sample(7, faithful=True)
    nearest = cdist(faithful.spectra, data.spectra, "correlation").argmin(1)
    np.testing.assert_array_equal(data.labels[nearest], faithful.labels)

    # Rows marked as synthetic teach it nothing.
    mixed = SpectraSet(
        np.r_[data.spectra, made.spectra],
        data.wavenumbers,
        [*LABELS, *made.labels],
        synthetic=np.arange(33) >= 18,
    )
    np.testing.assert_array_equal(generator.fit(mixed, seed=1).sample(5).spectra, made.spectra)
    assert not np.array_equal(generator.fit(data, seed=2).sample(5).spectra, made.spectra)


def test_difframan_adds_just_what_the_sampler_does():
    data = banded()
    sampler = DiffRamanSampler(data.wavenumbers, n_per_class=5, preset=TINY, random_state=3)
    expected = sampler.fit(data.spectra, data.labels).sample()[0]
    np.testing.assert_array_equal(DiffRaman(TINY).fit(data, 3).sample(5).spectra, expected)


@given(scale=st.floats(1e-6, 1e6))
def test_perturbation_does_not_depend_on_the_unit_of_intensity(scale):
    data = banded()
    scaled = Perturbation().fit(replace(data, spectra=scale * data.spectra)).sample(4)
    np.testing.assert_allclose(scaled.spectra, scale * Perturbation().fit(data).sample(4).spectra)


def test_each_perturbation_has_the_size_asked_for():
    one = SpectraSet(np.random.default_rng(0).normal(50, 1, 2000), np.arange(2000), ["a"])

    def copies(**limits):
        only = {"blur": 0, "noise": 0, "scaling": 0} | limits
        return Perturbation(**only).fit(one).sample(400).spectra

    assert (copies(noise=3) - one.spectra).std() == pytest.approx(3 / np.sqrt(3), rel=0.1)
    gains = copies(scaling=0.2)[:, 0] / one.spectra[0, 0]
    assert (gains.min(), gains.max()) == pytest.approx((0.8, 1.2), abs=0.01)
    # A Gaussian of width σ leaves white noise a variance of 1 / (2σ√π).
    assert copies(blur=2)[:, 500:].var(axis=1).min() == pytest.approx(1 / (4 * np.pi**0.5), rel=0.2)
    with pytest.raises(DiffRamanError, match="scaling below 1"):
        Perturbation(scaling=1)
