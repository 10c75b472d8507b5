import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import AXIS, LABELS, SHARED, SPECTRA, band, needs_shared, read

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.preprocessing import RECIPES, STANDARDS, calibrate, despike, resample
from difframan.preprocessing.recipe import BACKGROUNDS, NORMALIZATIONS

quick = settings(max_examples=60)
POINTS = np.arange(300)


def noisy(seed, signal=0):
    return signal + np.random.default_rng(seed).normal(size=len(POINTS))


@quick
@given(
    seed=st.integers(0, 999),
    place=st.integers(0, 295),
    ray=st.sampled_from([(1,), (1, 0.3), (0.9, 1), (0.8, 1, 0.9), (1, 0.7, 0.4, 0.2)]),
    height=st.floats(200, 1e4),
    scale=st.sampled_from([1e-6, 1, 1e6]),
)
def test_a_ray_goes_and_no_other_point_changes(seed, place, ray, height, scale):
    place = max(place, 4 * (len(ray) > 1))
    clean = noisy(seed, 500 + 30 * band(POINTS, 150, 60))
    struck = clean.copy()
    struck[place : place + len(ray)] += height * np.array(ray)
    result = despike(scale * struck)
    assert np.abs(result / scale - clean).max() < 6
    np.testing.assert_array_equal(result[struck == clean], scale * struck[struck == clean])


@quick
@given(
    centre=st.floats(100, 101),
    width=st.floats(2.2, 8),
    height=st.floats(5, 1e5),
    seed=st.integers(0, 99),
)
def test_sharp_bands_stay(centre, width, height, seed):
    gaussian = np.exp(-4 * np.log(2) * ((POINTS - centre) / width) ** 2)
    spectra = np.array(
        [noisy(seed, height * shape) for shape in (gaussian, band(POINTS, centre, width))]
    )
    np.testing.assert_array_equal(despike(spectra), spectra)


def test_the_laser_line_stays_however_narrow():
    spectrum = noisy(0, 900 * (POINTS == 20))
    assert despike(spectrum)[20] < 5
    assert despike(spectrum, 4.0 * (POINTS - 20))[20] == spectrum[20]


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "horiba/polystyrene_no_header.txt",
        "bwtek/polystyrene_532.txt",
        "renishaw/calcite_single.txt",
        "renishaw/paracetamol_no_header.txt",
        "wasatch/acetonitrile_enlighten4.csv",
        "jcamp/adamantane.jdx",
    ],
)
def test_real_sharp_bands_stay(name):
    spectrum = read(SHARED / "formats" / name).spectra[0]
    assert np.abs(despike(spectrum) - spectrum).max() < 0.02 * np.ptp(spectrum)


@needs_shared
def test_real_rays_go():
    data = read(SHARED / "data" / "wound_bacteria.npz")
    # No band lies here, so whatever stands far above a spectrum's own level is a ray.
    silent = (data.wavenumbers > 1900) & (data.wavenumbers < 2600)
    cleaned = despike(data.spectra)

    def struck(spectra):
        return (
            np.abs(np.diff(spectra[:, silent], 2)).max(axis=1)
            > 0.5 * np.median(spectra[:, silent], axis=1)
        ).sum()

    assert struck(cleaned) < 0.05 * struck(data.spectra) > 2
    assert (cleaned != data.spectra).mean() < 0.001


@quick
@given(st.lists(st.floats(AXIS[0], AXIS[-1]), min_size=1, max_size=20))
def test_resampling_agrees_with_numpy(target):
    expected = [np.interp(target, AXIS, row) for row in SPECTRA]
    np.testing.assert_allclose(resample(SPECTRA[:, ::-1], AXIS[::-1], target), expected)


def test_resampling_does_not_extrapolate():
    with pytest.raises(DiffRamanError, match="does not extrapolate"):
        resample(SPECTRA, AXIS, AXIS + 50)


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
        {"eval": 1},
        [],
    ],
)
def test_a_bad_config_is_refused(config):
    with pytest.raises(DiffRamanError):
        Preprocessing.from_config(config)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (-9, 1), (6, 0.997), (-14, 1.004)])
@pytest.mark.parametrize("standard", ["polystyrene", "paracetamol", "cyclohexane"])
def test_calibration_finds_the_error(standard, offset, scale):
    axis = np.arange(300, 3200, 1.7)
    true = scale * axis + offset
    spectrum = sum(
        band(true, centre, 8) * (1 + index % 3) for index, centre in enumerate(STANDARDS[standard])
    )
    measured = SpectraSet(np.random.default_rng(0).normal(spectrum + axis / 900, 0.01), axis)
    line = calibrate(measured, standard)
    corrected = Preprocessing(calibration=(line.offset, line.scale))(measured)
    assert np.abs(corrected.wavenumbers - true).max() < 0.3
    with pytest.raises(DiffRamanError, match="does not look like"):
        calibrate(measured, "paracetamol" if standard != "paracetamol" else "polystyrene")


@needs_shared
@pytest.mark.parametrize("name", ["horiba/polystyrene_no_header.txt", "bwtek/polystyrene_532.txt"])
def test_real_polystyrene_is_calibrated(name):
    line = calibrate(read(SHARED / "formats" / name))
    assert line.bands >= 7
    assert line.residual < 2
