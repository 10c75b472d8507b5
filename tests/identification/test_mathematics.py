import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from difframan.identification.discriminant import OWN, OWN_RANK, SHARED, Discriminant
from difframan.identification.learning import replicate_says
from difframan.identification.pooling import calibration_error, fit_weights, make_folds


@pytest.mark.parametrize(("per_class", "width"), [(4, 30), (40, 20), (25, 100)])
def test_distances_are_those_of_the_inverted_covariances(per_class, width):
    rng = np.random.default_rng(0)
    targets = np.arange(3).repeat(per_class)
    rows = rng.normal(size=(len(targets), width)) + 3 * rng.normal(size=(3, width))[targets]
    new = rng.normal(size=(5, width))
    means = np.array([rows[targets == k].mean(0) for k in range(3)])
    model = Discriminant.fit(rows, targets, np.ones(len(rows)))
    residuals, freedom = rows - means[targets], len(rows) - 3
    scale = SHARED / np.sqrt(freedom)
    shared = np.diag(model.size**2) + scale * residuals.T @ residuals

    linear, quadratic = model.distances(new)

    assert ((residuals / model.size) ** 2).sum() == pytest.approx(freedom)
    for k in range(3):
        own = residuals[targets == k]
        own = np.linalg.svd(own / model.size).U[:, :OWN_RANK].T @ own
        for found, covariance in (
            (linear, shared),
            (quadratic, shared + OWN * scale * own.T @ own),
        ):
            wanted = cdist(new, means[[k]], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0] ** 2
            np.testing.assert_allclose(found[:, k], wanted, rtol=1e-4)


def test_features_where_classes_differ_count_for_more():
    targets = np.arange(2).repeat(50)
    rows = np.random.default_rng(0).normal(size=(100, 90)) * np.repeat([1, 1, 3], 30)
    rows[:, :30] += 2 * targets[:, None]
    telling, idle, noisy = Discriminant.fit(rows, targets, np.ones(100)).size[[15, 45, 75]]
    assert 2 * telling < idle < noisy


def test_replicates_of_many_spectra_count_nearly_alike_in_a_class_s_mean():
    targets, replicates = np.arange(2).repeat(500), np.tile(np.repeat([0, 1], [450, 50]), 2)
    rows = (replicates + 10.0 * targets)[:, None]
    model = Discriminant.fit(rows, targets, replicate_says(targets, replicates))
    assert (model.centre + model.size * model.means)[:, 0] == pytest.approx([0.5, 10.5], abs=0.02)


def test_weights_recover_a_known_temperature_and_pass_over_noise():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 4000, 4))
    scores -= scores.mean(2, keepdims=True)
    targets = (2.5 * scores[0] + rng.gumbel(size=(4000, 4))).argmax(1)
    weights = fit_weights(scores, targets, np.ones(2), [["good"], ["noise"]])
    assert weights == pytest.approx([2.5, 0], abs=0.15)


def test_a_few_right_calls_do_not_give_certainty():
    targets = np.arange(2).repeat(5)
    scores = np.eye(2)[targets][None] - 0.5
    weights = fit_weights(scores, targets, np.ones(1), [["only"]])
    assert softmax(weights * scores[0, 0]).max() == pytest.approx(21 / 22, abs=0.01)


def test_calibration_error_is_the_weighted_gap_of_each_bin():
    chances = np.array([[0.95, 0.05]] * 4 + [[0.35, 0.65]] * 2)
    gaps = 4 * abs(0.95 - 3 / 4) + 2 * abs(0.65 - 1)
    assert calibration_error(chances, np.array([0, 0, 0, 1, 1, 1])) == pytest.approx(gaps / 6)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=2, max_size=40))
def test_folds_keep_every_class_and_never_split_a_culture(rows):
    labels, groups = np.array(rows).T
    targets = np.unique(labels, return_inverse=True)[1]
    for held_out, folds in make_folds(targets, groups, np.random.default_rng(0)).items():
        tested = [row for fold in folds for row in fold.test]
        assert len(tested) == len(set(tested))
        for train, test in folds:
            assert set(targets[train]) == set(targets)
            assert not set(train) & set(test)
            if held_out == "replicates":
                assert not {rows[row] for row in train} & {rows[row] for row in test}


@pytest.mark.parametrize(
    ("groups", "held_out"),
    [(np.arange(24) % 2, "replicates"), (np.arange(24) // 4, "replicates"),
     (np.arange(24) // 8, "spectra"), (np.zeros(24), "spectra")],
)  # fmt: skip
def test_replicates_are_held_out_where_a_class_has_several(groups, held_out):
    kinds = make_folds(np.arange(24) // 8, groups, np.random.default_rng(0))
    assert set(kinds) == {held_out, "spectra"} and next(iter(kinds)) == held_out
    assert all(sum(len(fold.test) for fold in folds) == 24 for folds in kinds.values())
