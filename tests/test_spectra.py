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
