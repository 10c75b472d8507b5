"""Arrays, objects in memory, several sources at once, and names that are not files."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.io
from lab_files import (
    AXIS,
    LABELS,
    SPECTRA,
    assert_spectra,
    long,
    pairs,
    read,
    refusal,
    tall,
    wide,
    write,
)

from difframan.io import ReadOptions
from difframan.io.downloads import hub_id
from difframan.io.reading import load_with_gaps

NAMED = {
    "usual": {"spectra": SPECTRA, "wavenumbers": AXIS, "labels": LABELS},
    "machine learning": {"X": SPECTRA, "w": AXIS, "y": LABELS},
    "transposed, descending": {"I": SPECTRA.T[::-1], "RamanShift": AXIS[::-1], "class": LABELS},
    "a map": {"cube": SPECTRA.reshape(2, 2, -1), "x": AXIS, "labels": LABELS},
    "in nm": {
        "data": SPECTRA,
        "wavelength": 1e7 / (1e7 / 785 - AXIS),
        "laser": 785,
        "label": LABELS,
    },
}


@pytest.mark.parametrize("variables", NAMED.values(), ids=NAMED)
def test_named_arrays(tmp_path, variables):
    np.savez(tmp_path / "a.npz", **variables)
    scipy.io.savemat(tmp_path / "a.mat", variables)
    scipy.io.savemat(tmp_path / "struct.mat", {"experiment": variables})
    for source in (variables, *tmp_path.iterdir()):
        data = read(source)
        assert_spectra(data)
        assert data.labels.tolist() == LABELS


def test_bare_arrays(tmp_path):
    data = read(
        SPECTRA[:, ::-1],
        wavenumbers=AXIS[::-1],
        labels=[0.0, 0.0, 1.0, 1.0],
        groups=["a", "b", "a", "b"],
    )
    assert_spectra(data)
    assert (data.labels.tolist(), data.groups.tolist()) == (["0", "0", "1", "1"], ["a", "b"] * 2)
    assert_spectra(read(np.array(pairs())), SPECTRA[0])
    np.save(tmp_path / "a.npy", np.vstack([AXIS, SPECTRA]))
    assert_spectra(read(tmp_path / "a.npy"))
    assert "wavenumbers=" in refusal(SPECTRA)
    assert "199 points" in refusal(SPECTRA, wavenumbers=AXIS[1:])
    assert "4 spectra, but 3 labels" in refusal(SPECTRA, wavenumbers=AXIS, labels=LABELS[:3])
    assert "unknown option 'lazer'" in refusal(SPECTRA, lazer=532)


def test_pickles_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (open, (str(tmp_path / "ran"), "w"))

    np.savez(tmp_path / "a.npz", spectra=SPECTRA, wavenumbers=AXIS, labels=np.array([Trap()] * 4))
    assert "labels holds pickled objects" in refusal(tmp_path / "a.npz")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("layout", [wide, tall, long])
def test_frames_and_their_files(tmp_path, layout):
    header, *rows = layout()
    frame = pd.DataFrame(rows, columns=header)
    frame.rename(columns=str).to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", engine="xlsxwriter")
    for source in (frame, frame.set_index(header[0]), *tmp_path.iterdir()):
        assert_spectra(read(source))


def test_a_dataset_with_class_numbers(tmp_path):
    from datasets import ClassLabel, Dataset

    rows = {"intensity": SPECTRA, "raman_shift": [AXIS] * 4, "label": [0, 0, 1, 1]}
    dataset = Dataset.from_dict(rows).cast_column("label", ClassLabel(names=["007", "NA"]))
    dataset.save_to_disk(tmp_path / "saved")
    for source in (dataset, tmp_path / "saved"):
        assert read(source).labels.tolist() == ["007", "007", "NA", "NA"]
    assert_spectra(read(dataset.select([3, 0])), SPECTRA[[3, 0]])


def test_hub_data_sets(hub, tmp_path, monkeypatch):
    from huggingface_hub import HfApi

    monkeypatch.chdir(tmp_path)
    labels = ["007", "007", "NA", "NA"]
    data = read(SPECTRA, wavenumbers=AXIS, labels=labels)
    data[:1].save(tmp_path / "splits/data/test-00000-of-00001.parquet")
    data.to_dataset().to_parquet(tmp_path / "splits/data/train-00000-of-00001.parquet")
    for index, label in enumerate(labels):
        write(tmp_path / "raw" / label / f"{index}.txt", pairs(AXIS, SPECTRA[index]))
    for name in ("splits", "raw"):
        HfApi().create_repo(f"user/{name}", repo_type="dataset")
        HfApi().upload_folder(repo_id=f"user/{name}", folder_path=name, repo_type="dataset")
        found = read(f"user/{name}")
        assert_spectra(found)
        assert found.labels.tolist() == labels
    assert len(read("hf://datasets/user/splits", split="test")) == 1
    assert "there is no such repo" in refusal("user/none")


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wdf", None)
    assert "-m pip install renishaw-wdf" in refusal(write(tmp_path / "a.wdf", "x"))


@pytest.mark.parametrize(
    "name", ["lab/ecoil", "lba/ecoli", "other/a.csv", "./x/y", "a/b/c", "simulate", "data/x"]
)
def test_a_mistyped_path_never_reaches_the_hub(tmp_path, monkeypatch, name):
    write(tmp_path / "lab" / "ecoli" / "a.csv", wide())
    monkeypatch.chdir(tmp_path)
    asked = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *a, **k: asked.append(a))
    assert "no such file or folder" in refusal(name)
    assert not asked


def test_a_mistyped_path_gets_a_suggestion(tmp_path):
    path = write(tmp_path / "ecoli" / "a.csv", wide())
    assert f"did you mean {path}?" in refusal(tmp_path / "ecoil" / "a.csv")


def test_what_goes_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab").mkdir()
    for name in ("my-lab/strains", "someone/model-v1.0"):
        assert hub_id(name) == name
    assert hub_id("hf://lab/x") == hub_id("hf://datasets/lab/x") == "lab/x"
    assert hub_id("lab/x") is hub_id("labs/x") is hub_id(tmp_path / "x") is None


def test_sets_of_two_days_are_joined():
    monday = read(SPECTRA[:2], wavenumbers=AXIS, labels=["a", "b"], groups=["mon"] * 2)
    tuesday = read(SPECTRA[2:, 1:], wavenumbers=AXIS[1:], labels=["b", "c"], groups=["tue"] * 2)
    data = read([monday, replace(tuesday, synthetic=[False, True])])
    assert_spectra(data, SPECTRA[:, 1:], AXIS[1:])
    assert (data.labels.tolist(), data.groups.tolist()) == (list("abbc"), ["mon"] * 2 + ["tue"] * 2)
    assert data.synthetic.tolist() == [False, False, False, True]


def test_folders_files_and_sets_are_joined(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "mon/a/1.txt", pairs(AXIS, SPECTRA[0]))
    write(tmp_path / "tue/b/1.txt", pairs(AXIS, SPECTRA[1]))
    write(tmp_path / "wed.csv", wide(["c"], AXIS, SPECTRA[2:3]))
    data = read(["mon", "tue", "wed.csv", read(SPECTRA[3], wavenumbers=AXIS, labels=["d"])])
    assert_spectra(data)
    assert data.labels.tolist() == list("abcd")
    assert data.columns["file"].tolist()[:3] == ["mon/a/1.txt", "tue/b/1.txt", "wed.csv"]
    assert read(["mon", "tue"], pattern="{replicate}/{label}/*").groups.tolist() == ["mon", "tue"]
    assert read(["mon/a", "tue/b"]).labels.tolist() == ["a", "b"]


def test_gaps_can_be_kept_and_are_marked(tmp_path):
    gappy = SPECTRA.copy()
    gappy[0, 50:90] = gappy[1, :30] = gappy[:, 120] = np.nan
    write(tmp_path / "a.csv", wide(spectra=gappy))
    write(tmp_path / "b.txt", pairs()[:100] + pairs()[150:])
    data, missing = load_with_gaps(tmp_path, ReadOptions())
    np.testing.assert_array_equal(missing[:4], np.isnan(gappy))
    assert np.flatnonzero(missing[4]).tolist() == list(range(100, 150))
    np.testing.assert_array_equal(data.spectra[~missing], SPECTRA[[0, 1, 2, 3, 0]][~missing])
