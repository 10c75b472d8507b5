import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import SHARED, band, needs_shared, read

from difframan.preprocessing import despike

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
