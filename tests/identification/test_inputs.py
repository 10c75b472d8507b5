"""What the classifier makes of DataFrames, paths and the labels that come with spectra."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from identification.cultures import AXIS, cultures

from difframan import DiffRamanClassifier, DiffRamanError, SpectraSet
from difframan.io import DataWarning

LAB, NEW = cultures(), cultures(4, seed=1)


def table(data, form=float):
    return pd.DataFrame(data.spectra, columns=list(map(form, data.wavenumbers)))


@pytest.mark.parametrize("form", [float, str, "X{:.3f}".format])
def test_a_dataframe_is_matched_by_its_shifts(classifier, form):
    reversed_table = table(NEW, form).iloc[:, ::-1]
    np.testing.assert_allclose(
        classifier.predict_proba(reversed_table), classifier.predict_proba(NEW), atol=1e-3
    )
    with pytest.raises(DiffRamanError, match="does not extrapolate"):
        classifier.predict(table(replace(NEW, wavenumbers=AXIS + 200), form))


def test_a_dataframe_brings_its_other_columns():
    classifier = DiffRamanClassifier().fit(table(LAB).assign(label=LAB.labels, rep=LAB.groups))
    assert classifier.report_["held_out"] == "replicates"
    frame = table(NEW).assign(patient=np.repeat(["x", "y", "z"], 4))
    assert classifier.identify(frame)["patient"].tolist() == frame["patient"].tolist()
    assert classifier.identify(frame, samples="patient")["closest"].tolist() == list("abc")


def test_training_on_a_descending_dataframe_remembers_its_shifts():
    classifier = DiffRamanClassifier().fit(table(LAB).iloc[:, ::-1], LAB.labels)
    for new in (NEW, table(NEW), table(NEW).iloc[:, ::-1]):
        assert classifier.predict(new).tolist() == NEW.labels.tolist()


def test_columns_that_pandas_numbered_are_taken_in_order(classifier):
    frame = pd.DataFrame(NEW.spectra, columns=pd.RangeIndex(500, 500 + len(AXIS)))
    assert classifier.predict(frame).tolist() == NEW.labels.tolist()


def test_a_path_is_refused_with_advice(classifier):
    with pytest.raises(DiffRamanError, match="read_spectra"):
        classifier.identify("new/")


def test_adapting_passes_over_labels_that_name_no_class(classifier):
    with pytest.warns(DataWarning, match="count as unlabelled"):
        adapted = classifier.adapt(replace(NEW, labels=["friday"] * 12))
    assert adapted.report_["adapted"] == {"spectra": 12, "labelled": False}
    adapted = classifier.adapt(replace(NEW, labels=["", *NEW.labels[1:]]))
    assert adapted.report_["adapted"] == {"spectra": 11, "labelled": True}


def test_a_drift_is_not_called_corrected_if_the_spectra_stay_unknown(classifier):
    other = cultures(4, markers={"d": 950}, height=1, seed=2)
    with pytest.warns(DataWarning, match="Most spectra are unknown"):
        assert classifier.identify(SpectraSet(other.spectra, AXIS + 6))["unknown"].all()
