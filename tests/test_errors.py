import numpy as np
import pytest

from difframan.errors import DiffRamanError, check_integer


@pytest.mark.parametrize("value", [3, np.int64(3), np.uint8(3)])
def test_any_kind_of_integer_becomes_an_int(value):
    assert repr(check_integer(value, "steps", 3, 3)) == "3"


@pytest.mark.parametrize("value", [0, 10, 2.0, True, np.True_, "3", None])
def test_anything_else_is_refused_by_name(value):
    with pytest.raises(DiffRamanError, match="steps must be a whole number, from 1 to 9"):
        check_integer(value, "steps", maximum=9)
