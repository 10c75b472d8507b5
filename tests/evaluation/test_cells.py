from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from difframan import DiffRamanError, DiffRamanSampler, SpectraSet
from difframan.evaluation import cells, methods, train_method
from difframan.evaluation.cells import Cells
from difframan.evaluation.methods import METHODS
from difframan.evaluation.splits import make_splits
from difframan.evaluation.store import code_digest
from difframan.evaluation.study import prepare
from difframan.training import FAST

ABC = np.repeat(["a", "b", "c"], 8)


def run(data, settings, folder=None, test=None, only=METHODS):
    study = prepare(data, test)
    splits = make_splits(study, settings)
    return study, splits, Cells(study, settings, folder).run([(split, only) for split in splits])


def right_answers(study, splits, results):
    truth = study.targets[np.concatenate([split.test for split in splits])]
    return {key: np.concatenate([own[key] for own in results]) == truth for key in results[0]}


@pytest.fixture
def trained(monkeypatch):
    """The name of each model that gets trained, in order."""
    names = []

    def spy(name, train):
        return lambda *arguments: names.append(name) or train(*arguments)

    for name, train in methods.MODELS.items():
        monkeypatch.setitem(methods.MODELS, name, spy(name, train))
    return names


def test_shuffled_labels_score_at_chance_despite_copies_and_synthetic_rows(lab, quick):
    data = lab(np.repeat(["a", "b", "c"], 20))
    settings = replace(quick, steps=80)
    for key, right in right_answers(*run(data, settings)).items():
        assert right.mean() > 0.8, key

    # Each spectrum comes three times. Were any two on both sides, a model could recall its label.
    lookalikes = data.spectra + np.random.default_rng(1).normal(0, 0.05, data.spectra.shape)
    shuffled = SpectraSet(
        np.concatenate([data.spectra, 2 * data.spectra, lookalikes]),
        data.wavenumbers,
        np.tile(np.random.default_rng(2).permutation(data.labels), 3),
        synthetic=np.arange(180) >= 120,
    )
    for key, right in right_answers(*run(shuffled, settings)).items():
        assert len(right) == 60
        assert stats.binomtest(right.sum(), 60, 1 / 3, "greater").pvalue > 0.005, key

    # The check can fail: with the lookalikes passing for real, labels are recalled.
    leaky = right_answers(*run(replace(shuffled, synthetic=None), settings, only=METHODS[1:2]))
    assert leaky["linear"].mean() > 0.55


def test_other_test_spectra_change_neither_an_answer_nor_a_synthetic_spectrum(lab, quick):
    data, test = lab(ABC, height=1), lab(np.tile(ABC, 2), seed=1, height=1)
    wild = np.r_[test.spectra[:24], 1e3 * test.spectra[24:] ** 3]
    other = replace(test, spectra=wild, labels=test.labels[::-1])
    (study, splits, first), (other_study, _, second) = (
        run(data, quick, test=t) for t in (test, other)
    )
    for key, answers in first[0].items():
        np.testing.assert_array_equal(answers[:24], second[0][key][:24], key)
    made = [Cells(own, quick).likeness(splits[0]).spectra for own in (study, other_study)]
    np.testing.assert_array_equal(*made)


def test_networks_get_equal_steps_seeds_and_evened_classes(lab, quick, monkeypatch):
    calls, train = [], methods.train_network

    def spy(spectra, labels, synthetic, **options):
        rows = options["batch_size"] * (1 if synthetic is None else 2)
        counts = np.unique(labels, return_counts=True)[1].tolist()
        calls.append((counts, options | {"batch_size": rows}))
        return train(spectra, labels, synthetic, **options)

    monkeypatch.setattr(methods, "train_network", spy)
    run(lab(ABC[5:]), quick, test=lab(ABC, seed=1))
    assert len(calls) >= 3 and all(call == calls[0] for call in calls)
    assert calls[0][0] == [8, 8, 8] and calls[0][1]["steps"] == quick.steps

    # One huge class is not matched row for row: three steps of 32 can take 32 of each class.
    calls.clear()
    train_method("network", lab(np.repeat(["a", "b", "c"], [500, 3, 3])), replace(quick, steps=3))
    assert calls[0][0] == [32, 32, 32]


