import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from identification.cultures import cultures

from difframan import DiffRamanClassifier, DiffRamanError
from difframan.identification.networks import member
from difframan.identification.networks.architectures import ARCHITECTURES
from difframan.identification.networks.training import train_balanced, train_network
from difframan.training import FAST, Run

DATA, NEW = cultures(), cultures(seed=1)


@pytest.mark.parametrize(
    ("name", "count", "within"), [("sanet", 2_245_744, 0), ("resnet", 1.34e6, 5e3)]
)
def test_published_sizes(name, count, within):
    weights = ARCHITECTURES[name](1000, 30).parameters()
    assert sum(weight.numel() for weight in weights) == pytest.approx(count, abs=within)


@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize("points", [7, 64, 1025, 2090])
def test_any_length_works(name, points):
    assert ARCHITECTURES[name](points, 3)(torch.zeros(2, 1, points)).shape == (2, 3)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_learns_in_a_short_run(name):
    network = train_network(
        DATA.spectra[:, ::3], DATA.labels, architecture=name, steps=40, batch_size=15
    )
    assert (network.predict(NEW.spectra[:, ::3]) == NEW.labels).mean() > 0.9


def test_the_synthetic_stream_teaches_and_adds_no_steps():
    other = {"markers": {"a": 1750, "b": 600, "c": 930}}
    made, test = cultures(100, **other), cultures(seed=1, **other)
    scores, steps = [], []
    for synthetic in (None, (made.spectra, made.labels)):
        steps.append([])
        network = train_network(
            DATA.spectra,
            DATA.labels,
            synthetic,
            steps=60,
            stop=lambda _, done: steps[-1].append(done),
        )
        scores.append((network.predict(test.spectra) == test.labels).mean())
    assert scores[0] < 0.8 < 0.95 < scores[1]
    assert steps == [[*range(1, 61)]] * 2


def test_a_rare_class_is_learnt_as_well_as_the_others():
    data, test = cultures(200)[:405], cultures(seed=1)[20:].spectra
    plain = train_network(data.spectra, data.labels, steps=40)
    even = train_balanced(data.spectra, data.labels, None, "compact", Run(0), steps=40)
    assert (plain.predict(test) == "c").mean() < 0.5 < 0.8 < (even.predict(test) == "c").mean()


def test_the_seed_fixes_the_network():
    first, again, other = (
        train_network(DATA.spectra, DATA.labels, steps=5, seed=seed).predict_proba(NEW.spectra)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)


@pytest.mark.parametrize("gain", [1e-25, 1e25])
def test_the_unit_does_not_matter(gain):
    network = train_network(DATA.spectra, DATA.labels, steps=5)
    found = network.predict_proba(gain * NEW.spectra)
    np.testing.assert_allclose(found, network.predict_proba(NEW.spectra), atol=1e-3)


def test_synthetic_classes_must_be_real_ones():
    with pytest.raises(DiffRamanError, match="synthetic label 'd'"):
        train_network(DATA.spectra, DATA.labels, (NEW.spectra[:1], ["d"]))


def test_an_ensemble_s_generators_never_see_the_replicate_that_tests_them(monkeypatch, tmp_path):
    sizes, train_pipeline = [], member.train_pipeline

    def watched(data, *arguments):
        sizes.append(len(data))
        return train_pipeline(data, *arguments)

    monkeypatch.setattr(member, "train_pipeline", watched)
    preset = FAST.with_schedule(steps=5)
    classifier = DiffRamanClassifier(network="compact", network_steps=40, preset=preset).fit(DATA)
    assert sorted(sizes) == [18, 21, 21, 30]
    network = classifier.report_["members"][-1]
    assert network["model"] == "compact" and network["share"] > 0.02 and network["accuracy"] > 0.9
    classifier.save_pretrained(tmp_path)
    loaded = DiffRamanClassifier.from_pretrained(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), classifier.predict_proba(NEW))
    strongest = loaded.axis_[loaded.explain(NEW[0], "b").argmax()]
    assert min(abs(strongest - 700), abs(strongest - 1150)) < 15


def test_a_device_is_checked_where_a_network_runs_and_is_not_saved(tmp_path):
    classifier = DiffRamanClassifier(network="compact", network_steps=2, synthetic_per_class=0)
    with pytest.raises(DiffRamanError, match="no device 'abacus'"):
        classifier.set_params(device="abacus").fit(DATA)
    classifier.set_params(device="cpu").fit(DATA).save_pretrained(tmp_path)
    assert DiffRamanClassifier.from_pretrained(tmp_path).device is None
    with pytest.raises(DiffRamanError, match="no device 'abacus'"):
        DiffRamanClassifier.from_pretrained(tmp_path, device="abacus").predict(NEW)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
def test_a_gpu_is_used_and_agrees_with_the_cpu(tmp_path):
    preset = FAST.with_schedule(steps=5)
    classifier = DiffRamanClassifier(network="compact", network_steps=40, preset=preset).fit(DATA)
    classifier.save_pretrained(tmp_path)
    on_cpu, on_gpu = (DiffRamanClassifier.from_pretrained(tmp_path, name) for name in ("cpu", None))
    np.testing.assert_allclose(on_gpu.predict_proba(NEW), on_cpu.predict_proba(NEW), atol=1e-2)
    np.testing.assert_allclose(on_gpu.explain(NEW[0]), on_cpu.explain(NEW[0]), atol=1e-2)
    devices = [own.ensemble_.network.model.centre.device.type for own in (on_cpu, on_gpu)]
    assert devices == ["cpu", torch.accelerator.current_accelerator().type]


def test_the_script_trains_on_both_streams(tiny_data, saved_pipeline, tmp_path):
    script = Path(__file__).parents[2] / "examples" / "train_classifier.py"
    flags = ["--dataset", tiny_data.save(tmp_path / "data.npz"), "--pipeline", saved_pipeline]
    flags += ["--output_dir", tmp_path / "out", "--max_train_steps", "80"]
    subprocess.run([sys.executable, script, *flags, "--synthetic_per_class", "20"], check=True)
    classifier = DiffRamanClassifier.from_pretrained(tmp_path / "out")
    assert classifier.report_["synthetic"] == 60
    alone = classifier.ensemble_.network.model.predict_proba(classifier.preprocessor_(tiny_data))
    np.testing.assert_allclose(classifier.predict_proba(tiny_data), alone, atol=1e-4)
    assert classifier.score(tiny_data, tiny_data.labels) > 0.9
