import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from difframan import SpectraSet
from difframan.evaluation import Settings
from difframan.evaluation.scores import HeldOut
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare


@given(st.lists(st.integers(2, 40), min_size=2, max_size=5), st.integers(0, 99))
def test_scores_are_those_of_scikit_learn_for_unbalanced_classes(sizes, seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    answers, others = rng.integers(len(sizes), size=(2, len(truth)))
    tests = np.array_split(rng.permutation(len(truth)), 3)
    rows = np.concatenate(tests)
    held_out = HeldOut.of(truth, np.arange(len(truth)), tests)

    ours, theirs = (100 * balanced_accuracy_score(truth, named) for named in (answers, others))
    score, gain = held_out.accuracy(answers[rows]), held_out.gain(answers[rows], others[rows])
    assert score.mean == pytest.approx(ours, abs=0.01)
    assert 0 <= score.low <= score.mean <= score.high <= 100
    assert gain.mean == pytest.approx(ours - theirs, abs=0.01)
    assert gain.low == -held_out.gain(others[rows], answers[rows]).high
    expected = 100 * confusion_matrix(truth, answers, normalize="true")
    np.testing.assert_allclose(held_out.confusion(answers[rows], len(sizes)), expected)


def test_testing_the_same_spectra_again_does_not_narrow_the_binomial_interval():
    truth, rows = np.arange(400) % 2, np.arange(400)
    answers = np.where(rows < 300, truth, 1 - truth)
    binomial = stats.binomtest(300, 400).proportion_ci(method="wilson")
    for repeats in (1, 50):
        score = HeldOut.of(truth, rows, [rows] * repeats).accuracy(np.tile(answers, repeats))
        assert score.high - score.low == pytest.approx(
            100 * (binomial.high - binomial.low), rel=0.03
        )


def test_three_replicates_are_three_observations_however_many_spectra_they_hold():
    rates = np.array([0.6, 0.7, 0.65])
    units, truth = np.repeat(np.arange(3), 1000), np.arange(3000) % 2
    answers = np.where(np.arange(3000) % 1000 < 1000 * rates[units], truth, 1 - truth)
    score = HeldOut.of(truth, units, [np.arange(3000)]).accuracy(answers)
    expected = stats.ttest_1samp(100 * rates, 0).confidence_interval()
    assert (score.low, score.high) == pytest.approx(tuple(expected), abs=0.05)


def test_a_perfect_score_on_few_spectra_is_not_certain():
    truth, rows = np.arange(30) % 3, np.arange(30)
    score = HeldOut.of(truth, rows, np.split(rows, 3)).accuracy(truth)
    assert score.low == pytest.approx(100 * (1 - 3 / 30), abs=1)  # the rule of three


@pytest.mark.parametrize("replicates", ["none", "crossed", "nested"])
def test_the_interval_covers_the_true_gain_where_the_naive_one_does_not(replicates):
    """Nearest mean against nearest neighbour, in many labs that draw from one population."""
    rng = np.random.default_rng(0)
    centres, labels, day = rng.normal(0, 0.25, (4, 64)), np.arange(48) // 12, np.arange(48) % 4
    groups = {"none": None, "crossed": day, "nested": day + 4 * labels}[replicates]
    gains, naive = [], []
    for seed in range(100):
        spectra = centres[labels] + rng.normal(size=(48, 64))
        spectra += (groups is not None) * rng.normal(0, 0.3, (4, 4, 64))[labels, day]
        study = prepare(SpectraSet(spectra, np.arange(64), labels, groups))
        splits, by_mean, by_neighbour = make_splits(study, Settings(repeats=5, seed=seed)), [], []
        for split in splits:
            seen, known, new = spectra[split.train], labels[split.train], spectra[split.test]
            by_mean += [*cdist(new, [seen[known == k].mean(0) for k in range(4)]).argmin(1)]
            by_neighbour += [*known[cdist(new, seen).argmin(1)]]
        held_out = HeldOut.of(study.targets, study.units, [split.test for split in splits])
        by_mean, by_neighbour = np.array(by_mean), np.array(by_neighbour)
        gains.append(held_out.gain(by_mean, by_neighbour))
        differences = held_out.by_split(by_mean) - held_out.by_split(by_neighbour)
        naive.append(stats.t.ppf(0.975, len(splits) - 1) * stats.sem(differences))

    means = np.array([gain.mean for gain in gains])
    true = means.mean()
    assert np.mean([gain.low <= true <= gain.high for gain in gains]) >= 0.93
    assert np.mean(np.abs(means - true) <= naive) < 0.8
    # And not by being uselessly wide: 1.96 standard deviations would be exact.
    assert np.mean([gain.high - gain.mean for gain in gains]) < 5 * means.std()
