"""Restoring simulated spectra, whose noise-free truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from difframan import (
    DiffRamanError,
    DiffRamanRestorePipeline,
    DiffRamanSampler,
    SpectraSet,
    read_spectra,
)
from difframan.cli import main
from difframan.training import FAST, train_pipeline

AXIS = np.linspace(400, 1800, 400)
CENTRES = np.array([520, 640, 725, 780, 855, 1004, 1090, 1250, 1335, 1450, 1575, 1660])
NOISE = 12


def band(centre, width=10):
    return np.exp(-0.5 * ((AXIS - centre) / width) ** 2)


def cells(count, seed):
    """Noise-free spectra of two classes, whose bands vary in height and a little in place."""
    rng, classes = np.random.default_rng(seed), np.arange(count) % 2
    heights = np.random.default_rng(0).uniform(60, 200, (2, 12))[classes]
    heights = heights * rng.lognormal(0, 0.15, (count, 12)) * rng.uniform(0.7, 1.4, (count, 1))
    bands = band(CENTRES[:, None] + rng.normal(0, 1, (count, 12, 1)))
    background = 500 + rng.uniform(50, 150, (count, 1)) * band(900, 600)
    return np.einsum("nb,nbp->np", heights, bands) + background, np.array(["a", "b"])[classes]


def noisy(truth, level=NOISE):
    return truth + np.random.default_rng(1).normal(0, level, truth.shape)


def error(found, truth, where=True):
    return np.sqrt(np.mean((found - truth) ** 2, where=where))


TRUTH, LABELS = cells(100, 2)
GAP = abs(AXIS - CENTRES[np.arange(100) % 12, None]) < 25


@pytest.fixture(scope="module")
def restore():
    truth, labels = cells(20, 1)
    return DiffRamanRestorePipeline.from_pipe(
        train_pipeline(SpectraSet(noisy(truth, 3), AXIS, labels))
    )


@pytest.mark.parametrize("level", [3, NOISE, 40])
def test_it_finds_the_noise_beats_smoothing_and_covers_as_often_as_it_claims(restore, level):
    measured = noisy(TRUTH, level)
    out = restore(measured, coverage=0.9)
    assert np.median(out.noise) == pytest.approx(level, rel=0.1)
    smoothed = min(error(savgol_filter(measured, width, 2), TRUTH) for width in range(5, 31, 2))
    assert error(out.spectra, TRUTH) < 0.9 * smoothed
    assert 0.85 < np.mean((out.low < TRUTH) & (out.high > TRUTH)) < 0.97


def test_a_masked_band_is_filled_in_whatever_stood_there(restore):
    out = restore(np.where(GAP, 1e9, noisy(TRUTH)), GAP, coverage=0.9)
    assert error(out.spectra, TRUTH, GAP) < 0.35 * error(TRUTH.min(1)[:, None], TRUTH, GAP)
    # Each of these gaps hides the top of a band, which is the hardest place.
    assert np.mean((out.low < TRUTH) & (out.high > TRUTH), where=GAP) > 0.7
    np.testing.assert_array_equal(restore(np.where(GAP, np.nan, noisy(TRUTH))).spectra, out.spectra)


def test_the_band_covers_gaps_in_random_places_as_often_as_it_claims(restore):
    gaps = abs(AXIS - np.random.default_rng(0).uniform(450, 1750, (100, 1))) < 25
    out = restore(noisy(TRUTH), gaps, coverage=0.9)
    assert 0.8 < np.mean((out.low < TRUTH) & (out.high > TRUTH), where=gaps) < 0.98


def test_a_new_band_survives_and_a_lacking_one_is_not_added(restore):
    new, usual = 100 * band(1170, 7), restore(noisy(TRUTH)).spectra
    response = restore(noisy(TRUTH + new)).spectra - usual
    assert np.median(response @ new) / (new @ new) > 0.85

    near, top = abs(AXIS - 1450) < 45, abs(AXIS - 1450).argmin()
    lacking = np.array([np.interp(AXIS, AXIS[~near], row[~near]) for row in TRUTH])
    added = restore(noisy(lacking), labels=LABELS).spectra[:, top] - lacking[:, top]
    assert np.median(added) < 0.1 * np.median(TRUTH[:, top] - lacking[:, top])


def test_draws_have_the_posteriors_mean_and_spread_and_follow_the_generator(restore):
    def call():
        generator = torch.Generator().manual_seed(0)
        return restore(noisy(TRUTH)[:4], GAP[:4], None, generator, num_draws=60, coverage=0.6827)

    out = call()
    scores = (out.draws - out.spectra) / (out.high - out.spectra)
    assert scores.mean() == pytest.approx(0, abs=0.05)
    assert scores.std() == pytest.approx(1, abs=0.1)
    assert scores[:, GAP[:4]].std() == pytest.approx(1, abs=0.3)
    np.testing.assert_array_equal(call().draws, out.draws)


@settings(max_examples=5)
@given(row=st.integers(0, 99), offset=st.floats(-400, 1e4))
def test_a_result_depends_neither_on_the_others_nor_on_the_offset(restore, row, offset):
    together = restore(noisy(TRUTH), GAP).spectra[row]
    alone = restore(noisy(TRUTH)[row] + offset, GAP[row]).spectra[0]
    np.testing.assert_allclose(alone - offset, together, atol=0.5)


def test_a_model_of_two_spectra_still_denoises():
    pipe = train_pipeline(
        SpectraSet(noisy(TRUTH[:2], 3), AXIS, ["a", "a"]), FAST.with_schedule(steps=3)
    )
    assert (
        error(DiffRamanRestorePipeline.from_pipe(pipe)(noisy(TRUTH)).spectra, TRUTH) < 0.7 * NOISE
    )


def test_columns_keep_their_order():
    truth, labels = cells(12, 1)

    def restored(order):
        sampler = DiffRamanSampler(AXIS[order], preset=FAST.with_schedule(steps=3), random_state=0)
        pipe = sampler.fit(noisy(truth)[:, order], labels).pipeline_
        return DiffRamanRestorePipeline.from_pipe(pipe)(noisy(TRUTH)[:3, order], GAP[:3, order])

    order = np.random.default_rng(0).permutation(len(AXIS))
    np.testing.assert_allclose(restored(order).spectra, restored(slice(None)).spectra[:, order])


def test_the_command_finds_rays_saturation_and_gaps(restore, tmp_path):
    restore.save_pretrained(tmp_path / "model")
    truth, kept = TRUTH[:4], abs(AXIS - 930) > 30  # no file has the points about 930
    measured = noisy(truth, 3)
    measured[0, 100] += 3000
    measured[1] = measured[1].clip(max=measured[1].max() - 50)
    measured[2, 200:215], measured[3, 300:310] = np.nan, 0
    table = np.c_[AXIS, measured.T][kept]
    np.savetxt(tmp_path / "new.csv", table, delimiter=",")
    files = [tmp_path / name for name in ("out.csv", "edges.npz", "plot.png")]
    flags = ["-o", files[0], "--uncertainty", files[1], "--plot", files[2]]
    assert main(list(map(str, ["restore", tmp_path / "model", tmp_path / "new.csv", *flags]))) == 0
    out, edges = read_spectra(files[0]), read_spectra(files[1])
    assert out.restored.all() and abs(out.spectra - truth).max() < 40
    assert (edges.spectra[:4] < out.spectra + 1e-3).all() and (
        edges.spectra[4:] > out.spectra
    ).any()
    assert files[2].stat().st_size > 10_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"spectra": np.ones((2, 7))}, "shape"),
        ({"spectra": SpectraSet(TRUTH[:0], AXIS)}, "no spectra"),
        ({"mask": np.ones(7, bool)}, "mask must"),
        ({"mask": AXIS > 800}, "At most half"),
        ({"mask": AXIS > 0}, "At most half"),
        ({"labels": ["a", "b", "a"]}, "3 labels"),
        ({"coverage": 95}, "coverage"),
        ({"coverage": "95%"}, "coverage"),
        ({"spectra": SpectraSet(TRUTH[:2], AXIS, restored=[False, True])}, "2 is already restored"),
        ({"spectra": pd.DataFrame(TRUTH[:2], columns=AXIS[::-1])}, "other shifts"),
        ({"num_draws": -1}, "num_draws"),
    ],
)
def test_bad_input_is_named(restore, arguments, message):
    with pytest.raises(DiffRamanError, match=message):
        restore(**{"spectra": TRUTH[:2]} | arguments)


def test_flat_and_noise_free_spectra_come_back_as_they_are(restore):
    rows = np.r_[np.full((1, 400), 7.0), TRUTH[:2]]
    np.testing.assert_allclose(restore(rows).spectra, rows, atol=0.1)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_model_that_cannot_restore_says_what_to_do(preset):
    old = DiffRamanRestorePipeline.from_pretrained(Path(__file__).parents[1] / "format_1" / preset)
    with pytest.raises(DiffRamanError, match="difframan train"):
        old(np.ones(len(old.wavenumbers)))


def test_tables_and_masked_arrays_give_what_plain_arrays_do(restore):
    rows = noisy(TRUTH[:2])
    expected = restore(rows, GAP[:2]).spectra
    np.testing.assert_allclose(restore(np.ma.array(rows, mask=GAP[:2])).spectra, expected)
    for names in (None, AXIS.round().astype(str), [f"point {k}" for k in range(400)]):
        found = restore(pd.DataFrame(rows, columns=names), GAP[:2]).spectra
        np.testing.assert_allclose(found, expected)


def test_a_ray_that_fills_the_detector_goes_and_a_band_that_does_stays(restore):
    rows = noisy(TRUTH[:2], 3)
    rows[0, 215:218] = 65535
    rows[1] = (rows[1] + 66000 * band(AXIS[216])).clip(max=65535)
    out = restore(rows, find_faults=True)
    assert abs(out.spectra[0] - TRUTH[0]).max() < 40
    assert np.flatnonzero(out.mask[1]).tolist() == [216] and out.spectra[1, 216] >= 65535


def test_the_command_keeps_own_columns_and_spectra_saturated_off_its_axis(restore, tmp_path):
    restore.save_pretrained(tmp_path / "model")
    axis = np.r_[AXIS[0] - np.diff(AXIS)[0] * np.arange(20, 0, -1), AXIS]
    rows = np.c_[np.full((2, 20), 65535), noisy(TRUTH[:2])]
    new = SpectraSet(rows, axis, columns={"noise": ["fan", "pump"]}).save(tmp_path / "new.npz")
    flags = ["-o", tmp_path / "out.npz", "--drop", "saturated"]
    assert main(list(map(str, ["restore", tmp_path / "model", new, *flags]))) == 0
    assert read_spectra(tmp_path / "out.npz").columns["original_noise"].tolist() == ["fan", "pump"]
