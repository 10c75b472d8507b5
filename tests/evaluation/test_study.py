from dataclasses import replace

import numpy as np
import pytest

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.evaluation import Settings
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare

ABC = np.repeat(["a", "b", "c"], 12)
DAY = np.arange(36) % 3


def test_only_distinct_real_labelled_spectra_take_part(lab):
    data = lab(ABC, DAY)
    extra = [2 * data.spectra[0], data.spectra[1], np.ones(96), *lab(["a", "a"], seed=1).spectra]
    messy = SpectraSet(
        np.concatenate([data.spectra, extra]),
        data.wavenumbers,
        [*ABC, "a", "b", "a", "", "a"],
        [*DAY, 1, 1, 1, 1, 1],
        synthetic=np.arange(41) == 40,
    )
    study = prepare(messy)
    np.testing.assert_array_equal(study.spectra, np.delete(data.spectra, 1, axis=0))
    assert len(study.notes) == 5


@pytest.mark.parametrize("shift", [0, 3])
def test_a_training_spectrum_in_the_test_set_is_not_tested_on(lab, shift):
    data, new = lab(ABC), lab(ABC, seed=1)
    spectra = np.concatenate([new.spectra, data.spectra[:4]]).astype(np.float32)
    study = prepare(data, SpectraSet(spectra, data.wavenumbers + shift, [*ABC, *ABC[:4]]))
    assert (study.in_test_set.sum(), (~study.in_test_set).sum()) == (36, 36)
    assert any("4 spectra of the test set" in note for note in study.notes)
    for split in make_splits(study, Settings()):
        assert study.in_test_set[split.test].all() and not study.in_test_set[split.train].any()


def test_a_test_set_on_another_axis_is_interpolated_where_both_have_data(lab):
    axis = np.linspace(640, 1750, 500)
    test = SpectraSet(np.sin(axis / np.array([[200], [300]])), axis, ["a", "b"])
    study = prepare(lab(ABC), test)
    assert study.wavenumbers[0] >= 640 and study.wavenumbers[-1] == 1700
    np.testing.assert_allclose(study.spectra[-1], np.sin(study.wavenumbers / 300), atol=1e-4)


def test_a_much_shorter_test_axis_needs_a_crop(lab):
    data, test = lab(ABC), lab(ABC, seed=1, axis=np.linspace(900, 1700, 96))
    with pytest.raises(DiffRamanError, match="crop"):
        prepare(data, test)
    study = prepare(data, test, Preprocessing(crop=(910, 1700), normalize="l2"))
    np.testing.assert_allclose(np.linalg.norm(study.spectra, axis=1), 1)


def test_a_test_set_with_other_classes_or_the_same_replicates_is_pointed_out(lab):
    study = prepare(lab(ABC, DAY), lab(["a", "b", "b", "new"], [0, 7, 7, 7], seed=1))
    assert study.in_test_set.sum() == 3
    assert [note.split('"')[1] for note in study.notes] == ["new", "c", "0"]


def test_data_that_cannot_be_evaluated_is_refused(lab):
    data = lab(ABC)
    for arguments, message in [
        ([replace(data, labels=None)], "needs labels"),
        ([replace(data, synthetic=np.ones(36, bool))], "no real"),
        ([data[:12]], "two classes"),
        ([data[::6]], "at least 3 different"),
        ([data, data], "not in the data"),
        ([data, lab(["x", "y"], seed=1)], "the data's labels"),
        ([data, replace(data, labels=None)], "the test set has none"),
    ]:
        with pytest.raises(DiffRamanError, match=message):
            prepare(*arguments)


def test_restored_spectra_take_part_only_when_asked_for(lab):
    data, other = lab(ABC), replace(lab(ABC, seed=1), restored=np.ones(36, bool))
    study = prepare(replace(data, restored=np.arange(36) % 12 == 0))
    assert len(study.spectra) == 33 and "3 spectra marked as restored" in study.notes[0]
    assert study.input_rows.tolist() == [row for row in range(36) if row % 12]
    for arguments in ([other], [data, other], [other, data]):
        with pytest.raises(DiffRamanError, match="--include-restored"):
            prepare(*arguments)
        assert prepare(*arguments, include_restored=True).restored
    assert not study.restored


@pytest.mark.parametrize("groups", [None, np.zeros(36)], ids=["no replicates", "one day"])
def test_the_spectra_of_a_sample_stay_together_where_no_replicate_can_be_held_out(lab, groups):
    data = replace(lab(ABC, groups), columns={"Sample ID": np.arange(36) // 3})
    study = prepare(data)
    for split in make_splits(study, Settings()):
        assert not set(split.train // 3) & set(split.test // 3)
    assert prepare(replace(data, columns={"Sample ID": np.arange(36)})).held_out == "spectra"
    assert set(prepare(replace(data, groups=DAY)).replicates) == {"0", "1", "2"}


def test_spectra_with_too_little_signal_go_with_their_labels(lab):
    data = lab(ABC, height=np.where(np.arange(36) < 5, 0, 60)[:, None])
    study = prepare(data, preprocessing=Preprocessing(min_snr=8))
    assert study.labels.tolist() == ABC[5:].tolist() and "5 spectra with too" in study.notes[0]


def test_a_reference_made_from_the_test_spectra_is_refused(lab):
    data, test = lab(ABC), lab(ABC, seed=1)
    assert len(prepare(data, test, Preprocessing(emsc=data)).spectra) == 72
    with pytest.raises(DiffRamanError, match="tested on"):
        prepare(data, preprocessing=Preprocessing(emsc=data))
