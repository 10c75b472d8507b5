"""Arrays, objects in memory, instruments' own formats, and names that are not files."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
from lab_files import (
    AXIS,
    LABELS,
    SHARED,
    SPECTRA,
    assert_spectra,
    lines,
    long,
    needs_shared,
    pairs,
    read,
    refusal,
    tall,
    wide,
    write,
)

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


def jcamp(kind="RAMAN SPECTRUM", unit="1/CM", spectrum=SPECTRA[0], points=200):
    header = f"##TITLE=t\n##DATA TYPE={kind}\n##XUNITS={unit}\n##NPOINTS={points}\n"
    return f"{header}##XYPOINTS=(XY..XY)\n{lines(pairs(AXIS, spectrum))}##END=\n"


def test_jcamp(tmp_path):
    path = tmp_path / "a.jdx"
    assert_spectra(read(write(path, "".join(jcamp(spectrum=row) for row in SPECTRA))))
    assert_spectra(read(write(tmp_path / "a.txt", jcamp())), SPECTRA[0])
    assert "infrared" in refusal(write(path, jcamp("INFRARED SPECTRUM")))
    assert "axis is in PPM" in refusal(write(path, jcamp("NMR SPECTRUM", "PPM")))
    assert "truncated" in refusal(write(path, jcamp(points=400)))


def test_spc(tmp_path):
    from spc_io import SPC

    def saved(kinds):
        file = SPC(xarray=AXIS)
        for index, spectrum in enumerate(SPECTRA):
            file.add_subfile(yarray=spectrum, z=float(index))
        content = bytes(file.to_spc_raw().to_bytes())
        (tmp_path / "a.spc").write_bytes(content[:28] + bytes(kinds) + content[30:])
        return tmp_path / "a.spc"

    assert_spectra(read(saved([13, 4])))  # Raman shift, counts
    assert "infrared" in refusal(saved([1, 2]))  # wavenumber, absorbance


@pytest.mark.parametrize(
    "suffix", ["wdf", "spc", "spa", "jdx", "0", "mat", "npz", "npy", "parquet", "xlsx", "txt"]
)
def test_a_damaged_file_is_named(tmp_path, suffix):
    path = tmp_path / f"noise.{suffix}"
    path.write_bytes(np.random.default_rng(0).bytes(3000))
    assert refusal(path).startswith(f"{path}: ")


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


@needs_shared
def test_real_instrument_files():
    script = SHARED / "formats" / "check.py"
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


@needs_shared
def test_real_files_that_are_cut_short(tmp_path):
    cases = json.loads((SHARED / "formats" / "expected.json").read_text(encoding="utf-8"))
    binary = [c["file"] for c in cases if not c["file"].lower().endswith((".txt", ".csv"))]
    binary = [name for name in binary if (SHARED / "formats" / name).is_file()]
    for name in binary:
        content = (SHARED / "formats" / name).read_bytes()
        path = tmp_path / name.replace("/", "_")
        path.write_bytes(content[: len(content) // (100 if "single.wdf" in name else 5)])
        assert refusal(path).startswith(str(path))
