import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from identification.cultures import AXIS, band, cultures
from safetensors.numpy import load_file, save
from saving.edits import rewrite

from difframan import DiffRamanClassifier, DiffRamanError, Preprocessing
from difframan.identification.views import features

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


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_each_released_format_still_opens_and_saves(name, tmp_path):
    """Each was saved from `cultures` by the first version with its format. Never rewrite one."""
    folder = Path(__file__).with_name(name)
    expected = json.loads((folder / "expected.json").read_text())
    spectra, classifier = expected.pop("spectra"), DiffRamanClassifier.from_pretrained(folder)
    classifier.save_pretrained(tmp_path)
    for own in (classifier, DiffRamanClassifier.from_pretrained(tmp_path)):
        found = own.identify(spectra, all_probabilities=True)
        for column, values in expected.items():
            assert found[column].tolist() == pytest.approx(values, abs=1e-4)
        assert own.composition(spectra)["fraction"].sum() == pytest.approx(1)


def test_no_training_spectrum_can_be_read_from_the_saved_directions(tmp_path):
    data = cultures()
    data.spectra[0] += 300 * band(AXIS, 930)  # it would have a principal component to itself
    DiffRamanClassifier().fit(data).save_pretrained(tmp_path)
    loaded = DiffRamanClassifier.from_pretrained(tmp_path)
    ensemble, targets = loaded.ensemble_, np.arange(30) // 10
    seen = features(ensemble.views, ensemble.shifts, loaded.preprocessor_(data))
    for view, model, rows in zip(ensemble.views, ensemble.discriminants, seen, strict=True):
        residuals = model.scaled(rows) - model.means[targets]
        inside = np.linalg.norm(residuals @ model.components.T, axis=1)
        shares = inside / np.linalg.norm(residuals, axis=1)
        if view.coarse:
            assert shares[0] < 0.5 and shares.max() < 0.99


def test_saving_format_1_again_forgets_its_row_for_each_spectrum(tmp_path):
    """Its rows were a triangular mixture of the residuals, which a Cholesky factor undid."""
    old = Path(__file__).with_name("format_1")
    DiffRamanClassifier.from_pretrained(old).save_pretrained(tmp_path)
    rows = load_file(old / "model.safetensors")["views/0/shared"].astype(float)
    residuals = np.linalg.solve(np.linalg.cholesky(np.eye(len(rows)) - rows @ rows.T), rows)
    assert np.abs(residuals[:3].sum(0)).max() < 1e-3  # those of the first class
    saved = load_file(tmp_path / "model.safetensors")
    components = saved["views/0/components"]
    assert not any(name.endswith(("shared", "own")) for name in saved)
    np.testing.assert_allclose(components @ components.T, np.eye(6), atol=1e-5)
    assert np.abs(np.corrcoef(residuals, components)[:9, 9:]).max() < 0.99


@pytest.mark.parametrize(
    "edit",
    [
        lambda config, tensors: config.update(views=[]),
        lambda config, tensors: config.update(classes=["a", "a", "b"]),
        lambda config, tensors: config.update(classes=[float("nan"), 1, 2]),
        lambda config, tensors: config.update(reference_view=99),
        lambda config, tensors: tensors.update(axis=tensors["axis"][1:]),
        lambda config, tensors: tensors.update(weights=tensors["weights"][:1]),
        lambda config, tensors: tensors.update(ceilings=tensors["ceilings"][:1]),
    ],
)
def test_an_edited_folder_is_refused(saved_classifier, tmp_path, edit):
    folder = shutil.copytree(saved_classifier, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    tensors = load_file(folder / "model.safetensors")
    edit(config, tensors)
    (folder / "config.json").write_text(json.dumps(config))
    rewrite(folder, folder / "model.safetensors", save(tensors))
    with pytest.raises(DiffRamanError, match="damaged"):
        DiffRamanClassifier.from_pretrained(folder)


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
        ("difframan.json", b'"format_version": 2', b'"format_version": 99', "Upgrade"),
        ("difframan.json", b"classifier", b"pipeline", "a classifier is needed"),
    ],
)
def test_a_damaged_folder_is_refused(saved_classifier, tmp_path, file, old, new, message):
    path = shutil.copytree(saved_classifier, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(DiffRamanError, match=message):
        DiffRamanClassifier.from_pretrained(path.parent)
