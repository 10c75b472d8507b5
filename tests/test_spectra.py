import numpy as np
import pytest
from lab_files import AXIS, LABELS, SPECTRA

from difframan import DiffRamanError, SpectraSet


def test_the_axis_ascends_and_the_intensities_follow():
    data = SpectraSet([[3, 1, 2]], [600, 400, 500])
    assert (data.wavenumbers.tolist(), data.spectra.tolist()) == ([400, 500, 600], [[1, 2, 3]])


def test_rows_keep_all_that_describes_them():
    data = SpectraSet(SPECTRA, AXIS, LABELS, [1, 2, 3, 4], [0, 1, 0, 1], {"dose": [5, 6, 7, 8]})
    for part in (data.real, data[[0, 2]], data[::2], data[np.array([True, False] * 2)]):
        np.testing.assert_array_equal(part.spectra, SPECTRA[::2])
        assert (part.groups.tolist(), part.columns["dose"].tolist()) == (["1", "3"], [5, 7])
        assert part.synthetic is None
    assert (len(data[-1]), len(data[:0])) == (1, 0)


def test_names_that_are_all_empty_are_none():
    assert SpectraSet(SPECTRA, AXIS, groups=[""] * 4).groups is None


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("shape", (SPECTRA, AXIS[1:])),
        ("spectrum 2 holds NaN", ([[1, 2], [1, np.nan]], [1, 2])),
        ("wavenumbers hold NaN", ([[1, 2]], [1, np.inf])),
        ("5 is repeated", ([[1, 2]], [5, 5])),
        ("real numbers", ([["a", "b"]], [1, 2])),
        ("real numbers", ([[1j, 2]], [1, 2])),
        ("4 spectra, but labels", (SPECTRA, AXIS, LABELS[1:])),
        ("True or False", (SPECTRA, AXIS, None, None, ["False"] * 4)),
        ("limit", (np.broadcast_to(1.0, (2**31, 2)), [1, 2])),
    ],
)
def test_bad_arrays(cause, arguments):
    with pytest.raises(DiffRamanError, match=cause):
        SpectraSet(*arguments)


def test_the_restored_mark_follows_its_rows():
    data = SpectraSet(SPECTRA, AXIS, restored=[0, 1, 0, 1])
    assert data[1:3].restored.tolist() == [True, False]
    assert data[::2].restored is None


@pytest.mark.parametrize("workers", [0, 1])
def test_a_data_loader_gives_batches_that_are_ready_for_a_loss(workers):
    import torch
    from torch.utils.data import DataLoader, random_split

    names = ["10", "2", "", "7", "2", "10"]
    data = SpectraSet(np.arange(6.0)[:, None] + np.zeros(3), [1, 2, 3], names)
    assert data.classes == ["2", "7", "10"]
    seen = {}
    for part in random_split(data, [4, 2], torch.Generator().manual_seed(0)):
        for spectra, ids in DataLoader(part, batch_size=3, shuffle=True, num_workers=workers):
            assert (spectra.dtype, ids.dtype) == (torch.float32, torch.int64)
            assert torch.nn.functional.cross_entropy(spectra, ids, reduction="sum").isfinite()
            seen |= zip(spectra[:, 0].tolist(), ids.tolist(), strict=True)
    assert seen == {0: 2, 1: 0, 2: -100, 3: 1, 4: 0, 5: 2}
    (unlabelled,) = next(iter(DataLoader(SpectraSet(SPECTRA, AXIS), batch_size=4)))
    np.testing.assert_array_equal(unlabelled, SPECTRA.astype(np.float32))
