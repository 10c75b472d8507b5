"""`difframan inspect` and `difframan convert`."""

import argparse
import json
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from lab_files import AXIS, SPECTRA, assert_spectra, pairs, read, wide, write

from difframan.cli import main, options
from difframan.io import ReadOptions


@pytest.fixture
def lab(tmp_path):
    names = ["$^^nope$/day1/a.txt", "$^^nope$/day2/a.txt", "α/day1/a.txt", "α/day1/b.txt"]
    for name, spectrum in zip(names, SPECTRA, strict=True):
        write(tmp_path / "lab" / name, pairs(AXIS, spectrum))
    return tmp_path / "lab"


def test_inspect_as_json(lab, capsys):
    write(lab / "$^^no pe$/day1/copy.txt", pairs())
    write(lab / "plate.jpg", "")
    assert main(["inspect", str(lab), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["classes"] == {"$^^nope$": 2, "α": 2, "$^^no pe$": 1}
    assert facts["replicates"]["$^^nope$"] == {"day1": 1, "day2": 1}
    assert (facts["axis"]["points"], facts["axis"]["last"]) == (200, 1800)
    assert len(facts["faults"]["duplicate"]) == 1
    for finding in ("plate.jpg", "letter case", "duplicate"):
        assert any(finding in notice for notice in facts["notices"])


def test_inspect_draws_labels_as_text(lab, tmp_path, capsys):
    assert main(["inspect", str(lab), "--plot", str(tmp_path / "lab.svg")]) == 0
    assert "day1 (1), day2 (1)" in capsys.readouterr().out
    assert "$^^nope$ (2 spectra)" in (tmp_path / "lab.svg").read_text(encoding="utf-8")


def test_help_and_inspect_leave_torch_alone(lab, tmp_path):
    script = f"""
import contextlib, sys
from difframan.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert "numpy" not in sys.modules
assert main(["inspect", {str(lab)!r}, "--plot", {str(tmp_path / "a.png")!r}]) == 0
assert "torch" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr


def test_convert(lab, tmp_path):
    assert main(["convert", str(lab), "-o", str(tmp_path / "all.parquet")]) == 0
    data = read(tmp_path / "all.parquet")
    assert_spectra(data)
    assert data.columns["file"][-1] == "α/day1/b.txt"
    flags = ["--crop", "600", "1500", "--normalise", "max"]
    assert main(["convert", str(lab), "-o", str(tmp_path / "cut.csv"), *flags]) == 0
    inside = (AXIS >= 600) & (AXIS <= 1500)
    expected = SPECTRA[:, inside] / np.max(SPECTRA[:, inside], axis=1, keepdims=True)
    assert_spectra(read(tmp_path / "cut.csv"), expected, AXIS[inside])


@pytest.mark.parametrize(
    "arguments",
    [
        "inspect nowhere",
        "inspect lab --plot a.txt",
        "inspect lab --smooth 4",
        "inspect lab --laser 5",
        "convert lab -o a.pkl",
        "convert lab -o lab/α/day1/a.txt",
        "convert lab -o a.csv --recipe none",
        "convert lab -o a.csv --calibrate lab/α/day1/a.txt",
    ],
)
def test_bad_input_gives_one_message(lab, monkeypatch, capsys, arguments):
    monkeypatch.chdir(lab.parent)
    assert main(arguments.split()) == 2
    assert [line[:6] for line in capsys.readouterr().err.splitlines()] == ["error:"]
    assert [path.name for path in lab.parent.iterdir()] == ["lab"]


def test_every_option_has_a_flag():
    parser = argparse.ArgumentParser()
    options.add_data_arguments(parser)
    names = {field.name for field in fields(ReadOptions)} - {
        "labels",
        "groups",
        "saturation_range",
        "keep_gaps",
    }
    assert set(vars(parser.parse_args([]))) == names


def test_several_paths_and_a_crop_that_spares_saturated_spectra(tmp_path):
    spectra = SPECTRA.copy()
    spectra[0, :5] = spectra[3, 100:105] = 9000
    days = [
        write(tmp_path / f"{n}.csv", wide(["a", "b"], AXIS, spectra[n : n + 2])) for n in (0, 2)
    ]
    flags = ["--drop", "saturated", "--crop", "600", "1800", "-o", str(tmp_path / "all.npz")]
    assert main(["convert", *map(str, days), *flags]) == 0
    assert_spectra(read(tmp_path / "all.npz"), SPECTRA[:3, AXIS >= 600], AXIS[AXIS >= 600])


def test_inspect_orders_numbers_by_value_and_says_what_it_leaves_out(tmp_path, capsys):
    labels = ["10", "0.5", "-1", "0.25", *["2"] * 12]
    spectra = np.resize(SPECTRA, (16, 200)) + np.arange(16)[:, None]
    path = read(spectra, wavenumbers=AXIS, labels=labels, groups=range(16)).save(tmp_path / "a.npz")
    assert main(["inspect", str(path), "--json", "--plot", str(tmp_path / "a.svg")]) == 0
    assert list(json.loads(capsys.readouterr().out)["classes"]) == ["-1", "0.25", "0.5", "2", "10"]
    assert "first 10 of 12 replicates" in (tmp_path / "a.svg").read_text(encoding="utf-8")
