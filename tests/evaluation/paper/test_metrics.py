"""The measures of Table 2 against closed forms, and against the slow ways of computing them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, linalg, stats

from difframan import SpectraSet
from difframan.datasets.simulated import simulate
from difframan.evaluation.paper.metrics import cosine, frechet, jsd, mmd, quality_scores, spread


def with_moments(mean, deviations, count=40):
    """Rows whose sample mean and covariance are exactly `mean` and diag(deviations²)."""
    noise = np.random.default_rng(0).normal(size=(count, len(mean)))
    white = np.linalg.qr(noise - noise.mean(axis=0)).Q * np.sqrt(count - 1)
    return np.array(mean) + white * deviations


@st.composite
def pairs(draw):
    """Two sets, often with fewer rows than columns."""
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    points, sizes = draw(st.integers(2, 30)), draw(st.tuples(*[st.integers(3, 12)] * 2))
    return [rng.normal(rng.normal(size=points), rng.uniform(0.5, 2), (n, points)) for n in sizes]


def test_cosine_is_the_mean_over_pairs():
    real, made = np.array([[2.0, 0], [0, 5]]), np.array([[3.0, 0], [1, 1]])
    assert cosine(real, made) == pytest.approx((1 + 0 + 2 * np.sqrt(0.5)) / 4)


def test_frechet_of_diagonal_gaussians():
    real, made = with_moments([0, 0], [1, 2]), with_moments([3, 4], [2, 5])
    assert frechet(real, made) == pytest.approx(np.sqrt(25 + 1 + 9))
    assert spread(real, made) == pytest.approx(np.sqrt(29 / 5))


def test_frechet_of_covariances_that_do_not_commute():
    rng = np.random.default_rng(1)
    real, made = (rng.normal(size=(50, 4)) @ rng.normal(size=(4, 4)) for _ in range(2))
    first, second, gap = np.cov(real.T), np.cov(made.T), real.mean(0) - made.mean(0)
    squared = gap @ gap + np.trace(first + second - 2 * linalg.sqrtm(first @ second).real)
    assert frechet(real, made) ** 2 == pytest.approx(squared)


def test_jsd_is_the_mean_divergence_from_the_matched_gaussian():
    sides, middle = [stats.norm(0, 1), stats.norm(4, 2)], stats.norm(2, np.sqrt(2.5 + 4))
    x = np.linspace(-20, 25, 9001)
    halves = [integrate.simpson(p.pdf(x) * (p.logpdf(x) - middle.logpdf(x)), x=x) for p in sides]
    measured = jsd(with_moments([0], [1]), with_moments([4], [2]), ridge=0)
    assert measured == pytest.approx(np.mean(halves))


def test_mmd_agrees_with_kernel_means_of_draws():
    rng, laws = np.random.default_rng(2), [([0, 0], [1, 2]), ([1, -1], [0.5, 1])]

    def kernel_mean(first, second):
        x, y = (rng.normal(*laws[side], (200_000, 2)) for side in (first, second))
        return np.exp(-((x - y) ** 2).sum(1) / (2 * 1.5**2)).mean()

    squared = kernel_mean(0, 0) + kernel_mean(1, 1) - 2 * kernel_mean(0, 1)
    measured = mmd(*(with_moments(*law) for law in laws), width=1.5)
    assert measured**2 == pytest.approx(squared, abs=0.005)


@given(pairs())
def test_jsd_in_the_subspace_is_that_of_the_whole_space(pair):
    real, made = pair
    ridge = real.var(axis=0, ddof=1).mean() * np.eye(real.shape[1])
    first, second, gap = np.cov(real.T) + ridge, np.cov(made.T) + ridge, real.mean(0) - made.mean(0)
    covariances = first, second, (first + second) / 2 + np.outer(gap, gap) / 4
    p, q, middle = (stats.multivariate_normal(cov=c).entropy() for c in covariances)
    assert jsd(real, made) == pytest.approx(middle - (p + q) / 2)


@given(pairs())
def test_distances_vanish_for_copies_and_ignore_rigid_motion(pair):
    real, made = pair
    turn = stats.ortho_group.rvs(real.shape[1], random_state=0)
    for distance in (mmd, jsd, frechet):
        assert distance(real, real[::-1]) == pytest.approx(0, abs=1e-5)
        assert distance(real, made) > 0.01
        assert distance(real @ turn + 3, made @ turn + 3) == pytest.approx(distance(real, made))


def test_only_novelty_tells_copies_from_new_spectra():
    data = simulate(24, classes=2, points=200)
    train, unseen = data[np.arange(48) % 8 < 4], data[np.arange(48) % 8 >= 4]
    copied, new = quality_scores(train, train), quality_scores(train, unseen)
    assert all(copied[name] < 1e-5 < new[name] for name in ("MMD", "JSD", "FD", "Novelty"))
    assert new["Novelty"] == pytest.approx(1, abs=0.15)
    assert new["Spread"] == pytest.approx(1, abs=0.25)
    in_counts = SpectraSet(
        900 + 50.0 * unseen.spectra.astype(float), data.wavenumbers, unseen.labels
    )
    assert quality_scores(train, in_counts) == pytest.approx(new, rel=1e-4)


def test_spectra_under_the_wrong_label_are_far():
    data = simulate(12, classes=3, points=200)
    swapped = SpectraSet(data.spectra, data.wavenumbers, np.roll(data.labels, 12))
    assert quality_scores(data, swapped)["MMD"] > 0.3
