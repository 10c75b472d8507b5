import json

from matplotlib.image import imread

from difframan import DiffRamanPipeline, read_spectra
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.training import Schedule


def test_the_demo_leaves_a_model_spectra_a_plot_and_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # no workers, which would train at full length
    monkeypatch.setattr(Schedule, "__post_init__", lambda self: vars(self).update(steps=3))
    data, folder = simulate(12, classes=2, points=100).save(tmp_path / "lab.csv"), tmp_path / "démo"
    assert main(["demo", str(data), "-o", str(folder)]) == 0
    assert len(DiffRamanPipeline.from_pretrained(folder / "model").labels) == 2
    assert read_spectra(folder / "synthetic.csv").synthetic.sum() == 20
    assert imread(folder / "spectra.png").std() > 0.05
    verdict = json.loads((folder / "report/report.json").read_bytes())["verdict"]
    assert verdict["headline"] in " ".join(capsys.readouterr().out.split())

    assert main(["demo", str(data), "-o", str(tmp_path)]) == 2
    assert "already holds something else" in capsys.readouterr().err
