import pytest
from identification.cultures import cultures

from difframan import DiffRamanClassifier


@pytest.fixture(scope="session")
def classifier():
    """Shared, so leave it as it is."""
    return DiffRamanClassifier(random_state=0).fit(cultures())


@pytest.fixture(scope="session")
def saved_classifier(classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    classifier.save_pretrained(folder)
    return folder
