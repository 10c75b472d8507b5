import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from difframan import DiffRamanError
from difframan.evaluation import Settings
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


def test_patients_are_shared_evenly_among_the_folds_and_anew_in_each_repeat(lab):
    sizes = np.arange(24) % 5 + 1
    study = prepare(lab(np.repeat(np.arange(24) // 8, sizes), np.repeat(np.arange(24), sizes)))
    splits = make_splits(study, Settings(repeats=2))
    for split in splits:
        patients = np.unique([study.targets[split.test], study.units[split.test]], axis=1)
        assert np.bincount(patients[0]).tolist() == [2, 2, 2]
    assert len({frozenset(split.test) for split in splits}) == 8
