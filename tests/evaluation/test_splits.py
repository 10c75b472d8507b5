from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.evaluation import Settings
from difframan.evaluation.duplicates import originals
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare

ABC = np.repeat(["a", "b", "c"], 12)
DAY = np.arange(36) % 3


def held_out_replicates(study, split):
    return set(study.replicates[split.test])


@given(
    table=st.lists(st.lists(st.integers(0, 5), min_size=6, max_size=6), min_size=2, max_size=5),
    folds=st.integers(2, 6),
    shots=st.none() | st.integers(2, 5),
)
def test_any_table_of_classes_and_replicates_is_split_cleanly_or_refused(lab, table, folds, shots):
    cells = [
        (k, g) for k, row in enumerate(table) for g, count in enumerate(row) for _ in range(count)
    ]
    if not cells:
        reject()
    try:
        study = prepare(lab(*map(np.array, zip(*cells, strict=True))))
        splits = make_splits(study, Settings(folds=folds, shots=shots, repeats=1))
    except DiffRamanError:
        assert sum(sum(row) - max(row) >= 2 for row in table) < 2 or folds < 6
        return
    tested = np.concatenate([split.test for split in splits])
    assert len(set(tested)) == len(tested)
    for split in splits:
        assert not set(split.train) & set(split.test)
        if study.held_out == "replicates":
            assert not set(study.replicates[split.train]) & held_out_replicates(study, split)
        classes, counts = np.unique(study.targets[split.train], return_counts=True)
        assert set(study.targets[split.test]) <= set(classes)
        assert 2 <= counts.min() <= counts.max() <= (shots or 30)


def test_each_replicate_is_held_out_in_turn(lab):
    study = prepare(lab(ABC, DAY))
    splits = make_splits(study, Settings())
    assert sorted(map(sorted, (held_out_replicates(study, s) for s in splits))) == [
        ["0"],
        ["1"],
        ["2"],
    ]


def test_replicates_nested_in_classes_give_every_split_one_of_each_class(lab):
    study = prepare(lab(ABC, np.arange(36) // 6))
    for split in make_splits(study, Settings(repeats=3)):
        assert np.bincount(study.targets[split.test]).tolist() == [6, 6, 6]
        assert len(held_out_replicates(study, split)) == 3


@pytest.mark.parametrize("groups", [None, np.zeros(36), ABC], ids=["none", "one", "one per class"])
def test_without_a_replicate_to_spare_spectra_are_held_out(lab, groups):
    study = prepare(lab(ABC, groups))
    assert study.held_out == "spectra"
    assert any("single replicate" in note for note in study.notes) == (groups is not None)
    for split in make_splits(study, Settings()):
        assert np.bincount(study.targets[split.test]).tolist() == [3, 3, 3]


def test_classes_that_cannot_be_split_are_left_out_by_name(lab):
    study = prepare(lab([*ABC, "rare", "rare", *["one day"] * 5], [*DAY, 0, 1, *[0] * 5]))
    assert (study.classes, study.held_out) == (["a", "b", "c"], "replicates")
    assert '"rare"' in study.notes[0] and '"one day"' in study.notes[1]


def test_fewer_shots_lie_within_more(lab):
    study = prepare(lab(ABC))
    few, more = (make_splits(study, Settings(shots=shots))[0] for shots in (3, 6))
    assert np.bincount(study.targets[few.train]).tolist() == [3, 3, 3]
    assert set(few.train) < set(more.train) and set(few.test) == set(more.test)


@given(st.integers(0, 99), st.floats(1e-3, 1e3), st.floats(-100, 100), st.integers(1, 30))
def test_copies_are_found_through_gain_offset_and_rounding(seed, gain, offset, times):
    spectra = np.random.default_rng(seed).normal(size=(20, 80))
    copies = np.tile(gain * spectra[[7, 3]].round(4) + offset, (times, 1))
    found = originals(np.concatenate([spectra, copies]))
    assert found.tolist() == [*range(20), *[7, 3] * times]


@pytest.mark.parametrize(
    "glare", [np.arange(200) == 5, np.linspace(0, 1, 200)], ids=["laser", "slope"]
)
def test_true_repeats_under_a_huge_common_signal_are_not_taken_for_copies(glare):
    spectra = 1e6 * glare + np.random.default_rng(0).normal(size=(30, 200))
    assert originals(spectra[[*range(30), 4]]).tolist() == [*range(30), 4]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_exact_and_rounded_copies_point_to_their_first_in_any_order(rows):
    spectra = np.random.default_rng(0).normal(size=(6, 80))
    given_rows = [
        spectra[source].round(4) if rounded else spectra[source] for source, rounded in rows
    ]
    sources = [source for source, _ in rows]
    assert originals(np.array(given_rows)).tolist() == [sources.index(own) for own in sources]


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
    assert (study.reserved.sum(), (~study.reserved).sum()) == (36, 36)
    assert any("4 spectra of the test set" in note for note in study.notes)
    for split in make_splits(study, Settings()):
        assert study.reserved[split.test].all() and not study.reserved[split.train].any()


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
    assert study.reserved.sum() == 3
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
        ([lab(ABC, axis=np.arange(20.0))], "Resample"),
    ]:
        with pytest.raises(DiffRamanError, match=message):
            prepare(*arguments)


@pytest.mark.parametrize(
    "bad",
    [{"shots": 1}, {"folds": 1}, {"repeats": 0}, {"steps": 2.5}, {"curve": [1]}, {"seed": -1}],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(DiffRamanError, match=next(iter(bad))):
        Settings(**bad)
