"""The README, the docs and the notebook, run as a reader would run them, on simulated spectra."""

import contextlib
import re
import runpy
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from difframan import DiffRamanClassifier, read_spectra
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.training import FAST, Schedule, train_pipeline

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SPECIES = np.array(["E. coli", "S. aureus", "E. faecalis"])


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def snippets(page):
    """Blocks that need a network, a GPU or hours have no language."""
    return [token for token in tokens(page) if token.type == "fence" and token.info]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """What the reader is taken to have: lab/, friday/, new/, map/, my-model and my-classifier."""
    folder = tmp_path_factory.mktemp("desk")
    for seed, name in enumerate(("lab", "new", "map", "friday")):
        data = simulate(8, classes=3, points=120, raw=True, seed=seed)
        data = replace(data, labels=SPECIES.repeat(8))
        for row, spectrum in enumerate(data.spectra):
            place = Path(name)
            if name in ("lab", "friday"):
                place /= Path(data.labels[row], data.groups[row])
            (folder / place).mkdir(parents=True, exist_ok=True)
            np.savetxt(folder / place / f"cell {row}.txt", np.c_[data.wavenumbers, spectrum])
    lab = read_spectra(folder / "lab")
    train_pipeline(lab, FAST.with_schedule(steps=3)).save_pretrained(folder / "my-model")
    DiffRamanClassifier().fit(lab).save_pretrained(folder / "my-classifier")
    return folder


def run_command(words, monkeypatch):
    if words[:2] == ["accelerate", "launch"]:
        monkeypatch.setattr(sys, "argv", words[2:])
        with pytest.raises(SystemExit) as ended:
            runpy.run_path(str(ROOT / words[2]), run_name="__main__")
        return ended.value.code
    assert words[0] == "difframan"
    return main(words[1:])


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.name)
def test_every_snippet_runs(page, desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # no workers, which would train at full length
    monkeypatch.setattr(
        Schedule, "__post_init__", lambda self: vars(self).update(steps=min(self.steps, 3))
    )
    names = {}
    for block in snippets(page):
        if block.info == "python":
            exec(compile(block.content, page.name, "exec"), names)
            continue
        assert block.info == "sh"
        for line in block.content.replace("\\\n", " ").splitlines():
            assert run_command(shlex.split(line, comments=True), monkeypatch) == 0, line


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("model_cards/*/*.md")], ids=lambda p: p.stem)
def test_every_link_leads_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in inline)):
        if "://" in link:
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_notebook_runs_without_a_warning(tmp_path):
    notebook = nbformat.read(ROOT / "examples/walkthrough.ipynb", 4)
    with contextlib.chdir(tmp_path):
        NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
