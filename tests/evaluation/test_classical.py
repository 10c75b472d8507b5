import numpy as np
import pytest

from difframan.evaluation.classical import ComponentLDA, pca, pls


def hidden_difference(seed):
    """Five directions of strong noise, and the classes apart along a weaker sixth."""
    labels = np.arange(120) % 2
    features = np.random.default_rng(seed).normal(size=(120, 40)) * np.repeat([20, 1], [5, 35])
    features[:, 5] += 8 * labels
    return features, labels


@pytest.mark.parametrize("projection", [pca, pls])
def test_enough_components_are_taken_to_reach_the_difference(projection):
    model = ComponentLDA(projection).fit(*hidden_difference(0))
    assert model.score(*hidden_difference(1)) > 0.97
    assert projection is pls or model.n_components_ >= 6


@pytest.mark.parametrize("projection", [pca, pls])
def test_fewer_components_are_the_first_of_more(projection):
    features, labels = np.random.default_rng(0).normal(size=(20, 25)), np.arange(20) % 3
    features *= 0.7 ** np.arange(25)
    few, more = (projection(features, labels, count).transform(features) for count in (3, 8))
    np.testing.assert_allclose(few, more[:, :3], atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("projection", [pca, pls])
@pytest.mark.parametrize("sizes", [(2, 2), (2, 3, 30), (3, 3), (2,) * 12])
def test_two_spectra_of_a_class_are_enough(projection, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(2, len(labels), 50))
    train, test = 30 * np.eye(50)[labels] + noise
    for groups in (None, np.arange(len(labels)) % 2):
        assert ComponentLDA(projection).fit(train, labels, groups).score(test, labels) > 0.9
