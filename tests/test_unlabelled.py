"""What the generator learns from unlabelled spectra."""

import numpy as np
import pytest
import torch

from difframan import DiffRamanPipeline, SpectraSet
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.preprocessing import Preprocessing
from difframan.training import FAST, Run
from difframan.unlabelled import model_labelled, train_with_unlabelled

GAUSSIAN = FAST.with_schedule(steps=0)


def draw(pipe, label, **options):
    pipe.set_progress_bar_config(disable=True)
    return pipe(label, 1500, generator=torch.Generator().manual_seed(0), **options).spectra


@pytest.fixture(scope="module")
def few_and_many():
    data = simulate(66, classes=4, points=200, raw=True)
    few = np.arange(len(data)) % 66 < 6
    return data[few], data[~few]


def without_labels(data):
    return SpectraSet(data.spectra, data.wavenumbers)


def test_unlabelled_spectra_bring_the_class_means_closer_to_the_truth(few_and_many):
    few, many = few_and_many
    truth = [many.spectra[many.labels == name].mean(0) for name in np.unique(few.labels)]

    def error(pool):
        pipe = train_with_unlabelled(few, pool, GAUSSIAN, Run())
        return np.linalg.norm([draw(pipe, k).mean(0) - mean for k, mean in enumerate(truth)])

    assert error(without_labels(many)) < 0.6 * error(None)


def test_a_map_of_one_strain_and_blanks_leaves_the_other_classes_alone(few_and_many):
    few, many = few_and_many
    blanks = np.random.default_rng(0).poisson(500, (60, 200))
    strain = many.spectra[many.labels == "simulated-01"]
    pool = SpectraSet(np.r_[strain, blanks, np.ones((2, 200))], few.wavenumbers)
    named = model_labelled(few, pool)
    assert len(named) > 30 and set(named.labels) == {"simulated-01"}
    assert (named.spectra[:, None] == strain).all(axis=2).any(axis=1).all()


def test_the_command_takes_unlabelled_spectra_on_another_axis(few_and_many, tmp_path, capsys):
    labelled = few_and_many[0].save(tmp_path / "few.npz")
    pool = without_labels(simulate(20, classes=4, points=260, raw=True)).save(tmp_path / "map.npz")
    flags = ["-o", tmp_path / "model", "--unlabelled", pool, "--max_train_steps", 1]
    assert main(list(map(str, ["train", labelled, *flags]))) == 0
    pipe = DiffRamanPipeline.from_pretrained(tmp_path / "model")
    used = sum(pipe.domain.counts) - 24
    assert used > 20 and f"{used} of 80 unlabelled" in capsys.readouterr().out
    assert f"model labelled spectra | {used} |" in (tmp_path / "model/README.md").read_text("utf-8")


def test_unlabelled_spectra_need_only_cover_the_crop(few_and_many):
    few, many = few_and_many
    axis = few.wavenumbers
    pool = SpectraSet(many.spectra[::4, 30:170], axis[30:170])
    steps = Preprocessing(crop=(axis[40], axis[160]))
    pipe = train_with_unlabelled(few, pool, GAUSSIAN, Run(), preprocessing=steps)
    np.testing.assert_array_equal(pipe.wavenumbers, axis[40:161])
    assert sum(pipe.domain.counts) > len(few) + 20
