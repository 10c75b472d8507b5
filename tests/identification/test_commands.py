import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from identification.cultures import AXIS, cultures

from difframan import DiffRamanClassifier
from difframan.cli import main

NEW = cultures(6, seed=1)


def run(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture
def identify(saved_classifier, tmp_path, capsys):
    def printed(data, *flags):
        assert run("identify", saved_classifier, data.save(tmp_path / "new.npz"), *flags) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"sample": str})

    return printed


def test_train_then_identify_without_labels_or_torch(tmp_path, capsys):
    data, spare = cultures().save(tmp_path / "lab.csv"), NEW.save(tmp_path / "spare.npz")
    flags = ["--crop", 500, 1700, "--unlabelled", spare]
    assert run("train-classifier", data, "-o", tmp_path / "model", *flags) == 0
    assert "On held-out replicates: accuracy 100.0%" in capsys.readouterr().out
    loaded = DiffRamanClassifier.from_pretrained(tmp_path / "model")
    assert loaded.axis_[0] >= 500 and loaded.report_["unlabelled"]["given"] == len(NEW)

    replace(NEW, labels=None, groups=None).save(tmp_path / "new.csv")
    code = "import sys; from difframan.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, "identify", "model", "new.csv", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "out.csv")["closest"].tolist() == NEW.labels.tolist()


def test_rows_keep_their_order_and_columns(identify):
    data = replace(NEW, columns={"well": np.arange(18), "prediction": np.full(18, "old")})[::-1]
    found = identify(data, "--all-probabilities")
    assert found["well"].tolist() == list(range(18))[::-1]
    assert found["closest"].equals(found["label"])
    assert set(found["original_prediction"]) == {"old"}
    np.testing.assert_allclose(found[["p(a)", "p(b)", "p(c)"]].sum(axis=1), 1)


def test_one_verdict_per_patient_with_a_treatment(identify, tmp_path):
    (tmp_path / "drugs.csv").write_text("isolate;drug\na;TZP\nb;TZP\nc;Penicillin\n")
    data = replace(NEW, labels=None, columns={"Patient": np.repeat(["007", "P2", "P1"], 6)})
    found = identify(data, "--per-sample", "--grouping", tmp_path / "drugs.csv")
    assert found[["sample", "prediction", "drug", "spectra"]].to_numpy().tolist() == [
        ["007", "a", "TZP", 6],
        ["P2", "b", "TZP", 6],
        ["P1", "c", "Penicillin", 6],
    ]


def test_replicates_of_one_name_in_different_classes_are_different_samples(identify):
    assert identify(NEW, "--per-sample")["closest"].tolist() == list("aaabbbccc")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_formulas_stay_text(saved_classifier, tmp_path, suffix):
    data = replace(NEW, columns={"=A1": np.full(18, "=1+1"), "note": np.full(18, "{=2}")})
    output = tmp_path / f"out{suffix}"
    assert run("identify", saved_classifier, data.save(tmp_path / "new.npz"), "-o", output) == 0
    if suffix == ".xlsx":
        first = pd.read_excel(output, engine="calamine").iloc[0]
        assert (first["=A1"], first["note"]) == ("=1+1", "{=2}")
    elif suffix == ".parquet":
        assert pd.read_parquet(output)["=A1"][0] == "=1+1"
    else:
        assert pd.read_csv(output, sep="," if suffix == ".csv" else "\t")["'=A1"][0] == "'=1+1"


def test_files_of_several_spectra_are_separate_patients(saved_classifier, tmp_path, capsys):
    (tmp_path / "new" / "monday").mkdir(parents=True)
    for name, rows in {"patientA": NEW.spectra[:5], "patientB": NEW.spectra[6:11]}.items():
        columns = {"Raman shift": AXIS} | {f"Spectrum {k}": row for k, row in enumerate(rows, 1)}
        pd.DataFrame(columns).to_csv(tmp_path / "new" / "monday" / f"{name}.csv", index=False)
    output = tmp_path / "new" / "results.csv"
    for folder in ("new", "new", "new/monday"):
        assert (
            run("identify", saved_classifier, tmp_path / folder, "--per-sample", "-o", output) == 0
        )
        found = pd.read_csv(output)
        assert found["sample"].str[-12:].tolist() == ["patientA.csv", "patientB.csv"]
        assert found["prediction"].tolist() == ["a", "b"]
        assert "a sample was taken to be a file" in capsys.readouterr().err


