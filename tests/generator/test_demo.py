import json

from matplotlib.image import imread

from difframan import DiffRamanPipeline, read_spectra
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.evaluation import Settings
from difframan.training import FAST, Schedule


def test_the_demo_leaves_a_model_spectra_a_plot_and_a_report(tmp_path, monkeypatch, capsys):
    brief = Schedule(5)
    monkeypatch.setattr(Settings, "steps_for", lambda self, count: brief.steps)
    monkeypatch.setitem(vars(FAST), "stage_two", lambda count: brief)
    monkeypatch.setattr("difframan.evaluation.cells.usual_workers", lambda *_: 1)
    data, folder = simulate(12, classes=2, points=100).save(tmp_path / "lab.csv"), tmp_path / "démo"
    assert main(["demo", str(data), "-o", str(folder)]) == 0
    assert DiffRamanPipeline.from_pretrained(folder / "model").vqvae.config.domain["counts"] == [
        10,
        10,
    ]
    assert read_spectra(folder / "synthetic.csv").synthetic.sum() == 20
    assert imread(folder / "spectra.png").std() > 0.05
    verdict = json.loads((folder / "report/report.json").read_bytes())["verdict"]
    assert verdict["headline"] in " ".join(capsys.readouterr().out.split())

    assert main(["demo", str(data), "-o", str(tmp_path)]) == 2
    assert "already holds something else" in capsys.readouterr().err
