import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_files import band

from difframan import DiffRamanError, Preprocessing, SpectraSet

AXIS = np.linspace(400, 1800, 700)
CELL = 100 * band(AXIS, 1004, 10) + 80 * band(AXIS, 1450, 30) + 70 * band(AXIS, 1660, 35)
QUARTZ = 200 * band(AXIS, 490, 60) + 90 * band(AXIS, 800, 50) + 40 * band(AXIS, 1060, 80)
SILICON = 3000 * band(AXIS, 520, 8)
ACROSS = np.linspace(-1, 1, len(AXIS))


def measured(spectra, seed=0):
    return SpectraSet(np.random.default_rng(seed).normal(spectra), AXIS)


@given(gain=st.floats(0.01, 100), background=st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=6))
def test_emsc_undoes_gain_and_background(gain, background):
    data = SpectraSet(gain * CELL + np.polyval(background, ACROSS), AXIS)
    found = Preprocessing(emsc=SpectraSet(CELL, AXIS))(data)
    np.testing.assert_allclose(found.spectra[0], CELL, atol=1e-6)


def test_emsc_is_its_least_squares_model():
    data = measured(3 * CELL + QUARTZ)
    design = np.c_[CELL, np.vander(ACROSS, 6)]
    gain, *background = np.linalg.lstsq(design, data.spectra[0])[0]
    expected = (data.spectra - np.polyval(background, ACROSS)) / gain
    np.testing.assert_allclose(Preprocessing(emsc=SpectraSet(CELL, AXIS))(data).spectra, expected)


def test_emsc_leaves_blanks_finite_and_upright():
    data = SpectraSet([0 * CELL, 0 * CELL + 7, -CELL], AXIS)
    found = Preprocessing(emsc=SpectraSet(CELL, AXIS))(data).spectra
    assert not found[:2].any()
    assert np.corrcoef(found[2], CELL)[0, 1] < -0.5


@pytest.mark.parametrize("substrate", [QUARTZ, SILICON], ids=["quartz", "silicon"])
def test_any_amount_of_substrate_goes_and_the_sample_stays(substrate):
    sample = CELL + 300 - 80 * ACROSS
    data = measured(sample + np.outer([0, 0.3, 1, 4], substrate))
    blanks = measured(np.tile(substrate, (50, 1)), seed=1)
    found = Preprocessing(substrate=blanks)(data).spectra
    assert np.abs(found - sample).max() < 10


def treatment():
    return Preprocessing(
        despike=True,
        crop=(450, 1750),
        substrate=measured(QUARTZ),
        background="polynomial",
        emsc=measured(CELL + QUARTZ),
        min_snr=np.int64(5),
    )


def test_references_are_stored_and_follow_the_spectra_onto_another_axis():
    data = measured(np.outer([1, 2, 5], CELL) + np.outer([2, 0, 1], QUARTZ), seed=2)
    stored = Preprocessing.from_config(json.loads(json.dumps(treatment().to_config())))
    assert stored == treatment()
    treated = stored(data)
    assert np.ptp(treated.spectra, axis=0).max() < 10
    np.testing.assert_allclose(stored(data[1]).spectra[0], treated.spectra[1], atol=1e-8)
    moved = stored.onto(treated.wavenumbers)(replace(data, wavenumbers=AXIS + 0.01))
    np.testing.assert_allclose(moved.spectra, treated.spectra, atol=0.3)
    assert len(str(stored.onto(AXIS).describe())) + len(repr(stored)) < 600


def test_spectra_in_a_reference_cannot_be_tested_on():
    data = measured(np.tile(CELL, (6, 1)))
    steps = Preprocessing(emsc=data[:3])
    steps.check_held_out(data[3:])
    with pytest.raises(DiffRamanError, match="tested on"):
        steps.check_held_out(data[2:])


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (True, "must be measured spectra"),
        (CELL, "must be measured spectra"),
        (SpectraSet(0 * CELL, AXIS), "flat"),
        (SpectraSet(CELL[:400], AXIS[:400]), "does not extrapolate"),
        ({"wavenumbers": [1, 2], "intensities": [1]}, "shape"),
        ({"wavenumbers": [1, 2], "intensities": [1, None]}, "NaN"),
    ],
)
@pytest.mark.parametrize("step", ["emsc", "substrate"])
def test_a_bad_reference_is_refused(step, reference, cause):
    with pytest.raises(DiffRamanError, match=cause):
        Preprocessing(**{step: reference})(measured(CELL))
