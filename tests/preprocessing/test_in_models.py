"""References and the noise filter, from the flags through a saved model to new spectra."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lab_files import band

from difframan import DiffRamanPipeline, Preprocessing, SpectraSet, read_spectra
from difframan.cli import main

AXIS = np.linspace(400, 1800, 300)
QUARTZ = 300 * band(AXIS, 490, 60) + 120 * band(AXIS, 800, 50)
CELLS = {
    name: 100 * band(AXIS, 1450, 40) + 80 * band(AXIS, at, 30)
    for name, at in (("a", 1004), ("b", 1160))
}
FLAGS = ["--substrate", "quartz.csv", "--emsc", "typical.csv", "--min-snr", "8"]
BLANK = 2


def measure(labels, seed):
    rng = np.random.default_rng(seed)
    gain, substrate = rng.uniform(0.5, 2, (2, len(labels), 1))
    gain[BLANK : BLANK + 1] = 0
    cells = np.array([CELLS[label] for label in labels])
    return SpectraSet(rng.normal(200 + gain * cells + substrate * QUARTZ), AXIS, labels)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SpectraSet(QUARTZ, AXIS).save("quartz.csv")
    measure(list("ab"), 0).save("typical.csv")
    measure(list("ab" * 8), 1).save("lab.csv")
    replace(measure(list("abaab"), 2), labels=None).save("new.csv")


def test_a_classifier_keeps_the_row_of_a_noisy_spectrum_and_does_not_name_it():
    assert main(["train-classifier", "lab.csv", "-o", "model", *FLAGS]) == 0
    assert main(["identify", "model", "new.csv", "-o", "names.csv"]) == 0
    table = pd.read_csv("names.csv")
    assert len(table) == 5 and table["unknown"][BLANK]
    assert table["closest"].drop(BLANK).tolist() == list("abab")


def test_a_generator_treats_new_spectra_as_it_did_its_own():
    with pytest.warns(UserWarning, match="left out 1 of 16"):
        assert main(["train", "lab.csv", "-o", "model", "--max_train_steps", "2", *FLAGS]) == 0
    steps = Preprocessing(
        substrate=read_spectra("quartz.csv"), emsc=read_spectra("typical.csv"), min_snr=8
    )
    new = read_spectra("new.csv")
    treated = DiffRamanPipeline.from_pretrained("model").preprocess(new)
    np.testing.assert_allclose(treated.spectra, steps(new).spectra)


def test_an_evaluation_refuses_a_reference_made_of_its_own_spectra(capsys):
    assert main(["evaluate", "lab.csv", "-o", "report", "--emsc", "lab.csv"]) == 2
    assert "would be tested on" in capsys.readouterr().err
