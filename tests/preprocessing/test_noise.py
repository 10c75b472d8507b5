import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_files import band

from difframan import DiffRamanError, Preprocessing, SpectraSet

AXIS = np.arange(-100.0, 1800, 2)
PEAK = band(AXIS, 1004, 20) / band(AXIS, 1004, 20).max()
GLOW = 500 + 300 * np.exp(-AXIS / 700)


def measured(spectra, seed=0, **more):
    return SpectraSet(np.random.default_rng(seed).normal(GLOW + spectra), AXIS, **more)


@given(height=st.floats(10, 300), seed=st.integers(0, 99))
def test_the_ratio_is_the_band_height_over_the_noise(height, seed):
    assert Preprocessing().snr(measured(height * PEAK, seed)) == pytest.approx(height, rel=0.25)


def test_rays_the_laser_line_and_the_substrate_are_no_signal():
    silicon = 900 * band(AXIS, 520, 10)
    blanks = measured(np.array([0 * AXIS, 900 * (AXIS == 800), 900 * band(AXIS, 0, 4), silicon]))
    assert (Preprocessing(substrate=SpectraSet(silicon, AXIS)).snr(blanks) < 3).all()
    assert Preprocessing().snr(SpectraSet([0 * AXIS, 0 * AXIS + 0.1], AXIS)).max() < 1e-3


def test_the_filter_says_what_it_leaves_out_and_transform_keeps_every_row():
    data = measured(np.outer([30, 0, 20, 2], PEAK), labels=list("abcd"))
    steps = Preprocessing(min_snr=5, crop=(400, 1700), normalize="snv")
    kept, every = steps(data), steps.transform(data)
    assert kept.labels.tolist() == ["a", "c"] and "2 of 4" in kept.notices[-1]
    np.testing.assert_array_equal(every.spectra[::2], kept.spectra)
    assert steps.onto(kept.wavenumbers).passes(data).tolist() == [True, False, True, False]
    with pytest.raises(DiffRamanError, match="every spectrum"):
        steps(data[1])
