"""`difframan reproduce`, from its arguments to its files."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.evaluation.paper import Design, reproduce
from difframan.evaluation.paper.design import RESULTS
from difframan.evaluation.paper.table import Table

HOSTILE = ["=cmd|'/c calc'!A0", "<b>$\\frac$</b> | [x](y)", "../大肠杆菌"]
SMALL = Design(only="table3", methods=["real", "da"], trials=2, real=6, quick=True)


@pytest.fixture(scope="module")
def data():
    return simulate(12, classes=3, points=100)


@pytest.fixture(scope="module")
def quick(data, tmp_path_factory):
    """The folder of a quick run of everything."""
    folder = tmp_path_factory.mktemp("reproduce")
    source = replace(data, labels=np.repeat(HOSTILE, 12)).save(folder / "=lab_[1].npz")
    output = folder / "out"
    assert main(["reproduce", str(source), "-o", str(output), "--quick", "--protocol", "both"]) == 0
    return output


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def test_every_table_and_figure_is_written(quick):
    page = (quick / "report.md").read_text("utf-8")
    for name in RESULTS:
        kind, number = re.match(r"(\D+)(\d+)", name).groups()
        assert f"## {kind.title()} {number}." in page
        if kind == "figure":
            assert (quick / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        else:
            assert (quick / f"{name}.md").read_text("utf-8") in page
            assert read(quick / f"{name}.csv")["mean"].notna().all()
    assert len(read(quick / "table4.csv")) == 9 and len(read(quick / "table5.csv")) == 6
    assert read(quick / "table3.csv")["Method"].nunique() == 9
    assert read(quick / "table3.csv")["paper"].isna().all()
    assert set(read(quick / "figure8.csv")["measure"]) == {"6 + 6", "6 + 12", "9 + 9", "9 + 18"}


def test_outputs_say_which_protocol_and_that_the_run_was_quick(quick):
    for path in [*quick.glob("*.md"), *quick.glob("*.csv")]:
        text = path.read_text("utf-8")
        both = path.stem in ("report", "costs", "protocols")
        assert ("PAPER PROTOCOL" in text) == (both or "paper-protocol" in path.stem), path.name
        assert "QUICK RUN" in text


def test_each_generator_is_trained_once_for_both_protocols(quick):
    costs = read(quick / "costs.csv")
    generators = costs[costs["measure"] == "bytes"]
    # Five at two sizes, eight other codebooks, two other T at two sizes, and the pixel DDPM.
    assert len(generators) == 5 * 2 + 8 + 2 * 2 + 1
    models = costs[costs["measure"] == "steps"]
    assert models.groupby("Protocol").size().nunique() == 1


def test_the_protocols_table_agrees_with_both_tables_3(quick):
    def column(name, measure):
        rows = read(quick / f"{name}.csv").set_index(["Real + synthetic", "Method"])
        return rows[rows["measure"] == measure]["mean"]

    expected = (column("table3-paper-protocol", "Gain") - column("table3", "Gain")).dropna()
    effect = column("protocols", "Gain due to the protocol")
    assert len(effect) == 10 and (effect - expected).abs().max(skipna=False) < 1e-3


def test_users_text_stays_text(quick):
    for path in quick.glob("*.csv"):
        cells = read(path).select_dtypes(exclude="number").stack()
        assert not cells.str.startswith("=").any()
    assert "'" + HOSTILE[0] in set(read(quick / "figure9.csv")["True class"])
    assert "[1]" not in (quick / "report.md").read_text("utf-8")
    table = Table(["Class"])
    table.add((HOSTILE[1],), "n", [1, 2, 3, np.nan], 2.5)
    row = table.markdown().splitlines()[2]
    assert row.count("|") == 3 and "<" not in row and row.endswith("| 2.0 ± 1.0 (paper: 2.5) |")


def test_a_later_run_adds_a_method_to_the_finished_work(data, tmp_path):
    whole = reproduce(data, tmp_path / "whole", SMALL).read_text("utf-8")
    assert "your data (simulated)" in whole
    reproduce(data, tmp_path / "parts", replace(SMALL, methods=["real"]))
    lines = []
    assert reproduce(data, tmp_path / "parts", SMALL, log=lines.append).read_text("utf-8") == whole
    assert any("6 jobs, 2 of them done" in line for line in lines)


def test_bacteria_id_has_three_tasks_and_the_papers_figures(tmp_path, capsys):
    folder = tmp_path / "bacteria"
    folder.mkdir()
    for seed, (split, count) in enumerate({"reference": 2, "finetune": 12, "test": 3}.items()):
        data = simulate(count, points=100, seed=seed)
        np.save(folder / f"X_{split}.npy", data.spectra[:, ::-1])
        np.save(folder / f"y_{split}.npy", np.arange(30.0).repeat(count))
    np.save(folder / "wavenumbers.npy", data.wavenumbers[::-1])
    command = "--quick --real 300 --test-per-class 5 --only table3 --method real da linear"
    assert main(["reproduce", str(folder), "-o", str(tmp_path / "out"), *command.split()]) == 0
    assert "training on 300 real spectra and testing on 90" in capsys.readouterr().err
    table = read(tmp_path / "out" / "table3.csv").set_index(["Method", "measure"]).sort_index()
    tasks = ["30 isolates", "8 treatments", "MSSA/MRSA"]
    assert table.loc["Real only", "paper"][tasks].tolist() == [46.1, 75.2, 62.1]
    ours = table.loc["Logistic regression", "mean"]
    assert ours["Average"] == pytest.approx(ours[tasks].mean(), abs=1e-3)
    assert ours["8 treatments"] >= ours["30 isolates"] > 10
    assert table.loc[("Always the commonest answer", "MSSA/MRSA"), "mean"] == 60


def test_the_plan_alone_writes_nothing(tmp_path, capsys):
    assert main(["reproduce", "simulated", "-o", str(tmp_path / "out"), "--plan"]) == 0
    plan = capsys.readouterr().err
    assert "5 × training on 300 and 600 real" in plan and re.search(r"roughly [\d,.]+ h", plan)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--only table9", "Unknown result 'table9'"),
        ("--method gan", "Unknown method 'gan'"),
        ("--only table4 --method da", "None of the methods"),
        ("--trials 0", "trials must be"),
        ("--steps 0", "steps must be"),
        ("--real 3", "must be from 6 to 24"),
        ("--pixel-channels 12", "multiples of 8"),
    ],
)
def test_bad_arguments_get_one_message(data, tmp_path, capsys, flags, message):
    source = data.save(tmp_path / "lab.npz")
    assert main(["reproduce", str(source), "-o", str(tmp_path / "out"), *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_that_holds_something_else_is_refused(data, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(ValueError, match="already holds something else"):
        reproduce(data, tmp_path, SMALL)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
