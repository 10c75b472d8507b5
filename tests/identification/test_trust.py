"""Whether the report and the probabilities can be believed, and drift and adaptation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from identification.cultures import AXIS, band, cultures
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.preprocessing import Normalizer

from difframan import DiffRamanClassifier, DiffRamanError, Preprocessing, SpectraSet
from difframan.identification.marks import mark_synthetic, synthetic_rows
from difframan.identification.report import caveats
from difframan.io import DataWarning

NEW = cultures(30, seed=1)


def fitted(data, **settings):
    return DiffRamanClassifier(random_state=0, **settings).fit(data)


def score(classifier, data):
    return classifier.score(data, data.labels)


def test_rescaled_and_rounded_copies_do_not_lift_the_reported_accuracy():
    data = replace(cultures(height=0.03), groups=None)
    scaled = data.spectra / data.spectra.max(1, keepdims=True)
    tripled = np.r_[data.spectra, scaled, scaled.round(4)]
    report = fitted(SpectraSet(tripled, AXIS, np.tile(data.labels, 3))).report_
    assert report["left_out"] == 60
    assert report["accuracy"] == fitted(data).report_["accuracy"] < 0.9


def test_labels_that_mean_nothing_are_reported_at_chance():
    reports = [fitted(cultures(height=0, seed=seed)).report_ for seed in range(8)]
    assert np.mean([own["accuracy"] for own in reports]) == pytest.approx(1 / 3, abs=0.08)
    assert not any(own["better_than_chance"] for own in reports)
    assert "no better than chance (33%)" in caveats(reports[0], np.array(list("abc")))[0]


def test_a_class_of_one_replicate_is_named_and_stays_unsure():
    data = cultures(12)
    classifier = fitted(replace(data, groups=np.where(data.labels == "c", "0", data.groups)))
    report, found = classifier.report_, classifier.identify(NEW).groupby("closest")["probability"]
    assert [own["held_out"] for own in report["per_class"]] == ["replicates"] * 2 + ["spectra"]
    assert report["classes_tested"] == 2
    assert "only one: c." in caveats(report, classifier.classes_)[0]
    assert found.max()["c"] <= 2 / 3 < 0.9 < found.max()["a"]


def test_a_class_of_few_spectra_is_named_and_is_not_crowded_out():
    data, test = (replace(cultures(40, height=0.12, seed=seed), groups=None) for seed in (0, 1))
    classifier = fitted(data[:83])
    assert "to be sure of: c." in caveats(classifier.report_, classifier.classes_)[-1]
    found = classifier.identify(test[80:])
    assert (found["closest"] == "c").mean() > 0.7
    assert found["probability"][found["closest"] == "c"].max() <= 4 / 5


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("kind", [np.asarray, pd.Series, pd.DataFrame])
def test_rows_that_a_sampler_added_are_neither_learnt_nor_tested(kind):
    data, fake = cultures(), cultures(20, seed=5)

    class Sampler(BaseEstimator):
        def fit(self, X, y):
            return self

        def fit_resample(self, X, y):
            return np.r_[X, fake.spectra], mark_synthetic(kind(np.r_[y, fake.labels[::-1]]), len(X))

    steps = [("sampler", Sampler()), ("scale", Normalizer()), ("last", DiffRamanClassifier())]
    pipeline = Pipeline(steps).fit(data.spectra, data.labels, last__groups=data.groups)
    report = pipeline[-1].report_
    assert (report["counts"], report["left_out"], report["accuracy"]) == ([10] * 3, 60, 1)


def test_the_mark_follows_the_rows():
    array, series = (mark_synthetic(kind(list("abcd")), 2) for kind in (np.array, pd.Series))
    for labels in (array[[3, 0, 2]], series.iloc[[3, 0, 2]]):
        assert synthetic_rows(labels).tolist() == [True, False, True]


def test_an_untrained_class_is_seldom_named_surely_even_between_the_trained_ones(classifier):
    known = classifier.identify(NEW)["probability"]
    between = classifier.identify(NEW.spectra[:30] + 0.6 * NEW.spectra[30:60])["probability"]
    assert (between >= 0.9).mean() < 0.1 < 0.5 < (known >= 0.9).mean()


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_the_short_list_holds_the_true_class_as_often_as_it_says(coverage):
    classifier, test = fitted(cultures(30, height=0.03)), cultures(200, height=0.03, seed=1)
    lists = classifier.identify(test, coverage=coverage)["short_list"].str.split(" | ", regex=False)
    covered = np.mean([label in own for label, own in zip(test.labels, lists, strict=True)])
    assert score(classifier, test) < 0.8 and lists.map(len).mean() < 2.8
    assert covered > coverage - 0.04


@pytest.mark.parametrize("drift", [-10, 3, 7])
def test_a_drift_is_undone_and_reported(drift):
    markers = {"a": 700, "b": 708, "c": 716}
    classifier = fitted(cultures(markers=markers))
    moved = replace(cultures(markers=markers, axis=AXIS - drift, seed=1), wavenumbers=AXIS)
    with pytest.warns(DataWarning, match="higher" if drift > 0 else "lower"):
        found = classifier.identify(moved)
    assert (found["closest"] == moved.labels).mean() > 0.95
    assert found["drift"].median() == pytest.approx(drift, abs=0.5)
    assert not classifier.identify(cultures(markers=markers, seed=1))["drift"].any()


def test_the_broad_shape_and_the_intensity_count_where_they_tell_the_classes_apart():
    def made(seed, change):
        data = cultures(height=0, seed=seed)
        shapes = data.spectra / data.spectra[:, -1:]
        return replace(data, spectra=change(shapes, np.arange(30)[:, None] // 10))

    for change in (lambda x, k: x * 3**k, lambda x, k: x + k * (AXIS / 1800) ** 2):
        assert score(fitted(made(0, change)), made(1, change)) > 0.9


def other_instrument(count, seed):
    """It adds a band of its own, where class b has its marker."""
    data = cultures(count, height=0.2, seed=seed)
    gains = data.spectra[:, AXIS.searchsorted(1004)] - data.spectra[:, AXIS.searchsorted(960)]
    return replace(data, spectra=data.spectra + 0.3 * gains[:, None] * band(AXIS, 1150))


@pytest.mark.parametrize("given", ["two classes", "unlabelled"])
def test_adapting_mends_a_new_instrument_and_costs_nothing_on_the_old_one(given):
    def adapted(data):
        if given == "unlabelled":
            return classifier.adapt(data.spectra)
        return classifier.adapt(data[np.r_[:3, 20:23]])

    classifier, test = fitted(cultures(height=0.2)), other_instrument(40, 1)
    before = score(classifier, test)
    assert score(adapted(other_instrument(20, 2)), test) > before + 0.1
    assert score(classifier, test) == before
    assert score(adapted(cultures(20, height=0.2, seed=2)), cultures(height=0.2, seed=3)) == 1


def test_adapting_refuses_unknown_labels_and_blanks(classifier):
    with pytest.raises(DiffRamanError, match="Unknown label 'z'"):
        classifier.adapt(NEW.spectra[:2], ["a", "z"])
    with pytest.raises(DiffRamanError, match="nothing to adapt to"):
        classifier.adapt(np.ones((2, len(AXIS))))


@pytest.mark.parametrize("call", ["predict", "identify", "composition", "adapt", "explain"])
def test_a_hole_is_refused_and_a_slight_recalibration_is_not(classifier, call):
    kept = (AXIS < 1100) | (AXIS > 1400)
    with pytest.raises(DiffRamanError, match=r"1[01]\d\d"):
        getattr(classifier, call)(SpectraSet(NEW.spectra[:1, kept], AXIS[kept]))
    getattr(classifier, call)(SpectraSet(NEW.spectra[:1], AXIS + 0.3))


def test_noisy_spectra_are_left_out_of_training_and_unknown_later():
    good, noisy = cultures(), cultures(2, noise=2, seed=3)
    both = SpectraSet(np.r_[good.spectra, noisy.spectra], AXIS, np.r_[good.labels, noisy.labels])
    classifier = fitted(both, preprocessing=Preprocessing(min_snr=3), unknown_level=0)
    found = classifier.identify(both)
    assert classifier.report_["left_out"] == 6
    assert found["low_snr"].tolist() == found["unknown"].tolist() == [False] * 30 + [True] * 6
