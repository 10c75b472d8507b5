"""What the generator learns from other classes, from unlabelled spectra and from another model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from difframan import DiffRamanError, DiffRamanPipeline, DiffRamanSampler, SpectraSet
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.labels import balanced_rows
from difframan.training import FAST, PAPER, Run, train_pipeline
from difframan.training.finetuning import borrowed_deviations
from difframan.training.loop import seeded
from difframan.unlabelled import model_labelled, train_with_unlabelled

AXIS = np.linspace(400, 1800, 200)
GAUSSIAN = FAST.with_schedule(steps=0)


def band(centre, axis=AXIS):
    return np.exp(-0.5 * ((axis - centre) / 25) ** 2)


def heights(spectra, centre):
    return spectra @ band(centre) / (band(centre) @ band(centre))


def draw(pipe, label, **options):
    pipe.set_progress_bar_config(disable=True)
    return pipe(label, 1500, generator=torch.Generator().manual_seed(0), **options).spectra


def test_each_class_keeps_its_own_variation_unless_it_is_swapped():
    rng = np.random.default_rng(1)
    spectra = rng.normal(size=(2, 60, 1)) * np.array([[band(700)], [band(1400)]])
    spectra[1] += band(1000)
    spectra = spectra.reshape(120, -1) + rng.normal(0, 0.03, (120, 200))
    pipe = train_pipeline(SpectraSet(spectra, AXIS, np.repeat(["a", "b"], 60)), GAUSSIAN)
    own, swapped = draw(pipe, "a"), draw(pipe, "a", swap=1)
    assert heights(own, 1400).std() < 0.25
    half = heights(draw(pipe, "b"), 1400).var() / 2  # a random class is the other one half the time
    assert heights(swapped, 1400).var() == pytest.approx(half, rel=0.2)
    assert abs(heights(swapped, 1000)).max() < 0.3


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
    used = sum(pipe.vqvae.config.domain["counts"]) - 24
    assert used > 20 and f"{used} of 80 unlabelled" in capsys.readouterr().out
    assert f"model labelled spectra | {used} |" in (tmp_path / "model/README.md").read_text("utf-8")


def instrument(count, axis, label, seed):
    """Twenty bands vary, which five spectra cannot show."""
    rng = np.random.default_rng(seed)
    bands = band(np.linspace(450, 1750, 20)[:, None], axis)
    spectra = rng.normal(size=(count, 20)) @ bands + rng.normal(0, 0.05, (count, len(axis)))
    return SpectraSet(spectra, axis, np.full(count, label))


@pytest.fixture(scope="module")
def base():
    return train_pipeline(instrument(200, np.linspace(300, 1900, 300), "old", 0), GAUSSIAN)


def test_fine_tuning_lends_new_classes_the_variation_that_they_could_not_show(base, tmp_path):
    base.save_pretrained(tmp_path / "base")
    few, unseen = instrument(6, AXIS, "new", 1), instrument(200, AXIS, "new", 2).spectra

    def unexplained(**settings):
        sampler = DiffRamanSampler(AXIS, preset=GAUSSIAN, random_state=0, **settings)
        pipe = sampler.fit(few.spectra, few.labels).pipeline_
        assert pipe.labels == ["new"]
        made = draw(pipe, "new")
        assert made.std(0).mean() == pytest.approx(unseen.std(0).mean(), rel=0.25)
        span = np.linalg.svd(made - made.mean(0), full_matrices=False).Vh[:20]
        return np.var(unseen - unseen @ span.T @ span) / np.var(unseen)

    assert unexplained(base=tmp_path / "base") < unexplained() / 3


def test_nothing_is_borrowed_from_a_model_that_knows_nothing_of_use(base):
    rng = np.random.default_rng(0)
    ripples = np.cos(np.arange(200) * rng.uniform(2, 3, (3, 1)))
    noise = rng.normal(size=(30, 200))
    rows = rng.normal(size=(30, 3)) @ ripples + noise - gaussian_filter1d(noise, 2)
    with seeded(0), torch.no_grad():
        assert not len(borrowed_deviations(base.vqvae, AXIS, rows, np.arange(30) % 2))


def test_the_papers_networks_start_from_the_bases_weights(tiny_data, tmp_path):
    small = replace(PAPER, vqvae={"channels": 8}, unet={"block_out_channels": (8, 8)})
    old = train_pipeline(tiny_data, small.with_schedule(steps=1))
    other = simulate(3, classes=2, points=70)
    new = train_pipeline(other, small.with_schedule(steps=0), Run(seed=1), base=old)
    assert torch.equal(new.unet.conv_in.weight, old.unet.conv_in.weight)
    assert torch.equal(new.vqvae.quantize.embedding.weight, old.vqvae.quantize.embedding.weight)
    assert new(num_inference_steps=100).spectra.shape == (2, 70)
    with pytest.raises(DiffRamanError, match="preset 'fast'"):
        train_pipeline(other, base=old)


def test_the_command_fine_tunes_and_refuses_a_base_on_other_shifts(base, tmp_path, capsys):
    base.save_pretrained(tmp_path / "base")
    flags = ["-o", tmp_path / "new", "--from", tmp_path / "base", "--max_train_steps", 1]
    for offset, code in ((0, 0), (2000, 2)):
        few = instrument(6, AXIS, "new", 1)
        path = SpectraSet(few.spectra, AXIS + offset, few.labels).save(tmp_path / "few.npz")
        assert main(list(map(str, ["train", path, *flags]))) == code
    assert "300 to 1900" in capsys.readouterr().err
    assert DiffRamanPipeline.from_pretrained(tmp_path / "new").config.training["fine_tuned"]


@given(sizes=st.lists(st.integers(1, 300), min_size=1, max_size=9), most=st.integers(50, 5000))
def test_balancing_gives_each_class_an_equal_and_bounded_share(sizes, most):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rows = balanced_rows(labels, 40, most)
    assert len(set(np.bincount(labels[rows]))) == 1
    assert 40 <= len(rows) < most + len(sizes)
    assert len(sizes) * max(sizes) > most or set(rows) == set(range(len(labels)))
