import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from difframan import DiffRamanError
from difframan.labels import balanced_rows, class_ids
from difframan.spectra import class_names


def test_numbered_classes_are_found_by_their_number():
    names = class_names(np.array(["10", "2", "1"]))
    assert class_ids([1, 2.0, "10"], names).tolist() == [0, 1, 2]
    with pytest.raises(DiffRamanError, match="Unknown label '0'"):
        class_ids(0, names)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (torch.arange(4), [0, 1, 2, 3]),
        (list(torch.arange(4)), [0, 1, 2, 3]),
        ([0, 0.1, 0.5, 1], [0, 1, 2, 3]),
        (np.array([1.0, 0.0]), [3, 0]),
        (["1", "0"], [3, 0]),
    ],
)
def test_doses_are_all_names_or_all_ids(labels, expected):
    assert class_ids(labels, ["0", "0.1", "0.5", "1"]).tolist() == expected


def test_names_and_ids_in_one_call_are_refused_where_a_number_could_be_either():
    with pytest.raises(DiffRamanError, match="not both"):
        class_ids([0.5, 1, 2], ["0", "0.1", "0.5", "1"])


@given(sizes=st.lists(st.integers(1, 300), min_size=1, max_size=9), most=st.integers(50, 5000))
def test_balancing_gives_each_class_an_equal_and_bounded_share(sizes, most):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rows = balanced_rows(labels, 40, most)
    assert len(set(np.bincount(labels[rows]))) == 1
    assert 40 <= len(rows) < most + len(sizes)
    assert len(sizes) * max(sizes) > most or set(rows) == set(range(len(labels)))


def test_doses_in_single_precision_name_their_classes():
    doses = np.array([0.5, 0, 0.1], np.float32)
    for labels in (doses, list(doses), torch.from_numpy(doses)):
        assert class_ids(labels, ["0", "0.1", "0.5", "1"]).tolist() == [2, 0, 1]
