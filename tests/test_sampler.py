import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

from difframan import DiffRamanPipeline, DiffRamanSampler
from difframan.pipelines.style import FOR_TRAINING
from difframan.preprocessing.augmentation import EXTRA_DRAWS, GAIN, jittered
from difframan.training import FAST

AXIS = np.linspace(400, 1800, 64)
BANDS = np.exp(-0.5 * ((AXIS - [[700], [1500]]) / 60) ** 2)
CLASSES = np.repeat([0, 1], [9, 4])
X = BANDS[CLASSES] + np.random.default_rng(0).normal(0, 0.02, (13, 64))
Y = np.array([10, 1])[CLASSES]


def sampler(**settings):
    defaults = {"preset": FAST.with_schedule(steps=3), "n_per_class": 20, "random_state": 0}
    return DiffRamanSampler(**defaults | settings)


def test_real_rows_come_first_and_the_rest_are_the_pipelines():
    fitted, extras = sampler(wavenumbers=AXIS), {"groups": np.arange(13) % 2, "unlabelled": X}
    spectra, labels = fitted.fit_resample(X, Y, **extras)
    np.testing.assert_array_equal(spectra[:13], X)
    assert labels.tolist() == [*Y, *[1] * 20, *[10] * 20]
    knobs = {name: getattr(fitted, name) for name in FOR_TRAINING}
    made = fitted.pipeline_(
        [1, 10], 20, generator=torch.Generator().manual_seed(fitted.seed_), **knobs
    )
    np.testing.assert_array_equal(spectra[13:], made.spectra)
    np.testing.assert_array_equal(clone(fitted).fit_resample(X, Y, **extras)[0], spectra)
    assert not np.array_equal(sampler(random_state=1).fit_resample(X, Y, **extras)[0], spectra)


@pytest.mark.parametrize("order", [np.arange(64)[::-1], np.random.default_rng(0).permutation(64)])
def test_columns_come_back_in_their_own_order(order, tmp_path):
    fitted = sampler(wavenumbers=AXIS[order])
    expected = sampler(wavenumbers=AXIS).fit_resample(X, Y)[0]
    np.testing.assert_allclose(
        fitted.fit_resample(X[:, order], Y)[0], expected[:, order], atol=1e-5
    )
    fitted.pipeline_.save_pretrained(tmp_path)
    made = DiffRamanPipeline.from_pretrained(tmp_path)(10, diversity=0)
    np.testing.assert_array_equal(made.wavenumbers, AXIS[order])
    np.testing.assert_allclose(made.spectra[0], BANDS[0, order], atol=0.05)


@pytest.mark.parametrize(
    ("asked", "totals"), [("balance", [9, 9]), ({10: 2}, [4, 11]), (0, [4, 9])]
)
def test_counts_follow_n_per_class(asked, totals):
    labels = sampler(n_per_class=asked).fit_resample(X, Y)[1]
    assert np.unique(labels, return_counts=True)[1].tolist() == totals


def test_pandas_stays_pandas():
    frame, names = pd.DataFrame(X, columns=AXIS), pd.Series(["NA", "007"], name="strain")[CLASSES]
    spectra, labels = sampler().fit_resample(frame, names.astype("category"))
    assert spectra.columns.equals(frame.columns)
    assert (labels.name, labels.value_counts().to_dict()) == ("strain", {"NA": 29, "007": 24})


def test_a_table_of_labels_stays_a_table():
    labels = sampler().fit_resample(X, pd.DataFrame({"strain": Y}))[1]
    assert labels["strain"].tolist() == [*Y, *[1] * 20, *[10] * 20]


def test_a_sampler_can_be_pickled_before_and_after_fitting():
    fitted = pickle.loads(pickle.dumps(sampler())).fit(X, Y)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).sample()[0], fitted.sample()[0]
    )


def test_samplers_in_threads_reproduce_their_random_state():
    def rows(seed):
        return sampler(random_state=seed).fit_resample(X, Y)[0]

    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_array_equal(list(threads.map(rows, range(3))), list(map(rows, range(3))))


def test_it_works_in_an_imbalanced_learn_pipeline_under_cross_validation():
    model = make_pipeline(sampler(), RidgeClassifier())
    assert cross_val_score(model, X, Y, cv=2, error_score="raise").tolist() == [1, 1]


@pytest.mark.parametrize(
    ("settings", "extras", "message"),
    [
        ({"n_per_class": -1}, {}, "n_per_class"),
        ({"n_per_class": "all"}, {}, "n_per_class"),
        ({"n_per_class": {7: 1}}, {}, "Unknown label"),
        ({"wavenumbers": AXIS[1:]}, {}, "shape"),
        ({"preset": "best"}, {}, "Unknown preset"),
        ({}, {"groups": [1, 2]}, "groups"),
        ({}, {"unlabelled": X[:, 1:]}, "shape"),
    ],
)
def test_bad_input_is_named(settings, extras, message):
    with pytest.raises(ValueError, match=message):
        sampler(**settings).fit(X, Y, **extras)


@given(unit=st.sampled_from([1e-6, 1, 1e5]), seed=st.integers(0, 99))
def test_jitter_ignores_the_unit_and_keeps_counts_from_going_negative(unit, seed):
    draws = np.random.default_rng(seed).normal(size=(13, 64 + EXTRA_DRAWS))
    counts = X.clip(min=0)
    shaken = jittered(unit * counts, 1, draws)
    np.testing.assert_allclose(shaken / unit, jittered(counts, 1, draws), atol=1e-9)
    assert shaken.min() >= 0
    np.testing.assert_allclose(jittered(X, 0, draws), X, atol=1e-12)


def test_jitter_gives_a_flat_spectrum_a_log_normal_gain():
    draws = np.random.default_rng(0).normal(size=(4000, 64 + EXTRA_DRAWS))
    gains = np.log(jittered(np.ones((4000, 64)), 0.5, draws))
    assert (gains.mean(), gains.std()) == pytest.approx((0, GAIN / 2), abs=0.01)
