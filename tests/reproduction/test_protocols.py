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
from difframan.evaluation.paper.lab import Cell, Lab
from difframan.evaluation.paper.protocols import as_in_the_paper, with_validation
from difframan.evaluation.paper.tasks import tasks_for
from difframan.evaluation.paper.trials import Trials
from difframan.evaluation.study import prepare
from difframan.io.bacteria_id import ISOLATES

DATA = simulate(20, classes=3, points=64)
STUDY = prepare(DATA)


@given(st.integers(0, 1000), st.integers(2, 11), st.booleans())
def test_training_validation_and_test_spectra_are_apart(seed, shots, at_random):
    trials = Trials(STUDY, Design(real=[3 * shots], seed=seed, random_split=at_random))
    assert len(trials.splits) == 5
    for trial, split in enumerate(trials.splits):
        train, validation = trials.train(trial, shots), trials.validation(trial, shots)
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


def test_validation_gives_equal_steps_and_keeps_the_best_weights():
    real, made = DATA[::5], DATA[np.arange(60) % 5 > 1]
    # Wrong labels, so that the loss is lowest early on.
    judge = replace(DATA[1::5], labels=np.roll(DATA.labels[1::5], 4))
    for synthetic in (None, made):
        network, stopping = with_validation(real, synthetic, judge, 41)
        assert stopping.best_step < stopping.steps == 41
        loss = log_loss(judge.labels, network.predict_proba(judge.spectra))
        assert loss == pytest.approx(stopping.best_loss)


def test_the_paper_waits_ten_epochs_which_synthetic_spectra_lengthen():
    real, made = DATA[::5], DATA[np.arange(60) % 5 > 1]
    test = replace(DATA[1::5], labels=np.roll(DATA.labels[1::5], 4))
    for synthetic, epoch in ((None, 1), (made, 2)):
        stopping = as_in_the_paper(real, synthetic, test, 200)[1]
        assert stopping.steps - stopping.best_step == 10 * epoch


def test_test_spectra_steer_training_only_under_the_papers_protocol(tmp_path):
    design = Design(real=[18], trials=1, network="compact", steps=30, seed=1)
    tested = Trials(STUDY, design).splits[0].test
    spectra = STUDY.spectra.copy()
    spectra[tested[1:]] = np.roll(spectra[tested[1:]], 5, axis=0)  # all but the first change class
    labs = [Lab(study, design, tmp_path) for study in (STUDY, replace(STUDY, spectra=spectra))]

    def first_answer(lab, protocol):
        cell = Cell("da", 6, 0, protocol)
        assert not lab[cell]
        lab.run(cell.source)
        lab.run(cell)
        return lab[cell]["chances"][0]

    assert np.allclose(*(first_answer(lab, "validation") for lab in labs), atol=1e-6)
    assert not np.allclose(*(first_answer(lab, "paper") for lab in labs), atol=1e-3)


def test_a_cell_is_reused_only_by_the_same_settings(tmp_path):
    design = Design(real=[6], trials=1, steps=1)  # with SANet
    cell = Cell("real", 2, 0, "validation")
    Lab(STUDY, design, tmp_path).run(cell)
    assert Lab(STUDY, replace(design, trials=3, only=["table3"]), tmp_path)[cell]["steps"] == 1
    for change in ({"steps": 2}, {"seed": 1}, {"network": "compact"}, {"test_per_class": 2}):
        assert not Lab(STUDY, replace(design, **change), tmp_path)[cell]
    assert not Lab(replace(STUDY, spectra=STUDY.spectra**2), design, tmp_path)[cell]
    assert not Lab(STUDY, design, tmp_path)[replace(cell, protocol="paper")]


def test_numbered_classes_keep_their_own_spectra_and_answers(tmp_path):
    # As text they sort 10, 2, 9, and as numbers 2, 9, 10.
    labels = np.repeat(["9", "10", "2"], 20)
    peaks = np.eye(64)[np.repeat([10, 30, 50], 20)]
    study = prepare(replace(DATA, spectra=DATA.spectra + 5 * peaks, labels=labels))
    lab = Lab(study, Design(real=[18], trials=1, network="compact", steps=30), tmp_path)
    lab.run(source := Cell("da", 6, 0))
    made = lab.synthetic(source, 4)
    places = [{"9": 10, "10": 30, "2": 50}[label] for label in made.labels]
    assert made.spectra.argmax(axis=1) == pytest.approx(places, abs=5)  # blurring moves them
    lab.run(cell := Cell("da", 6, 0, "validation"))
    assert lab.tasks[0].accuracy(lab.targets(0), lab[cell]["chances"]) == 100
