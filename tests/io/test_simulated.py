import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from difframan import read_spectra
from difframan.datasets.simulated import simulate


def test_it_is_seeded_and_shaped_like_bacteria_id():
    data = read_spectra("simulated")
    assert (len(set(data.labels)), data.spectra.shape[1], len(set(data.groups))) == (30, 1000, 4)
    np.testing.assert_array_equal(data.spectra, simulate().spectra)
    assert not np.array_equal(data.spectra, simulate(seed=1).spectra)
    near_phenylalanine = abs(data.wavenumbers - 1000) < 60
    peak = data.wavenumbers[near_phenylalanine][data.spectra.mean(0)[near_phenylalanine].argmax()]
    assert peak == pytest.approx(1004, abs=2)


def test_raw_counts_have_shot_noise():
    silent = simulate(200, classes=1, raw=True).spectra[:, :40]
    assert np.mean(np.diff(silent).var(axis=1) / 2 / silent.mean(axis=1)) == pytest.approx(
        1, abs=0.06
    )


def test_a_linear_model_scores_60_to_80_percent_from_ten_spectra():
    data = simulate()
    train = np.arange(len(data)) % 40 < 10
    centred = data.spectra - data.spectra[train].mean(0)
    scaled = centred / centred[train].std()
    model = LogisticRegression(max_iter=500).fit(scaled[train], data.labels[train])
    assert 0.6 < model.score(scaled[~train], data.labels[~train]) < 0.8
