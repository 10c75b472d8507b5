import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import AXIS, SPECTRA

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.preprocessing import resample

quick = settings(max_examples=60)


@quick
@given(st.lists(st.floats(AXIS[0], AXIS[-1]), min_size=1, max_size=20))
def test_resampling_agrees_with_numpy(target):
    expected = [np.interp(target, AXIS, row) for row in SPECTRA]
    np.testing.assert_allclose(resample(SPECTRA[:, ::-1], AXIS[::-1], target), expected)


def without(axis, low, high):
    return axis[(axis < low) | (axis > high)]


@quick
@given(step=st.floats(0.5, 4), low=st.floats(420, 1400), width=st.floats(30, 350))
def test_a_hole_is_refused_unless_the_target_has_it_too(step, low, width):
    whole = np.arange(400, 1800, step)
    holed = without(whole, low, low + width)
    data = SpectraSet(holed, holed)  # a straight line
    for move in (
        lambda: resample(data.spectra, holed, whole),
        lambda: Preprocessing(resample=step)(data),
        lambda: Preprocessing().onto(whole)(data),
    ):
        with pytest.raises(DiffRamanError, match="gap from"):
            move()
    np.testing.assert_allclose(resample(holed, holed, holed[1:] - 0.3), holed[1:] - 0.3)
    beside = whole[whole < low - step] + 0.1
    np.testing.assert_allclose(resample(holed, holed, beside), beside)


def test_stray_points_in_a_hole_do_not_hide_it():
    whole = np.arange(400.0, 1800)
    holed = np.sort(np.r_[without(whole, 1100, 1400), 1200, 1300])
    with pytest.raises(DiffRamanError, match="gap from 1099 to 1200"):
        resample(holed, holed, whole)


@pytest.mark.parametrize(
    "axis",
    [np.delete(AXIS, range(50, 55)), np.r_[400:1000:1, 1000:1801:16], np.geomspace(400, 1800, 40)],
    ids=["dead pixels", "two gratings", "coarse and uneven"],
)
def test_uneven_spacing_is_no_hole(axis):
    target = np.arange(410.0, 1790)
    np.testing.assert_allclose(resample(axis, axis, target), target)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_axis_may_fall_short_by_a_few_points_and_no_more(sign):
    step = AXIS[1] - AXIS[0]
    for target in (AXIS + sign * 0.3, AXIS + sign * 5 * step):
        expected = [np.interp(target, AXIS, row) for row in SPECTRA]
        np.testing.assert_allclose(resample(SPECTRA, AXIS, target), expected)
    with pytest.raises(DiffRamanError, match="does not extrapolate"):
        resample(SPECTRA, AXIS, AXIS + sign * 6 * step)
