"""`difframan generate`, which writes as it goes."""

import io
import sys
import tracemalloc

import numpy as np
import pytest
import torch

from difframan import DiffRamanPipeline, read_spectra
from difframan.cli import generate, main
from difframan.pipelines.style import FOR_TRAINING


@pytest.fixture
def run(saved_pipeline, monkeypatch):
    """Runs the command, with parts that hold 4 spectra of each of the 3 classes."""
    monkeypatch.setattr(generate, "PART_VALUES", 4 * 3 * 100)
    return lambda path, flags: main(["generate", str(saved_pipeline), f"-o{path}", *flags.split()])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".npz", ".parquet"])
def test_the_file_holds_what_the_pipeline_makes_part_by_part(run, pipe, tmp_path, suffix):
    assert run(tmp_path / f"a{suffix}", "--per-class 10 --seed 3 --device cpu") == 0
    generator = torch.Generator().manual_seed(3)
    parts = [pipe(None, each, generator=generator) for each in (4, 4, 2)]
    found = read_spectra(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(found.spectra, np.concatenate([p.spectra for p in parts]))
    np.testing.assert_array_equal(found.labels, np.concatenate([p.labels for p in parts]))
    assert found.synthetic.all() and len(np.unique(found.spectra, axis=0)) == 30


@pytest.mark.parametrize(
    ("flags", "changes"), [("", {}), ("--diversity 1", {"diversity": 1.0})], ids=["", "overridden"]
)
def test_for_training_gives_the_samplers_style(run, pipe, tmp_path, flags, changes):
    assert run(tmp_path / "a.npz", f"--per-class 2 --for-training --device cpu {flags}") == 0
    expected = pipe(None, 2, generator=torch.Generator().manual_seed(0), **FOR_TRAINING | changes)
    np.testing.assert_array_equal(read_spectra(tmp_path / "a.npz").spectra, expected.spectra)


def test_memory_does_not_grow_with_the_count(run, tmp_path, monkeypatch):
    monkeypatch.setattr(generate, "PART_VALUES", 200 * 3 * 100)

    def peak(per_class):
        tracemalloc.start()
        assert run(tmp_path / "a.parquet", f"--per-class {per_class}") == 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)  # imports
    assert peak(2400) < 1.2 * peak(600)


def test_the_bar_shows_on_a_terminal_only(run, tmp_path, monkeypatch, capsys):
    assert run(tmp_path / "a.csv", "--per-class 5") == 0
    assert "generating" not in capsys.readouterr().err
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    assert run(tmp_path / "a.csv", "--per-class 5") == 0
    assert "15/15" in terminal.getvalue()


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("a.xlsx", "--per-class 400000", "write .parquet"),
        ("a.parquet", f"--per-class {10**15}", "MB free"),
        ("a.csv", "--label simulated-1", "Unknown label"),
        ("a.csv", "--device abacus", "no device 'abacus'"),
    ],
)
def test_a_refusal_is_quick_and_writes_nothing(
    run, tmp_path, monkeypatch, capsys, name, flags, message
):
    calls, call = [], DiffRamanPipeline.__call__
    monkeypatch.setattr(
        DiffRamanPipeline, "__call__", lambda *a, **k: calls.append(a) or call(*a, **k)
    )
    assert run(tmp_path / name, flags) == 2
    assert message in capsys.readouterr().err
    assert len(calls) <= 1 and not list(tmp_path.iterdir())


def test_generate_writes_the_same_bytes_for_the_same_seed(saved_pipeline, tmp_path):
    for name, seed in ("a5", "b5", "c6"):
        flags = f"--per-class 2 --label simulated-02 --label simulated-00 --seed {seed}".split()
        assert (
            main(["generate", str(saved_pipeline), "-o", str(tmp_path / f"{name}.csv"), *flags])
            == 0
        )
    a, b, c = (path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert a == b != c
    data = read_spectra(tmp_path / "a.csv")
    assert data.labels.tolist() == ["simulated-02"] * 2 + ["simulated-00"] * 2
    assert data.synthetic.all()
