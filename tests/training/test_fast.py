"""The default recipe on data whose distribution is known."""

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler, DPMSolverMultistepScheduler
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist, pdist

from difframan import DiffRamanError, SpectraSet
from difframan.datasets.simulated import simulate
from difframan.training import FAST, train_pipeline

AXIS = np.arange(128.0)
BRIEF = FAST.with_schedule(steps=20)


def band(centre, width=4.0, axis=AXIS):
    return np.exp(-0.5 * ((axis - centre) / width) ** 2)


def trained(spectra, labels, recipe=BRIEF):
    pipe = train_pipeline(SpectraSet(spectra, np.arange(spectra.shape[1]), labels), recipe)
    pipe.set_progress_bar_config(disable=True)
    return pipe


def draw(pipe, label, count=1000, **options):
    return pipe(label, count, generator=torch.Generator().manual_seed(0), **options).spectra


@pytest.fixture(scope="module")
def two_modes():
    """Class "split" has a band of height −1 or +1. In "plain" it is normal, with sd 0.5."""
    rng = np.random.default_rng(0)
    heights = np.r_[np.resize([-1, 1], 40) + rng.normal(0, 0.1, 40), rng.normal(0, 0.5, 40)]
    others = rng.normal(0, 0.3, (80, 2)) @ [band(20), band(100)]
    spectra = (
        3 * band(64, 40) + heights[:, None] * band(60) + others + rng.normal(0, 0.03, (80, 128))
    )
    return spectra, np.repeat(["split", "plain"], 40)


@pytest.fixture(scope="module")
def two_mode_pipe(two_modes):
    return trained(*two_modes, FAST)


def heights(spectra):
    return (spectra - 3 * band(64, 40)) @ band(60) / (band(60) @ band(60))


def test_two_modes_come_out_as_two_modes_thanks_to_the_unet(two_modes, two_mode_pipe):
    found = heights(draw(two_mode_pipe, "split"))
    assert np.mean(abs(found) < 0.4) < 0.12
    assert 0.4 < np.mean(found > 0) < 0.6
    gaussian = heights(draw(trained(*two_modes, FAST.with_schedule(steps=0)), "split"))
    assert np.mean(abs(gaussian) < 0.4) > 0.25


@pytest.mark.parametrize("family", [DDPMScheduler, DDIMScheduler, DPMSolverMultistepScheduler])
def test_every_accepted_step_count_gives_the_right_distribution(two_modes, two_mode_pipe, family):
    pipe, accepted = two_mode_pipe, []
    original, pipe.scheduler = pipe.scheduler, family.from_config(pipe.scheduler.config)
    real = heights(two_modes[0][40:])
    try:
        for steps in (1, 2, 5, 10, 12, 20, 25, 50, 61, 103):
            try:
                found = heights(draw(pipe, "plain", 600, num_inference_steps=steps))
            except DiffRamanError as error:
                assert "works" in str(error)
                continue
            accepted.append(steps)
            assert found.std() == pytest.approx(real.std(ddof=1), rel=0.2), steps
            assert found.mean() == pytest.approx(real.mean(), abs=0.12), steps
    finally:
        pipe.scheduler = original
    assert {20, 25, 50} <= set(accepted)
    assert not {1, 2} & set(accepted)


def test_noise_keeps_its_colour_and_its_size_along_the_axis():
    rng = np.random.default_rng(1)

    def sample(count):
        noise = gaussian_filter1d(rng.normal(size=(count, 128)), 0.8, mode="wrap")
        return 1000 * band(64, 30) + np.linspace(5, 20, 128) * noise - 200

    made, unseen = draw(trained(sample(60), np.full(60, "a"), FAST), "a"), sample(1000)
    for part in (slice(0, 40), slice(88, 128)):
        assert made.std(0)[part].mean() == pytest.approx(unseen.std(0)[part].mean(), rel=0.2)
    bends = [np.diff(rows - rows.mean(0), 2).std() for rows in (made, unseen)]
    assert bends[0] == pytest.approx(bends[1], rel=0.1)


def test_long_training_does_not_copy():
    data = simulate(40, classes=3, points=100)
    few = np.arange(120) % 40 < 10
    pipe = trained(data.spectra[few], data.labels[few], FAST.with_schedule(steps=800))
    made, unseen = (
        cdist(x, data.spectra[few]).min(1) for x in (draw(pipe, None, 100), data.spectra[~few])
    )
    assert np.median(made) > 0.85 * np.median(unseen)


