import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import binomtest

from difframan.identification.composition import class_shares
from difframan.identification.discriminant import (
    MAX_LEVERAGE,
    SHRINKAGES,
    Discriminant,
    class_weight,
)
from difframan.identification.drift import undo_drift
from difframan.identification.folds import make_folds
from difframan.identification.report import accuracy_interval, calibration_error
from difframan.identification.weighting import fit_weights


def leading(rows, count):
    """The part of `rows` that lies in their first principal components."""
    directions = np.linalg.svd(rows, full_matrices=False).Vh[:count]
    return rows @ directions.T @ directions


@pytest.mark.parametrize(("per_class", "width"), [(4, 30), (40, 20), (25, 100)])
def test_distances_are_those_of_the_inverted_covariances(per_class, width):
    rng = np.random.default_rng(0)
    targets = np.arange(3).repeat(per_class)
    rows = rng.normal(size=(len(targets), width)) + 3 * rng.normal(size=(3, width))[targets]
    new = rng.normal(size=(5, width))
    means = np.array([rows[targets == k].mean(0) for k in range(3)])
    residuals, freedom = rows - means[targets], len(rows) - 3
    variance, kept = (residuals**2).sum() / freedom, leading(residuals, freedom // 2)
    leverages = np.linalg.svd(residuals).U[:, : min(freedom // 2, width)] ** 2
    assert leverages.max() < MAX_LEVERAGE

    found = Discriminant.fit(rows, targets).distances(new)

    for shrinkage, distances in zip(SHRINKAGES, found, strict=True):
        for k in range(3):
            own = leading(kept[targets == k], min(2 * (per_class - 1) // 3, 16))
            scatter = kept.T @ kept + class_weight(per_class) * own.T @ own
            covariance = variance * np.eye(width) + scatter / (shrinkage * np.sqrt(freedom))
            inverse = np.linalg.inv(covariance * (1 + 1 / per_class))
            wanted = cdist(new, means[[k]], "mahalanobis", VI=inverse)[:, 0] ** 2
            np.testing.assert_allclose(distances[k], wanted.clip(1e-6), rtol=1e-4)


def test_weights_recover_a_known_temperature_and_pass_over_noise():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 4, 4000))
    scores -= scores.mean(1, keepdims=True)
    targets = (2.5 * scores[0] + rng.gumbel(size=(4, 4000))).argmax(0)
    weights = fit_weights(scores, targets, np.ones(2), np.arange(2))
    assert weights == pytest.approx([2.5, 0], abs=0.15)


def test_a_few_right_calls_do_not_give_certainty():
    targets = np.arange(2).repeat(5)
    scores = np.eye(2)[targets].T[None] - 0.5
    weights = fit_weights(scores, targets, np.ones(1), np.arange(1))
    assert softmax(weights * scores[0, :, 0]).max() == pytest.approx(21 / 22, abs=0.01)


def test_calibration_error_is_the_weighted_gap_of_each_bin():
    probabilities = np.array([[0.95, 0.05]] * 4 + [[0.35, 0.65]] * 2)
    gaps = 4 * abs(0.95 - 3 / 4) + 2 * abs(0.65 - 1)
    assert calibration_error(probabilities, np.array([0, 0, 0, 1, 1, 1])) == pytest.approx(gaps / 6)


def test_the_interval_is_wilson_s_for_independent_spectra_and_counts_patients_once():
    right, targets = np.arange(400) % 100 < 80, np.arange(400) // 100
    wilson = binomtest(320, 400).proportion_ci(method="wilson")
    found = accuracy_interval(right, targets, np.arange(400))
    assert found == pytest.approx((0.8, *wilson), abs=0.001)
    repeated = accuracy_interval(right.repeat(10), targets.repeat(10), np.arange(400).repeat(10))
    assert repeated == pytest.approx(found)


def test_expectation_maximisation_recovers_shares_that_counting_gets_wrong():
    rng = np.random.default_rng(0)
    values = rng.normal(size=20_000) + np.where(rng.random(20_000) < 0.15, 1, -1)
    probabilities = softmax(np.c_[values, -values], axis=1)
    assert (values > 0).mean() > 0.24
    assert class_shares(probabilities) == pytest.approx([0.15, 0.85], abs=0.015)


@given(st.floats(-12, 12))
def test_undoing_a_drift_puts_a_band_back(drift):
    axis = np.geomspace(400, 1800, 700)
    moved, wanted = (np.exp(-0.5 * ((axis - 1000 - by) / 8) ** 2) for by in (drift, 0))
    np.testing.assert_allclose(undo_drift(moved[None], axis, np.r_[drift])[0], wanted, atol=0.02)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=5, max_size=40))
def test_folds_keep_every_class_and_never_split_a_culture(rows):
    labels, groups = np.array(rows).T
    targets = np.unique(labels, return_inverse=True)[1]
    folds = make_folds(targets, groups, 0)
    for train, test, by_replicate in folds:
        assert set(targets[train]) == set(targets)
        assert sorted([*train, *test]) == list(range(len(rows)))
        if by_replicate:
            assert not {rows[row] for row in train} & {rows[row] for row in test}
    tested = [(row, fold.by_replicate) for fold in folds for row in fold.test]
    assert len(tested) == len(set(tested))