def test_rows_keep_their_numbers_after_an_empty_one(saved_classifier, tmp_path, capsys):
    table = pd.DataFrame(NEW.spectra, columns=AXIS).assign(well=np.arange(1, 19))
    table.iloc[2, :-1] = np.nan
    table.to_csv(tmp_path / "new.csv", index=False)
    assert run("identify", saved_classifier, tmp_path / "new.csv") == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert found["row"].tolist() == found["well"].tolist() == [1, 2, *range(4, 19)]


def test_the_command_gives_the_table_of_the_python_call_and_a_score(
    classifier, saved_classifier, tmp_path, capsys
):
    data = replace(NEW, labels=["b", *NEW.labels[1:-1], "untrained"], groups=None)
    assert run("identify", saved_classifier, data.save(tmp_path / "new.npz")) == 0
    printed, wanted = capsys.readouterr(), classifier.identify(data)
    found = pd.read_csv(io.StringIO(printed.out))
    assert {"row", "label"} < set(wanted) <= set(found)
    np.testing.assert_allclose(found["probability"], wanted["probability"], atol=1e-6)
    assert "for 16 of 17 spectra of the trained classes: balanced accuracy 95.2%" in printed.err


def test_composition_adapts_writes_and_draws(saved_classifier, tmp_path, capsys):
    y, x = np.divmod(np.arange(12), 4)
    data = replace(NEW[:12], labels=None, groups=None, columns={"x": x, "y": y})
    flags = ["-o", tmp_path / "out.csv", "--plot", tmp_path / "map.svg"]
    flags += ["--adapt", cultures(3, seed=4).save(tmp_path / "today.csv")]
    assert run("composition", saved_classifier, data.save(tmp_path / "map.csv"), *flags) == 0
    assert "adapted to 9 labelled spectra" in capsys.readouterr().err
    found = pd.read_csv(tmp_path / "out.csv")
    assert found["fraction"].tolist() == pytest.approx([0.5, 0.5, 0, 0], abs=0.1)
    assert "% of the spectra" in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_a_contrast_needs_no_data(saved_classifier, tmp_path):
    assert (
        run("identify", saved_classifier, "--contrast", "a", "c", "--plot", tmp_path / "c.svg") == 0
    )
    assert "What tells a from c" in (tmp_path / "c.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "title"),
    [(["--row", 7], "<!-- b ("), (["--contrast", "a", "c"], "What tells a from c")],
)
def test_plots(identify, tmp_path, flags, title):
    identify(NEW, "--plot", tmp_path / "bands.svg", *flags)
    assert title in (tmp_path / "bands.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("identify MODEL new.csv -o new.csv", "is an input"),
        ("identify MODEL new.csv --grouping drugs.csv -o drugs.csv", "is an input"),
        ("identify MODEL new.csv -o out.doc", "must end in"),
        ("identify MODEL short.csv -o out.csv", "does not extrapolate"),
        ("identify MODEL new.csv --per-sample ward -o out.csv", "no column 'ward'"),
        ("identify MODEL new.csv --plot p.png --row 99", "from 1 to 18"),
        ("identify MODEL new.csv --plot p.png --contrast a z", "Unknown label 'z'"),
        ("identify MODEL new.csv --unknown-level 5", "unknown_level"),
        ("identify MODEL new.csv --coverage 90", "coverage"),
        ("identify MODEL", "DATA is needed"),
        ("composition MODEL short.csv --adapt new.csv -o new.csv", "is an input"),
        ("identify typo new.csv", "no model folder"),
        ("train-classifier new.csv -o .", "holds something else"),
        ("train-classifier short.csv -o model", "no labels"),
        ("train-classifier new.csv -o model --network-steps 5", "need --network"),
    ],
)
def test_refusals_print_one_message_and_change_nothing(
    saved_classifier, tmp_path, monkeypatch, capsys, arguments, message
):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    NEW.save("new.csv")
    replace(cultures(axis=np.arange(600, 1800, 5.0)), labels=None).save("short.csv")
    (tmp_path / "drugs.csv").write_text("a,TZP\n")
    before = files()
    assert run(*(saved_classifier if word == "MODEL" else word for word in arguments.split())) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert files() == before