def test_the_generator_learns_from_the_training_side_s_replicates(lab, quick, monkeypatch):
    seen, fit = [], DiffRamanSampler.fit
    monkeypatch.setattr(
        DiffRamanSampler, "fit", lambda *given: seen.append(given[3]) or fit(*given)
    )
    study, splits, _ = run(lab(ABC, np.arange(24) % 4), quick, only=METHODS[-1:])
    for groups, split in zip(seen, splits, strict=True):
        assert groups.tolist() == study.replicates[split.train].tolist()
        assert len(set(groups)) == 2 and not set(groups) & {*study.replicates[split.test]}


def test_an_interrupted_run_resumes_to_the_same_answers(lab, quick, tmp_path, trained, monkeypatch):
    data = lab(ABC, height=1)
    expected = run(data, quick)[2]
    total, network = len(trained), methods.MODELS["network"]

    def interrupted(*arguments):
        if trained.count("network") == 2:
            raise KeyboardInterrupt
        return network(*arguments)

    trained.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(methods.MODELS, "network", interrupted)
        run(data, quick, tmp_path)
    min(tmp_path.iterdir(), key=lambda cell: cell.stat().st_size).write_bytes(b"cut short")
    np.testing.assert_equal(run(data, quick, tmp_path)[2], expected)
    assert len(trained) == total + 1  # the damaged cell, and no other, was worked out twice


def test_cells_are_never_reused_for_other_data_or_settings(lab, quick, tmp_path, trained):
    data, test = lab(ABC), lab(ABC, seed=1)
    only = [method for method in METHODS if method.key == "network+difframan"]
    touched = data.spectra.copy()
    touched[3, 3] += 1e-6
    cases = [
        (data, test, quick),
        (replace(data, spectra=touched), test, quick),
        (replace(data, labels=np.roll(ABC, 1)), test, quick),
        (replace(data, groups=np.arange(24) % 2), test, quick),
        (data, lab(ABC, seed=2), quick),
        *(
            (data, test, replace(quick, **change))
            for change in (
                {"seed": 1},
                {"shots": 4},
                {"steps": 3},
                {"synthetic": 4},
                {"preset": FAST.with_schedule(steps=14)},
            )
        ),
    ]
    for count, (own, tested, settings) in enumerate(cases, 1):
        for _ in range(2):
            run(own, settings, tmp_path, tested, only)
            assert len(trained) == count


def test_cells_are_never_reused_by_other_code(lab, quick, tmp_path, trained, monkeypatch):
    source = tmp_path / "package" / "training" / "recipes.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(cells, "code_digest", lambda: code_digest.__wrapped__(source.parents[1]))
    for text, count in (("rate = 1", 2), ("rate = 1", 2), ("rate = 2", 4)):
        source.write_text(text)
        run(lab(ABC), quick, tmp_path / "cells", only=METHODS[1:2])
        assert len(trained) == count


def test_workers_give_the_answers_of_one_process(lab, quick, tmp_path, trained):
    data = lab(ABC, height=1)
    shared = run(data, replace(quick, workers=2), tmp_path)[2]
    np.testing.assert_equal(run(data, quick, tmp_path)[2], shared)
    assert not trained  # the workers did it all, and it was kept
    # Other numbers of threads may round differently.
    for own, other in zip(run(data, quick)[2], shared, strict=True):
        assert all((own[key] == other[key]).mean() > 0.9 for key in own)


def test_a_row_of_the_report_can_be_put_to_use_on_another_axis(lab, quick):
    identify = train_method("linear+difframan", lab(ABC), quick)
    assert (identify(lab(ABC, seed=1, axis=np.linspace(590, 1720, 130))) == ABC).all()
    with pytest.raises(DiffRamanError, match="choose from classifier"):
        train_method("best", lab(ABC))
