"""Jobs of every default method: what they may see, and when their results are reused."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy import stats

from difframan import DiffRamanError, SpectraSet
from difframan.evaluation import train_method
from difframan.evaluation.jobs import ModelJob
from difframan.evaluation.runner import Runner, code_digest
from difframan.evaluation.splits import make_splits
from difframan.evaluation.study import prepare
from difframan.training import FAST

ABC = np.repeat(["a", "b", "c"], 8)


def plan(data, settings, folder, test=None):
    """A runner, and each method's jobs."""
    study = prepare(data, test)
    splits = make_splits(study, settings)
    return Runner(study, folder), {
        method.key: [ModelJob.of(method, split, settings) for split in splits]
        for method in settings.chosen_methods()
    }


def run(runner, jobs, workers=1):
    """Each method's probabilities."""
    runner.run(chain(*jobs.values()), workers)
    return {
        key: np.concatenate([runner[job]["probabilities"] for job in own])
        for key, own in jobs.items()
    }


def right_answers(runner, jobs):
    truth = runner.study.targets[np.concatenate([job.split.test for job in jobs["linear"]])]
    return {key: own.argmax(axis=1) == truth for key, own in run(runner, jobs).items()}


def test_shuffled_labels_score_at_chance_despite_copies_and_synthetic_rows(lab, quick, tmp_path):
    data, settings = lab(np.repeat(["a", "b", "c"], 20)), replace(quick, steps=80)
    for key, right in right_answers(*plan(data, settings, tmp_path)).items():
        assert right.mean() > 0.8, key

    # Each spectrum comes three times. Were any two on both sides, a model could recall its label.
    lookalikes = data.spectra + np.random.default_rng(1).normal(0, 0.3, data.spectra.shape)
    shuffled = SpectraSet(
        np.concatenate([data.spectra, (data.spectra / 7).round(4), lookalikes]),
        data.wavenumbers,
        np.tile(np.random.default_rng(2).permutation(data.labels), 3),
        synthetic=np.arange(180) >= 120,
    )
    for key, right in right_answers(*plan(shuffled, settings, tmp_path)).items():
        assert len(right) == 60
        assert stats.binomtest(right.sum(), 60, 1 / 3, "greater").pvalue > 0.005, key

    # The check can fail: with the lookalikes passing for real, labels are recalled.
    leaky = replace(shuffled, synthetic=None), replace(settings, methods="linear")
    assert right_answers(*plan(*leaky, tmp_path))["linear"].mean() > 0.55


def test_other_test_spectra_change_no_answer(lab, quick, tmp_path):
    data, test = lab(ABC, height=1), lab(np.tile(ABC, 2), seed=1, height=1)
    wild = np.r_[test.spectra[:24], 1e3 * test.spectra[24:] ** 3]
    other = replace(test, spectra=wild, labels=test.labels[::-1])
    first, second = (run(*plan(data, quick, tmp_path, own)) for own in (test, other))
    for key in first:
        np.testing.assert_allclose(first[key][:24], second[key][:24], atol=1e-5, err_msg=key)


def test_a_network_on_real_spectra_alone_does_not_favour_the_commonest_class(lab, quick):
    """Otherwise generators would get the credit for merely evening the classes out."""
    data = lab(np.repeat(["a", "b"], [300, 3]), height=8)
    identify = train_method("network", data, replace(quick, steps=12))
    assert (identify(lab(np.repeat(["a", "b"], 20), seed=1, height=8))[20:] == "b").mean() > 0.7


def test_only_missing_and_damaged_results_are_worked_out_again(lab, quick, tmp_path):
    runner, jobs = plan(lab(ABC, height=1), replace(quick, methods="network+difframan"), tmp_path)
    expected = run(runner, jobs)
    missing, damaged, *whole = sorted(tmp_path.iterdir())
    missing.unlink()
    damaged.write_bytes(b"cut short")
    written = [file.stat().st_mtime_ns for file in whole]
    assert runner.plan(chain(*jobs.values())).startswith("4 jobs, 2 of them done")
    np.testing.assert_equal(run(runner, jobs), expected)
    assert [file.stat().st_mtime_ns for file in whole] == written


def test_a_result_is_never_reused_for_other_data_settings_or_code(
    lab, quick, tmp_path, monkeypatch
):
    data, test, settings = lab(ABC), lab(ABC, seed=1), replace(quick, methods="network+difframan")
    run(*plan(data, settings, tmp_path, test))

    def is_done(data=data, test=test, **changes):
        runner, jobs = plan(data, replace(settings, **changes), tmp_path, test)
        return bool(runner[jobs["network+difframan"][0]])

    assert is_done() and is_done(workers=3, methods=())
    touched = data.spectra + 1e-6 * np.eye(*data.spectra.shape)
    for change in ({"spectra": touched}, {"labels": np.roll(ABC, 1)}, {"groups": ABC}):
        assert not is_done(replace(data, **change))
    assert not is_done(test=lab(ABC, seed=2))
    assert not is_done(preset=FAST.with_schedule(steps=14))
    for change in ({"seed": 1}, {"shots": 4}, {"steps": 3}, {"synthetic": 4}):
        assert not is_done(**change)
    monkeypatch.setattr("difframan.evaluation.runner.code_digest", lambda: "other code")
    assert not is_done()


def test_the_codes_digest_follows_every_file(tmp_path):
    (source := tmp_path / "training" / "recipes.py").parent.mkdir()
    digests = []
    for text in ("rate = 1", "rate = 1", "rate = 2"):
        source.write_text(text)
        digests.append(code_digest.__wrapped__(tmp_path))
    assert digests[0] == digests[1] != digests[2]


def test_workers_give_the_answers_of_one_process(lab, quick, tmp_path):
    arguments = lab(ABC, height=1), replace(quick, methods=["linear", "pls-da"])
    shared, alone = (run(*plan(*arguments, tmp_path / str(n)), workers=n) for n in (2, 1))
    for key in alone:
        np.testing.assert_allclose(shared[key], alone[key], atol=1e-3)


@pytest.mark.parametrize("key", ["linear+difframan", "pls-da"])
def test_a_method_can_be_put_to_use_on_another_axis(lab, quick, key):
    identify = train_method(key, lab(ABC), quick)
    assert (identify(lab(ABC, seed=1, axis=np.linspace(590, 1720, 130))) == ABC).all()
    with pytest.raises(DiffRamanError, match="choose from classifier"):
        train_method("best", lab(ABC))
