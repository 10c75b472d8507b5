"""What the package needs, and what it must not assume of the machine."""

import ast
import io
import re
import sys
import tomllib
from dataclasses import replace
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest

from difframan import DiffRamanError, DiffRamanPipeline
from difframan.cli import main
from difframan.io.extras import require

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NODES = [
    node
    for path in (ROOT / "src").rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]
IMPORTED = {
    name.partition(".")[0]
    for node in NODES
    if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
    for name in ([node.module] if hasattr(node, "module") else [a.name for a in node.names])
}


def packages(requirements):
    return {re.match(r"[\w-]+", name)[0].lower().replace("_", "-") for name in requirements}


def test_the_dependencies_are_what_the_source_imports():
    homes = packages_distributions()
    used = packages(homes[name][0] for name in IMPORTED - sys.stdlib_module_names)
    assert used - {"datasets"} == packages(PROJECT["dependencies"])  # that one for a type alone
    assert not IMPORTED & {"fcntl", "resource", "pwd", "grp", "termios", "pty"}


def test_each_missing_extra_gives_a_command_that_names_its_package(monkeypatch):
    calls = [n for n in NODES if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "require"]
    named = set()
    for module in {call.args[0].value for call in calls}:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(DiffRamanError, match=re.escape(sys.executable)) as caught:
            require(module, "this")
        named.add(str(caught.value).partition(" -m pip install ")[2])
    extras = PROJECT["optional-dependencies"]
    assert named == packages(extras["formats"] + extras["datasets"])


def test_greek_labels_survive_a_windows_pipe(tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.chdir(tmp_path)
    replace(tiny_data, labels=np.repeat(["α", "ä", "CON: a/b?"], 8)).save("β é.csv")
    assert main(["inspect", "β é.csv"]) == 0
    assert main(["train-classifier", "β é.csv", "-o", "γ é"]) == 0
    assert main(["identify", "γ é", "β é.csv"]) == 0
    printed = sys.stdout.buffer.getvalue().decode("cp1252")
    assert printed.count("\\u03b1") > 8 and printed.count("ä") > 8 and "\\u03b3 é" in printed


def test_a_model_is_saved_to_the_home_folder_that_it_is_loaded_from(pipe, tmp_path, monkeypatch):
    """Windows' shells leave ~ as it is."""
    (home := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(tmp_path)
    (home / "model").mkdir()
    (home / "model/desktop.ini").touch()
    pipe.save_pretrained("~/model")
    assert DiffRamanPipeline.from_pretrained("~/model").labels == pipe.labels
    assert list(tmp_path.iterdir()) == [home]
    with pytest.raises(DiffRamanError, match="no model folder"):
        DiffRamanPipeline.from_pretrained("~copy of model")
