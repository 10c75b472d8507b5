import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import recall_score, roc_auc_score, roc_curve

from difframan.evaluation.roc import FALSE_POSITIVE_RATES, Bootstrap
from difframan.evaluation.scores import HeldOut


def bootstrap(truth, units=None, repeats=1):
    rows = np.arange(len(truth))
    return Bootstrap(HeldOut.of(truth, rows if units is None else units, [rows] * repeats))


@given(st.integers(2, 60), st.integers(2, 60), st.integers(0, 3), st.integers(0, 99))
def test_the_values_are_those_of_scikit_learn_with_ties_too(positives, negatives, digits, seed):
    truth = np.repeat([1, 0], [positives, negatives])
    scores = np.random.default_rng(seed).normal(truth).round(digits)
    own, positive, called = bootstrap(truth), truth == 1, scores > 0.5
    for estimate, expected in (
        (own.auc(positive, scores), roc_auc_score(truth, scores)),
        (own.sensitivity(positive, called), recall_score(truth, called)),
        (own.specificity(positive, called), recall_score(truth, called, pos_label=0)),
    ):
        assert estimate.mean == pytest.approx(100 * expected, abs=0.01)
        assert 0 <= estimate.low <= estimate.mean <= estimate.high <= 100
    expected = np.interp(FALSE_POSITIVE_RATES + 1e-9, *roc_curve(truth, scores)[:2])
    np.testing.assert_allclose(own.curve(positive, scores)[0], expected, atol=1e-6)


def test_the_area_of_many_spectra_is_right_although_thresholds_are_thinned():
    truth = (np.arange(5000) % 10 == 0).astype(int)
    scores = np.random.default_rng(0).normal(2 * truth)
    area = bootstrap(truth).auc(truth == 1, scores).mean
    assert area == pytest.approx(100 * roc_auc_score(truth, scores), abs=0.05)


@pytest.mark.parametrize("right", [70, 100])
def test_independent_spectra_get_the_binomial_interval_however_often_they_are_tested(right):
    truth, called = np.arange(200) // 100, np.arange(200) < right
    expected = stats.binomtest(right, 100).proportion_ci()
    for repeats in (1, 5):
        masks = np.tile(truth == 0, repeats), np.tile(called, repeats)
        found = bootstrap(truth, repeats=repeats).sensitivity(*masks)
        assert (found.low, found.high) == pytest.approx(100 * np.array(expected), abs=1)


def test_resampling_patients_covers_the_truth_where_resampling_spectra_does_not():
    rng, patients = np.random.default_rng(0), np.arange(400) // 20
    truth = patients % 2
    true_area, true_sensitivity = 100 * stats.norm.cdf([1.5 / np.sqrt(2 * 1.25), 1 / 1.25**0.5])
    resamples, covered = (bootstrap(truth, patients), bootstrap(truth)), []
    for _ in range(150):
        scores = 1.5 * truth + rng.normal(size=20)[patients] + rng.normal(0, 0.5, 400)
        for own in resamples:
            area, share = own.auc(truth == 1, scores), own.sensitivity(truth == 1, scores > 0.5)
            covered.append([area.low < true_area < area.high])
            covered[-1].append(share.low < true_sensitivity < share.high)
    by_patient, by_spectrum = np.mean(covered[::2], axis=0), np.mean(covered[1::2], axis=0)
    assert by_patient.min() >= 0.9 and by_spectrum.max() < 0.6