@pytest.mark.parametrize("points", [64, 1000, 1025, 16_384])
def test_a_band_one_point_wide_survives_at_any_length(points):
    rng = np.random.default_rng(2)
    spectra = 500 + rng.normal(0, 2, (12, points))
    spectra[:6, points // 2] += 100
    spectra[6:, -1] += 100
    pipe = trained(spectra, np.repeat(["middle", "end"], 6))
    middle, end = draw(pipe, "middle", 50).mean(0), draw(pipe, "end", 50).mean(0)
    np.testing.assert_allclose(middle[points // 2 - 1 : points // 2 + 2], [500, 600, 500], atol=5)
    np.testing.assert_allclose(end[-2:], [500, 600], atol=5)


def test_raw_counts_keep_their_range_and_lose_their_rays():
    rng = np.random.default_rng(3)
    brightness = 10 ** rng.uniform(0, 1, (30, 1))
    spectra = rng.poisson(brightness * (2 + 300 * band(30, 8) + 5000 * band(5, 1.5))).clip(
        max=25_000
    )
    spectra[3, 80] += 3000
    spectra[17, 98:105] += [200, 900, 2200, 3000, 2200, 900, 200]  # shaped like a band
    made = draw(trained(spectra.astype(float), np.full(30, "a")), "a")
    assert made.min() >= 0 and made.max() <= 25_000
    assert made[:, 70:].max() < 300
    quartiles = [np.quantile(rows[:, 30], [0.25, 0.75]) for rows in (made, spectra)]
    np.testing.assert_allclose(*quartiles, rtol=0.3)


def test_normalised_spectra_come_back_normalised(pipe):
    made = draw(pipe, None, 20)
    np.testing.assert_allclose([made.min(1), made.max(1) - 1], 0, atol=1e-6)


def test_a_rare_class_is_not_swamped():
    rng = np.random.default_rng(4)
    spectra = np.r_[np.tile(band(30), (200, 1)), np.tile(band(90), (3, 1))]
    pipe = trained(
        spectra + rng.normal(0, 0.05, spectra.shape), np.repeat(["many", "few"], [200, 3])
    )
    made = draw(pipe, "few", 200)
    np.testing.assert_allclose(made.mean(0), band(90), atol=0.12)
    assert made.std(0).mean() == pytest.approx(0.05, rel=0.25)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_intensity_does_not_matter(two_modes, unit):
    spectra, labels = two_modes
    untrained = FAST.with_schedule(steps=0)
    plain, scaled = (draw(trained(spectra * u, labels, untrained), "plain") / u for u in (1, unit))
    np.testing.assert_allclose(scaled.std(0), plain.std(0), rtol=0.15)
    np.testing.assert_allclose(scaled.mean(0), plain.mean(0), atol=0.05)


@pytest.mark.parametrize("count", [2, 3, 4, 30])
def test_noise_free_and_tiny_classes_give_finite_spectra_in_range(count):
    sizes = np.linspace(1, 2, count)[:, None]
    spectra = sizes * band(64) + band(100 + 5 * sizes) / 3 - 0.5
    made = draw(trained(spectra, np.full(count, "a")), "a", 100)
    assert made[:, 64].mean() == pytest.approx(1, abs=0.25)
    assert abs(made[:, :30] + 0.5).max() < 0.1


def test_a_bounded_factor_stays_bounded_among_many_that_follow_it():
    """As in raw counts, where brightness has a ceiling and every band's shape depends on it."""
    rng = np.random.default_rng(5)
    brightness = rng.choice([-1, 1], (300, 1)) + rng.normal(0, 0.1, (300, 1))
    followers = brightness * np.repeat([[1], [-1]], 150, 0) + rng.normal(0, 0.4, (300, 8))
    spectra = 5 * brightness * band(110) + 0.3 * followers @ band(np.arange(10, 90, 10)[:, None], 2)
    labels = np.repeat(["a", "b"], 150)
    made = draw(trained(spectra + rng.normal(0, 0.01, spectra.shape), labels, FAST), "a")
    assert np.mean(abs(made[:, 110] / 5) > 1.5) < 0.03  # a Gaussian has 14% there


def test_each_class_keeps_its_own_variation_unless_it_is_swapped():
    rng = np.random.default_rng(1)
    spectra = rng.normal(size=(2, 60, 1)) * np.array([[band(30)], [band(100)]])
    spectra[1] += band(64)
    spectra = spectra.reshape(120, -1) + rng.normal(0, 0.03, (120, 128))
    pipe = trained(spectra + 10 * band(64, 60), np.repeat(["a", "b"], 60), FAST)

    def heights(rows, centre):
        return rows[:, centre] - rows[:, [centre - 12, centre + 12]].mean(1)

    own, swapped = draw(pipe, "a"), draw(pipe, "a", swap=1)
    assert heights(own, 100).std() < 0.25
    half = heights(draw(pipe, "b"), 100).var() / 2  # a random class is the other one half the time
    assert heights(swapped, 100).var() == pytest.approx(half, rel=0.2)
    assert heights(swapped, 64).mean() == pytest.approx(heights(own, 64).mean(), abs=0.15)


def test_one_spectrum_that_is_ten_times_too_bright_does_no_harm():
    data = simulate(10, classes=3, points=128, raw=True)
    spoilt = data.spectra * np.r_[10, np.ones(29)][:, None]
    pipes = [trained(rows, data.labels, FAST) for rows in (data.spectra, spoilt)]
    for name in pipes[0].labels:
        clean, found = (draw(pipe, name) for pipe in pipes)
        assert np.ptp(found, axis=1).max() < 1.25 * np.ptp(data.spectra, axis=1).max()
        assert np.linalg.norm(found.mean(0) - clean.mean(0)) < np.linalg.norm(clean.std(0)) / 2
        assert found.std(0).mean() == pytest.approx(clean.std(0).mean(), rel=0.3)


def test_rescaled_and_rounded_copies_change_nothing():
    data = simulate(8, classes=2, points=128, raw=True)
    copies = (data.spectra / data.spectra.max(1, keepdims=True)).round(4)
    doubled = trained(np.r_[data.spectra, copies], np.r_[data.labels, data.labels])
    np.testing.assert_array_equal(
        draw(doubled, 0, 5), draw(trained(data.spectra, data.labels), 0, 5)
    )


def test_more_spectra_give_a_closer_distribution():
    truth = simulate(400, classes=1, points=128).spectra

    def error(count):
        made = draw(trained(truth[:count], np.full(count, "a"), FAST), "a")
        real = truth[100:]  # the energy distance (Székely and Rizzo 2013)
        return 2 * cdist(made, real).mean() - pdist(made).mean() - pdist(real).mean()

    assert error(100) < 0.6 * error(8)
