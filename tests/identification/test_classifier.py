import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from identification.cultures import AXIS, MARKERS, band, cultures
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from difframan import DiffRamanClassifier, DiffRamanError, Preprocessing, SpectraSet
from difframan.datasets.simulated import simulate
from difframan.identification.report import calibration_error

NEW = cultures(30, seed=1)
WOUND = Path(__file__).parents[3] / "shared" / "data" / "wound_bacteria.npz"
EXPECTED_FAILURES = {}  # scikit-learn's checks that do not apply, with the reason


def fitted(data, **options):
    return DiffRamanClassifier(random_state=0).fit(data, **options)


def score(classifier, data):
    return classifier.score(data, data.labels)


@parametrize_with_checks(
    [DiffRamanClassifier()], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_works_under_cross_validation():
    data = cultures()
    folds = list(GroupKFold(3).split(data.spectra, groups=data.groups))
    scores = cross_val_score(DiffRamanClassifier(AXIS), data.spectra, data.labels, cv=folds)
    assert scores.tolist() == [1, 1, 1]


def test_beats_logistic_regression_on_simulated_isolates():
    data = simulate(40, classes=12, points=400)
    few = np.arange(len(data)) % 40 < 10
    rows = (data.spectra.T - data.spectra.mean(1)).T / data.spectra.std(1)[:, None]
    rival = LogisticRegression(C=10, max_iter=1000).fit(rows[few], data.labels[few])
    errors = 1 - score(fitted(data[few]), data[~few])
    assert errors < 0.9 * (1 - rival.score(rows[~few], data.labels[~few]))


@pytest.mark.skipif(not WOUND.exists(), reason="the wound bacteria are not in ../shared/data")
def test_names_wound_bacteria_from_ten_raw_spectra_each():
    with np.load(WOUND) as file:
        data = SpectraSet(file["spectra"], file["wavenumbers"], file["labels"], file["groups"])
    few = np.arange(len(data)) % 40 == 0
    assert score(fitted(data[few]), data[~few][::4]) > 0.92


def test_shuffled_labels_score_at_chance_even_with_copies():
    data = cultures(30)
    shuffled = replace(data, labels=np.random.default_rng(0).permutation(data.labels), groups=None)
    classifier = fitted(shuffled[np.arange(len(data)).repeat(2)])
    assert classifier.report_["left_out"] == len(data)
    assert classifier.report_["accuracy"] < 0.5
    assert classifier.predict_proba(NEW).max(1).mean() < 0.5


def test_probabilities_are_calibrated():
    classifier = fitted(cultures(40, height=0.05))
    test = cultures(400, height=0.05, seed=1)
    assert 0.55 < score(classifier, test) < 0.95
    targets = np.searchsorted(classifier.classes_, test.labels)
    assert calibration_error(classifier.predict_proba(test), targets) < 0.08


def test_replicates_expose_classes_that_differ_only_by_culture():
    names = [label + day for label in "abc" for day in "1234"]
    data = cultures(5, markers={name: 570 + 75 * k for k, name in enumerate(names)})
    data = replace(data, labels=data.labels.astype("U1"), groups=data.labels)
    honest, flattered = fitted(data), fitted(replace(data, groups=None))
    assert (honest.report_["held_out"], flattered.report_["held_out"]) == ("replicates", "spectra")
    assert honest.report_["accuracy"] < 0.7 < 0.95 < flattered.report_["accuracy"]


@given(
    st.lists(st.integers(0, len(NEW) - 1), min_size=1), st.floats(1e-60, 1e60), st.floats(-50, 50)
)
def test_a_result_depends_on_neither_batch_nor_gain_nor_offset(classifier, rows, gain, offset):
    changed = (NEW.spectra[rows] + 1000 * offset) * gain
    wanted = classifier.predict_proba(NEW)[rows]
    np.testing.assert_allclose(classifier.predict_proba(changed), wanted, atol=1e-4)


def test_many_spectra_get_the_results_of_each_alone_in_less_memory_than_they_take(classifier):
    many = cultures(10_000, height=0.1, seed=2)
    tracemalloc.start()
    found = classifier.predict_proba(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.spectra.nbytes
    for row in (0, 383, 384, 12_345, 29_999):
        np.testing.assert_allclose(classifier.predict_proba(many[row])[0], found[row], atol=1e-6)


def test_learns_from_more_spectra_than_points_or_one_batch():
    data, test = (cultures(count, height=0.05, seed=count) for count in (400, 200))
    assert score(fitted(data), test) > score(fitted(data[::40]), test) + 0.03


def test_columns_may_come_in_any_order(classifier):
    data, order = cultures(), np.random.default_rng(0).permutation(len(AXIS))
    mixed = DiffRamanClassifier(AXIS[order], random_state=0)
    mixed.fit(data.spectra[:, order], data.labels, data.groups)
    found = mixed.predict_proba(NEW.spectra[:, order])
    np.testing.assert_allclose(found, classifier.predict_proba(NEW), atol=1e-6)


@pytest.mark.parametrize("axis", [None, np.arange(280), np.linspace(0, 1, 280), AXIS + 3000])
def test_any_axis_or_none_works(axis):
    data = cultures()
    classifier = DiffRamanClassifier(axis).fit(data.spectra, data.labels)
    assert classifier.score(NEW.spectra, NEW.labels) == 1


@pytest.mark.parametrize("points", [64, 4000])
def test_any_length_works(points):
    axis = np.linspace(400, 1800, points)
    assert score(fitted(cultures(axis=axis)), cultures(axis=axis, seed=1)) == 1


@pytest.mark.parametrize("position", [250, 2150, 2930, 3400])
def test_a_difference_is_found_anywhere_beyond_the_laser_line(position):
    settings = {"markers": {"with": position, "without": -999}, "axis": np.arange(-100, 3700, 8)}
    assert score(fitted(cultures(**settings)), cultures(**settings, seed=1)) == 1


def test_pixel_numbers_are_not_cropped_as_shifts():
    data = cultures(axis=np.linspace(400, 1800, 1024))
    assert len(DiffRamanClassifier(np.arange(1024)).fit(data.spectra, data.labels).axis_) == 1024


def test_cosmic_rays_change_no_call(classifier):
    struck = NEW.spectra.copy()
    struck[:, np.searchsorted(AXIS, MARKERS["b"])] += 1e5
    assert (classifier.predict(struck) == NEW.labels).all()


def test_resamples_and_refuses_an_axis_that_falls_short(classifier):
    other = cultures(axis=np.arange(300, 2000, 4.1), seed=2)
    assert score(classifier, other) == 1
    assert classifier.is_unknown(other).mean() < 0.2
    with pytest.raises(DiffRamanError, match="400 to 1800"):
        classifier.predict(cultures(axis=np.arange(450, 2000, 4.0)))


def test_only_the_shifts_in_use_must_be_covered():
    classifier = fitted(cultures(axis=np.arange(-100, 3700, 5.0)))
    assert classifier.axis_[[0, -1]].tolist() == [400, 3195]
    assert score(classifier, cultures(axis=np.arange(390, 3300, 6.0), seed=1)) == 1


def test_stored_preprocessing_is_applied():
    classifier = DiffRamanClassifier(preprocessing=Preprocessing(crop=(600, 1300))).fit(cultures())
    spoilt = NEW.spectra + 1e5 * band(AXIS, 1600)
    np.testing.assert_allclose(classifier.predict_proba(spoilt), classifier.predict_proba(NEW))
    assert score(classifier, cultures(axis=np.arange(590, 1310, 5.0))) == 1


def test_blanks_and_other_species_are_unknown_and_still_get_a_class(classifier):
    noise = np.random.default_rng(0).poisson(2000 * np.exp(-AXIS / 1500), (20, len(AXIS)))
    blanks = np.r_[noise, np.zeros((1, len(AXIS))), np.full((1, len(AXIS)), 0.1)]
    assert classifier.is_unknown(blanks).all()
    assert classifier.is_unknown(cultures(markers={"d": 930})).all()
    assert classifier.is_unknown(NEW).mean() < 0.15
    assert set(classifier.predict(blanks)) <= set(MARKERS)


def test_synthetic_and_flat_rows_are_never_learnt_or_held_out(classifier):
    data, fake = cultures(), cultures(seed=5)
    spectra = np.r_[data.spectra, fake.spectra[::-1], np.ones((1, len(AXIS)))]
    labels, groups = (np.r_[x, x, x[:1]] for x in (data.labels, data.groups))
    marks = np.r_[np.zeros(30), np.ones(30), 0]
    with pytest.warns(UserWarning, match="Flat"):
        mixed = fitted(SpectraSet(spectra, AXIS, labels, groups, marks))
    np.testing.assert_allclose(mixed.predict_proba(NEW), classifier.predict_proba(NEW), atol=1e-6)


def test_unbalanced_classes_count_alike():
    data = cultures(60, height=0.07)
    classifier = fitted(data[np.r_[:60, 60:70, 120:130]])
    test = cultures(60, height=0.07, seed=1)
    assert min(score(classifier, test[test.labels == label]) for label in MARKERS) > 0.7


def test_unlabelled_spectra_help():
    data, spare, test = (cultures(n, height=0.04, seed=n) for n in (8, 100, 301))
    taught = fitted(data, unlabelled=spare.spectra)
    assert taught.report_["unlabelled"]["used"] > 200
    assert score(taught, test) > score(fitted(data), test) + 0.03


def test_unlabelled_spectra_of_one_class_do_not_draw_the_others():
    data, spare, test = (cultures(n, height=0.05, seed=n) for n in (10, 300, 301))
    plain, taught = fitted(data), fitted(data, unlabelled=spare[spare.labels == "a"])
    assert score(taught, test) > score(plain, test) - 0.02
    assert (taught.predict(test) == "a").mean() == pytest.approx(1 / 3, abs=0.06)


def test_unlabelled_spectra_of_other_species_are_passed_over(classifier):
    taught = fitted(cultures(), unlabelled=cultures(50, markers={"d": 930}))
    assert taught.report_["unlabelled"]["used"] == 0
    np.testing.assert_array_equal(taught.predict_proba(NEW), classifier.predict_proba(NEW))


def test_evidence_sums_to_the_log_odds_and_peaks_at_the_marker_bands(classifier):
    evidence, probabilities = (
        classifier.explain(NEW[0], against="c"),
        classifier.predict_proba(NEW[0])[0],
    )
    assert evidence.sum() == pytest.approx(np.log(probabilities[0] / probabilities[2]), rel=1e-3)
    near = np.minimum(*(np.abs(AXIS - MARKERS[label]) for label in "ac")) < 40
    assert evidence[near].sum() > 0.8 * evidence.sum()


def test_the_contrast_plot_puts_each_marker_on_its_class_s_side(classifier):
    marks = classifier.plot_contrast("a", "b").axes[1].texts[:2]
    below, above = sorted((mark.xy for mark in marks), key=lambda point: point[1])
    assert (above[0], below[0]) == pytest.approx((MARKERS["a"], MARKERS["b"]), abs=8)
    assert below[1] < 0 < above[1]


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({}, {"X": np.full((30, 280), np.nan)}, "NaN"),
        ({}, {"y": ["a"] * 30}, "two classes"),
        ({}, {"y": [""] + ["a"] * 29}, "Spectrum 1 has no label"),
        ({}, {"X": NEW.spectra[:2], "y": ["a", "b"]}, "two spectra or more"),
        ({}, {"groups": [1, 2]}, "2 groups"),
        ({}, {"unlabelled": np.ones((3, 9))}, "9 points"),
        ({}, {"X": np.ones((30, 20_000))}, "limit of 16,384"),
        ({"wavenumbers": AXIS[1:]}, {}, "279"),
        ({"network": "vgg"}, {}, "choose from compact"),
        ({"unknown_level": 5}, {}, "unknown_level"),
        ({"preprocessing": Preprocessing(crop=(1, 99))}, {}, "wavenumbers must be given"),
    ],
)
def test_bad_input_is_refused(settings, change, message):
    data = cultures()
    with pytest.raises(ValueError, match=message):
        DiffRamanClassifier(**settings).fit(**{"X": data.spectra, "y": data.labels} | change)
