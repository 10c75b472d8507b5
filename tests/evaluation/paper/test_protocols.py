"""Splits, tasks and stopping: who sees which spectra, and for how long."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from difframan import DiffRamanError
from difframan.datasets.simulated import simulate
from difframan.evaluation.paper import Design
from difframan.evaluation.paper.grid import Grid
from difframan.evaluation.paper.methods import paper_methods
from difframan.evaluation.paper.tasks import tasks_for
from difframan.evaluation.paper.trials import Trials
from difframan.evaluation.runner import Runner
from difframan.evaluation.study import prepare
from difframan.io.public.bacteria_id import ISOLATES

DATA = simulate(20, classes=3, points=64)
STUDY = prepare(DATA)


@given(st.integers(0, 1000), st.integers(2, 11), st.booleans())
def test_training_validation_and_test_spectra_are_apart(seed, shots, at_random):
    trials = Trials(STUDY, Design(real=[3 * shots], seed=seed, random_split=at_random))
    assert len(trials.splits) == 5
    for trial, split in enumerate(trials.splits):
        train, validation = trials.split(trial, shots).train, trials.validation(trial, shots)
        rows = np.concatenate([train, validation, split.test])
        assert len(set(rows)) == len(rows)
        assert np.bincount(STUDY.targets[train]).tolist() == [shots] * 3
        assert len(set(STUDY.targets[validation])) == 3
        if at_random:
            assert np.bincount(STUDY.targets[split.test]).tolist() == [8] * 3  # 40% of 20
        else:
            assert not set(STUDY.replicates[split.test]) & set(STUDY.replicates[split.train])


def test_data_with_no_replicates_is_split_60_40():
    split = Trials(prepare(replace(DATA, groups=None)), Design()).splits[0]
    assert (len(split.train), len(split.test)) == (36, 24)


def test_sizes_are_the_papers_where_the_data_allows():
    full = Trials(prepare(simulate(40, points=64)), Design())
    assert (full.sizes, full.notes) == ([10, 20], [])
    small = Trials(STUDY, Design())
    assert small.sizes == [10] and "30 real spectra in place of" in small.notes[0]
    with pytest.raises(DiffRamanError, match="from 6 to 42"):
        Trials(STUDY, Design(real=[45]))


def test_bacteria_id_tasks():
    classes = sorted(ISOLATES)
    isolates, treatments, mrsa = tasks_for(classes)
    cases = [  # the truth, the first answer and the second
        ("E. coli 1", "E. coli 2", "MSSA 1"),  # both get meropenem
        ("MRSA 2", "MSSA 1", "MRSA 2"),  # both get vancomycin
        ("MSSA 3", "C. albicans", "MSSA 2"),  # of S. aureus, an MSSA is likeliest
        ("MSSA 1", "MSSA 1", "MRSA 2"),
    ]
    targets, first, second = np.vectorize(classes.index)(np.array(cases).T)
    scores = 0.6 * np.eye(30)[first] + 0.4 * np.eye(30)[second]
    assert isolates.accuracy(targets, scores) == 25
    assert treatments.accuracy(targets, scores) == 75
    assert mrsa.names == ["MRSA", "MSSA"]
    assert mrsa.counts(targets, scores).tolist() == [[0, 1], [0, 2]]
    assert mrsa.commonest(np.arange(30)) == 60
    assert treatments.commonest(np.arange(30)) == pytest.approx(100 * 8 / 30)


def grid_for(study, folder, protocol, **changes):
    design = Design(**{"real": [18], "trials": 1, "network": "compact", "steps": 30} | changes)
    grid = Grid(Runner(study, folder), design, Trials(study, design), paper_methods(design))
    return replace(grid, protocol=protocol, sizes=[6], trial_count=1)


def result(grid, job):
    grid.runner.run([job])
    return grid.runner[job]


def test_validation_gives_equal_steps_and_keeps_the_best_weights(tmp_path):
    grid = grid_for(STUDY, tmp_path, "validation", steps=41)
    validation = grid.trials.validation(0, 6)
    targets = STUDY.targets.copy()
    targets[validation] = (targets[validation] + 1) % 3  # so that the loss is lowest early on
    misled = replace(grid, runner=Runner(replace(STUDY, targets=targets), tmp_path))
    for method in ("real", "da"):
        job = grid.model_job(method, 6, 0)
        job = replace(job, split=replace(job.split, test=validation))
        early, late = result(misled, job), result(grid, job)
        assert early["best_step"] < late["best_step"] <= early["steps"] == late["steps"] == 41
        losses = [log_loss(targets[validation], own["probabilities"]) for own in (early, late)]
        assert losses[0] < losses[1] - 0.05


def test_the_paper_waits_ten_epochs_which_synthetic_spectra_lengthen(tmp_path):
    grid = grid_for(STUDY, tmp_path, "paper")
    for method, epoch in (("real", 1), ("da", 2)):  # 18 and 54 spectra, in batches of 32
        found = result(grid, grid.model_job(method, 6, 0))
        assert found["steps"] - found["best_step"] == 10 * epoch


def test_test_spectra_steer_training_only_under_the_papers_protocol(tmp_path):
    tested = grid_for(STUDY, tmp_path, "", seed=1).trials.splits[0].test
    spectra = STUDY.spectra.copy()
    spectra[tested[1:]] = np.roll(spectra[tested[1:]], 5, axis=0)  # all but the first change class

    def first_answers(protocol):
        for study in (STUDY, replace(STUDY, spectra=spectra)):
            grid = grid_for(study, tmp_path, protocol, seed=1)
            yield result(grid, grid.model_job("da", 6, 0))["probabilities"][0]

    assert np.allclose(*first_answers("validation"), atol=1e-6)
    assert not np.allclose(*first_answers("paper"), atol=1e-3)


def test_a_result_is_reused_only_by_the_same_settings(tmp_path):
    def is_done(protocol="validation", **changes):
        grid = grid_for(STUDY, tmp_path, protocol, **{"steps": 1, "network": None} | changes)
        return bool(grid.runner[grid.model_job("real", 6, 0)])

    grid = grid_for(STUDY, tmp_path, "validation", steps=1, network=None)  # SANet
    assert result(grid, grid.model_job("real", 6, 0))["steps"] == 1
    assert is_done(trials=3, only=["table3"]) and not is_done("paper")
    for change in ({"steps": 2}, {"seed": 1}, {"network": "compact"}, {"test_per_class": 2}):
        assert not is_done(**change)


def test_numbered_classes_keep_their_own_spectra_and_answers(tmp_path):
    # As text they sort 10, 2, 9, and as numbers 2, 9, 10.
    labels = np.repeat(["9", "10", "2"], 20)
    peaks = np.eye(64)[np.repeat([10, 30, 50], 20)]
    study = prepare(replace(DATA, spectra=DATA.spectra + 5 * peaks, labels=labels))
    grid = replace(grid_for(study, tmp_path, "validation"), methods=["da"])
    grid.runner.run(job for _, job in grid.jobs())
    synthetic = grid.synthetic("da", 6, per_class=4)
    places = [{"9": 10, "10": 30, "2": 50}[label] for label in synthetic.labels]
    assert synthetic.spectra.argmax(axis=1) == pytest.approx(places, abs=5)  # blurring moves them
    assert grid.accuracy(grid.tasks[0], "da", 6).tolist() == [100]
