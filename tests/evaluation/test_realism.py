from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from difframan.evaluation.realism import COPY_DISTANCE, detection_auc, nearest_training_spectra

LABELS = np.repeat(["10", "2", "3"], [40, 20, 30])


def test_the_forest_finds_a_flaw_but_nothing_in_fresh_real_spectra(lab):
    def auc(change):
        fresh = [lab(np.repeat(["10", "2", "3"], 30), seed=seed) for seed in (2, 3)]
        made = [replace(own, spectra=change(own.spectra)) for own in fresh]
        return detection_auc([(lab(LABELS, seed=seed), made[seed]) for seed in (0, 1)])

    unchanged = auc(lambda spectra: spectra)
    assert unchanged.low < 50 < unchanged.high
    assert auc(lambda spectra: gaussian_filter1d(spectra, 0.6)).low > 90


def test_the_accidents_of_few_training_spectra_do_not_count_against_a_generator(lab):
    def half(seed, few_seed):
        few = lab(["10", "2", "3"] * 2, seed=few_seed)
        return lab(LABELS, seed=seed), few[np.arange(90) % 6]

    assert detection_auc([half(0, 2), half(1, 3)]).mean < 75
    assert detection_auc([half(0, 2), half(1, 2)]).mean > 99  # the leak, with one generator


def test_distances_tell_copies_from_fresh_spectra(lab):
    train, order = lab(LABELS), np.random.default_rng(0).permutation(len(LABELS))
    copies = nearest_training_spectra(train, replace(train, spectra=3 * train.spectra + 1)[order])
    assert copies.distances.max() < COPY_DISTANCE and copies.rows.tolist() == order.tolist()
    fresh = nearest_training_spectra(train, lab(LABELS, seed=1)).distances
    assert fresh.min() > COPY_DISTANCE and np.median(fresh) == pytest.approx(1, abs=0.1)
