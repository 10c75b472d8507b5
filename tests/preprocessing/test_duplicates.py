import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_files import SHARED, band, needs_shared

from difframan.datasets.simulated import simulate
from difframan.preprocessing.duplicates import distinct_rows, originals

RAW = simulate(10, classes=3, raw=True).spectra.astype(float)


def minmax(rows):
    return (rows - rows.min(axis=1, keepdims=True)) / np.ptp(rows, axis=1, keepdims=True)


COPIES = {
    "exact": lambda rows: rows,
    "float32": lambda rows: np.float32(0.37 * rows - 5),
    "two decimals": lambda rows: minmax(rows).round(2),
    "unit length": lambda rows: (rows / np.linalg.norm(rows, axis=1, keepdims=True)).round(4),
    "three digits": lambda rows: np.char.mod("%.3g", 0.37 * rows).astype(float),
    "interpolated": lambda rows: 0.998 * rows + 0.002 * np.roll(rows, 1, axis=1),
}


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(list(COPIES))), max_size=12))
def test_copies_of_any_kind_point_to_their_original(copies):
    made = [COPIES[kind](RAW[[row]]) for row, kind in copies]
    spectra = np.concatenate([RAW, *made])
    assert originals(spectra).tolist() == [*range(len(RAW)), *(row for row, _ in copies)]
    assert distinct_rows(spectra).tolist() == list(range(len(RAW)))


def test_rounded_copies_of_short_noisy_spectra_are_found():
    axis = np.linspace(400, 1800, 96)
    spectra = np.random.default_rng(0).normal(9 * band(axis, 1004, 60), 1, (60, 96))
    assert originals(np.r_[spectra, (spectra / 7).round(2)]).tolist() == [*range(60)] * 2


def test_the_first_is_kept_even_if_it_is_the_rounded_one():
    spectra = np.r_[minmax(RAW[:2]).round(2), RAW[:3], minmax(RAW[:1]).round(3)]
    assert originals(spectra).tolist() == [0, 1, 0, 1, 4, 0]


@pytest.mark.parametrize("points", [32, 100, 1000])
@pytest.mark.parametrize("noise", [1e-2, 1e-3, 1e-4, 1e-5])
def test_repeats_with_very_little_noise_are_not_copies(noise, points):
    axis = np.linspace(400, 1800, points)
    shape = band(axis, 1004, 10) + band(axis, 1450, 30) + 0.4 * band(axis, 780, 18)
    repeats = np.random.default_rng(0).normal(shape, noise, (200, points))
    assert len(distinct_rows(repeats)) == 200


def test_a_noiseless_series_of_mixtures_holds_no_copies():
    axis, shares = np.linspace(400, 1800, 700), np.linspace(0.4, 0.41, 100)[:, None]
    assert len(distinct_rows(shares * band(axis, 1004, 20) + band(axis, 1450, 30))) == 100


@pytest.mark.parametrize("common", [np.arange(200) == 5, np.linspace(0, 1, 200)])
def test_repeats_under_a_huge_laser_line_or_background_are_not_copies(common):
    spectra = 1e6 * common + np.random.default_rng(0).normal(size=(30, 200))
    assert originals(spectra[[*range(30), 4]]).tolist() == [*range(30), 4]


def test_short_rows_are_copies_only_if_equal():
    assert originals([[1, 2], [1, 3], [1, 2]]).tolist() == [0, 1, 0]
    assert distinct_rows(RAW[:0]).tolist() == []


@needs_shared
def test_no_real_spectrum_is_taken_for_a_copy():
    for path in (SHARED / "data").glob("*.npz"):
        spectra = np.load(path)["spectra"]
        for rows in (spectra, minmax(spectra).round(3)):
            assert len(distinct_rows(rows)) == len(spectra), path.name
