import pytest

from difframan import DiffRamanError
from difframan.evaluation import Settings


@pytest.mark.parametrize(
    "bad",
    [{"shots": 1}, {"folds": 1}, {"repeats": 0}, {"steps": 2.5}, {"curve": [1]}, {"seed": -1}],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(DiffRamanError, match=next(iter(bad))):
        Settings(**bad)


@pytest.mark.parametrize("name", ["methods", "network", "preset", "device"])
def test_an_unknown_name_is_refused_with_the_choices(name):
    with pytest.raises(DiffRamanError, match=r"'best'.*choose from"):
        Settings(**{name: "best"})


def test_a_method_with_a_generator_brings_its_model_alone():
    chosen = Settings(methods=["network+cvae", "pls-da"]).chosen_methods()
    assert [method.key for method in chosen] == ["pls-da", "network", "network+cvae"]
