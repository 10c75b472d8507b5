import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from difframan.identification.discriminant import OWN, OWN_RANK, SHARED, Discriminant
from difframan.identification.pooling import calibration_error, fit_weights, make_folds


@pytest.mark.parametrize(("per_class", "width"), [(4, 30), (40, 20), (25, 100)])
def test_distances_are_those_of_the_inverted_covariances(per_class, width):
    rng = np.random.default_rng(0)
    targets = np.arange(3).repeat(per_class)
    rows = rng.normal(size=(len(targets), width)) + 3 * rng.normal(size=(3, width))[targets]
    new = rng.normal(size=(5, width))
    means = np.array([rows[targets == k].mean(0) for k in range(3)])
    residuals, freedom = rows - means[targets], len(rows) - 3
    scale = SHARED / np.sqrt(freedom)
    shared = (residuals**2).sum() / freedom * np.eye(width) + scale * residuals.T @ residuals

    linear, quadratic = Discriminant.fit(rows, targets).distances(new)

    for k in range(3):
        _, sizes, directions = np.linalg.svd(residuals[targets == k], full_matrices=False)
        own = (sizes[:, None] * directions)[:OWN_RANK]
        for found, covariance in (
            (linear, shared),
            (quadratic, shared + OWN * scale * own.T @ own),
        ):
            wanted = cdist(new, means[[k]], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0] ** 2
            np.testing.assert_allclose(found[:, k], wanted, rtol=1e-4)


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
    folds, held_out = make_folds(targets, groups, np.random.default_rng(0))
    tested = [row for fold in folds for row in fold.test]
    assert len(tested) == len(set(tested))
    for fold in folds:
        assert set(targets[fold.train]) == set(targets)
        assert not set(fold.train) & set(fold.test)
        if held_out == "replicates":
            assert not {rows[row] for row in fold.train} & {rows[row] for row in fold.test}


@pytest.mark.parametrize(
    ("groups", "held_out"),
    [(np.arange(24) % 2, "replicates"), (np.arange(24) // 4, "replicates"),
     (np.arange(24) // 8, "spectra"), (np.zeros(24), "spectra"), (None, "spectra")],
)  # fmt: skip
def test_replicates_are_held_out_where_a_class_has_several(groups, held_out):
    folds, kind = make_folds(np.arange(24) // 8, groups, np.random.default_rng(0))
    assert kind == held_out
    assert sum(len(fold.test) for fold in folds) == 24
