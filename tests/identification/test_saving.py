import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from identification.cultures import AXIS, cultures

from difframan import DiffRamanClassifier, DiffRamanError, Preprocessing

NEW = cultures(seed=1)


@pytest.mark.parametrize(
    ("labels", "axis"),
    [([2, 10, 7], AXIS[::-1]), (["007", "NA", "α"], None), ([1.0, 2.0, 3.0], AXIS)],
)
def test_a_saved_classifier_answers_the_same(tmp_path, labels, axis):
    classifier = DiffRamanClassifier(axis, preprocessing=Preprocessing(smooth=5), unknown_level=0.3)
    classifier.fit(cultures().spectra, np.repeat(labels, 10)).save_pretrained(tmp_path)
    loaded = DiffRamanClassifier.from_pretrained(tmp_path)
    assert loaded.identify(NEW.spectra).equals(classifier.identify(NEW.spectra))
    assert loaded.predict(NEW.spectra).tolist() == np.repeat(labels, 10).tolist()


def test_format_1_still_opens():
    """The folder was saved by version 0.1.0 from `cultures`. Never write it again."""
    folder = Path(__file__).with_name("format_1")
    classifier = DiffRamanClassifier.from_pretrained(folder)
    expected = json.loads((folder / "expected.json").read_text())
    found = classifier.identify(expected.pop("spectra"), all_probabilities=True)
    for column, values in expected.items():
        assert found[column].tolist() == pytest.approx(values, abs=1e-4)


def test_the_hub_round_trip_is_private_and_holds_no_pickle(classifier, hub):
    classifier.push_to_hub("lab/namer")
    repo = hub.repos["lab/namer"]
    assert repo.private
    assert {Path(name).suffix for name in repo.files} == {".json", ".safetensors", ".md", ".png"}
    loaded = DiffRamanClassifier.from_pretrained("lab/namer")
    np.testing.assert_array_equal(loaded.predict_proba(NEW), classifier.predict_proba(NEW))


def test_labels_stay_text_in_the_card_and_the_plots(tmp_path):
    names = ["<b>x</b>", r"$\bad{$", "a|b"]
    classifier = DiffRamanClassifier().fit(replace(cultures(), labels=np.repeat(names, 10)))
    classifier.save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert not any(name in card for name in names) and str(tmp_path) not in card
    assert "| &#60;b&#62;x&#60;/b&#62; | 10 |" in card
    for figure in (classifier.plot_contrast(*names[:2]), classifier.plot_call(NEW[10])):
        figure.savefig(tmp_path / "plot.png", dpi=20)
        assert names[1] in figure.axes[0].get_title("left")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("model.safetensors", b"weights", b"weighs_", "damaged"),
        ("model.safetensors", b"{", b"", "damaged"),
        ("config.json", b'"a",', b"", "damaged"),
        ("difframan.json", b'"format_version": 1', b'"format_version": 2', "Upgrade"),
        ("difframan.json", b"classifier", b"pipeline", "a classifier is needed"),
    ],
)
def test_a_damaged_folder_is_refused(saved_classifier, tmp_path, file, old, new, message):
    path = shutil.copytree(saved_classifier, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(DiffRamanError, match=message):
        DiffRamanClassifier.from_pretrained(path.parent)
