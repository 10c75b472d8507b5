import json

import numpy as np
import pytest
from lab_files import AXIS, LABELS, SPECTRA, band

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.preprocessing import RECIPES
from difframan.preprocessing.recipe import BACKGROUNDS, NORMALIZATIONS

POINTS = np.arange(300)


def noisy(seed, signal=0):
    return signal + np.random.default_rng(seed).normal(size=len(POINTS))


@pytest.mark.parametrize("points", [400, 3000])
@pytest.mark.parametrize("method", BACKGROUNDS)
def test_backgrounds_go_and_bands_stay(method, points):
    axis = np.linspace(400, 1800, points)
    bands = 100 * band(axis, 1004, 12) + 60 * band(axis, 1450, 30)
    noise = np.random.default_rng(0).normal(0, 0.5, points)
    data = SpectraSet(bands + noise + 900 + 400 * np.sin(axis / 900), axis)
    assert np.abs(Preprocessing(background=method)(data).spectra - bands).max() < 8


def test_normalizations():
    data = SpectraSet(np.vstack([SPECTRA, np.full(200, 0.1)]), AXIS)
    found = {name: Preprocessing(normalize=name)(data).spectra for name in NORMALIZATIONS}
    assert not any(rows[-1].any() for rows in found.values())
    first = {name: rows[0] for name, rows in found.items()}
    sizes = [
        first["minmax"].max(),
        first["max"].max(),
        first["l2"] @ first["l2"],
        first["snv"].std(),
    ]
    assert [*sizes, np.trapezoid(first["area"], AXIS)] == pytest.approx([1] * 5)
    assert [first["minmax"].min(), first["snv"].mean()] == pytest.approx([0, 0])


def test_smoothing_keeps_a_cubic_and_calms_noise():
    cubic = (POINTS / 100) ** 3
    smooth = Preprocessing(smooth=11)(SpectraSet([cubic, noisy(0)], POINTS)).spectra
    np.testing.assert_allclose(smooth[0, 5:-5], cubic[5:-5])
    assert smooth[1].std() < 0.6


EVERYTHING = Preprocessing((1.5, 1.001), True, (500, 1700), 5, "arpls", 7, "snv")


@pytest.mark.parametrize("treatment", [EVERYTHING, EVERYTHING.onto(AXIS[9:99]), *RECIPES.values()])
def test_a_stored_treatment_treats_each_spectrum_alone(treatment):
    data = SpectraSet(SPECTRA, AXIS, LABELS)
    stored = Preprocessing.from_config(json.loads(json.dumps(treatment.to_config())))
    assert stored == treatment
    together = treatment(data)
    np.testing.assert_array_equal(stored(data[2]).spectra[0], together.spectra[2])
    assert together.labels.tolist() == LABELS
    np.testing.assert_array_equal(data.spectra, SPECTRA)


def test_the_axis_that_comes_out():
    data = SpectraSet(SPECTRA, AXIS)
    np.testing.assert_array_equal(EVERYTHING(data).wavenumbers, np.arange(500, 1701, 5))
    treated = Preprocessing.named("bacteria-id")(data)
    np.testing.assert_array_equal(treated.wavenumbers, AXIS[AXIS <= 1792.4])
    assert (treated.spectra.min(axis=1).tolist(), treated.spectra.max(axis=1).tolist()) == (
        [0] * 4,
        [1] * 4,
    )
    with pytest.raises(DiffRamanError, match="leave fewer than"):
        Preprocessing(crop=(2000, 3000))(data)


@pytest.mark.parametrize(
    "config",
    [
        {"crop": [9, 1]},
        {"crop": "ab"},
        {"smooth": 4},
        {"smooth": "7"},
        {"despike": "no"},
        {"background": ["x"]},
        {"resample": 0},
        {"resample": [2, 1]},
        {"calibration": [0, float("nan")]},
        {"min_snr": 0},
        {"min_snr": [5]},
        {"eval": 1},
        [],
    ],
)
def test_a_bad_config_is_refused(config):
    with pytest.raises(DiffRamanError):
        Preprocessing.from_config(config)


def test_numpy_scalars_are_stored_as_plain_json():
    steps = Preprocessing(despike=np.True_, smooth=np.int64(7), resample=np.int32(2))
    assert json.loads(json.dumps(steps.to_config())) == {
        "despike": True,
        "smooth": 7,
        "resample": 2,
    }
