"""Model folders that were cut short, edited or filled with code."""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hub_server import Repo
from saving.children import contents, linux_only
from saving.edits import edits, rewrite

from difframan import DiffRamanError, DiffRamanPipeline
from difframan.cli import main
from difframan.saving.validation import check_types

# Of all the edits, which take over a minute. DIFFRAMAN_EDITS=1 tries them all.
SHARE = float(os.environ.get("DIFFRAMAN_EDITS", 0.06))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_edit_is_refused_or_does_no_harm(model, use):
    names, numbers = use(model)
    outcomes = []
    for edit, meant in edits(model, SHARE):
        try:
            found = use(model)
        except DiffRamanError as error:
            assert len(str(error)) < 600 and not isinstance(error.__cause__, MemoryError), edit
            outcomes.append("refused")
            continue
        assert np.isfinite(found[1]).all(), edit
        assert meant or (found[0] == names and np.allclose(found[1], numbers, atol=1e-4)), edit
        outcomes.append("loaded")
    assert set(outcomes) == {"refused", "loaded"}


@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        (int, [0, 3], [-1, 3.5, "3", True, None]),
        (float, [3, -0.5], [float("nan"), float("inf"), "1", True]),
        (bool, [False], [0, "no"]),
        (str | None, ["a", None], [1, []]),
        (tuple[float, ...], [[], [1, 2.5]], [1, ["a"], [float("nan")]]),
    ],
)
def test_values_must_be_of_their_very_type(hint, good, bad):
    for value in good:
        check_types({"size": value}, size=hint)
    for value in bad:
        with pytest.raises(DiffRamanError, match="size cannot be"):
            check_types({"size": value}, size=hint)


def test_two_classes_of_one_name_are_refused(model, use):
    for path in model.rglob("*.json"):
        path.write_text(path.read_text().replace('"simulated-01"', '"simulated-00"'))
    with pytest.raises(DiffRamanError, match="damaged"):
        use(model)


@pytest.mark.parametrize("network", ["unet", "vqvae"])
@pytest.mark.parametrize("kind", ["pipeline"])
def test_a_refusal_names_the_field(model, network):
    path = model / network / "config.json"
    config = json.loads(path.read_text())
    name = next(name for name, value in config.items() if type(value) is int)
    path.write_text(json.dumps(config | {name: "many"}))
    with pytest.raises(DiffRamanError, match=f"damaged.*{name}"):
        DiffRamanPipeline.from_pretrained(model)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_weight_that_overflows_gives_no_spectra(pipe):
    for weight in pipe.unet.parameters():
        weight.data[:] = 3e38
    with pytest.raises(DiffRamanError, match="overflow"):
        pipe()


def test_json_of_absurd_depth_or_size_is_refused(model, use):
    path = next(model.rglob("config.json"))
    path.write_text("[" * 100_000)
    with pytest.raises(DiffRamanError, match="damaged"):
        use(model)
    os.truncate(path, 2**27)
    with pytest.raises(DiffRamanError, match="limit"):
        use(model)


def test_each_kind_is_refused_in_place_of_the_other(saved_models, tmp_path, capsys):
    pipeline, classifier = map(str, saved_models.values())
    assert main(["generate", classifier, "-o", str(tmp_path / "a.csv")]) == 2
    assert main(["identify", pipeline, "simulated"]) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert "a pipeline is needed" in first and "a classifier is needed" in second


class Tripwire:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_no_pickle_or_python_file_runs_or_is_downloaded(kind, model, use, hub, tmp_path):
    expected, tripped = use(model), tmp_path / "tripped"
    code = f"import os; os.mkdir({str(tripped)!r})"
    for folder in {path.parent for path in model.rglob("*.json")}:
        for name in ("pipeline.py", "extra.py", "__init__.py"):
            (folder / name).write_text(code)
        for name in ("diffusion_pytorch_model.bin", "pytorch_model.bin", "model.pkl"):
            (folder / name).write_bytes(pickle.dumps(Tripwire(tripped)))
    index = model / {"pipeline": "model_index.json", "classifier": "config.json"}[kind]
    named = {name: ["extra", "Thing"] for name in ("_class_name", "unet", "scheduler", "auto_map")}
    index.write_text(json.dumps(json.loads(index.read_text()) | named))
    hub.repos[f"lab/coded-{kind}"] = repo = Repo(private=False)
    repo.commit(contents(model))

    assert use(model) == use(f"lab/coded-{kind}") == expected
    assert not any(request.endswith((".py", ".bin", ".pkl")) for request in hub.requests)
    weights = next(model.rglob("*.safetensors"))
    torch.save(Tripwire(tripped), weights)
    rewrite(model, weights, weights.read_bytes())
    with pytest.raises(DiffRamanError, match="damaged"):
        use(model)
    weights.unlink()
    with pytest.raises(DiffRamanError, match="damaged"):
        use(model)
    assert not tripped.exists() and "extra" not in sys.modules


@linux_only
@pytest.mark.parametrize("link", [".difframan/ready", "sub"])
def test_loading_moves_no_file_through_a_link(model, use, tmp_path, link):
    (thesis := tmp_path / "thesis").mkdir()
    (thesis / "draft.txt").write_text("mine")
    if link == "sub":
        (model / ".difframan/ready/sub").mkdir(parents=True)
        (model / ".difframan/ready/sub/draft.txt").write_text("theirs")
    (model / link).parent.mkdir(exist_ok=True)
    (model / link).symlink_to(thesis)
    with pytest.raises(DiffRamanError, match="link"):
        use(model)
    assert contents(thesis) == {"draft.txt": b"mine"}


@linux_only
def test_a_loaded_model_holds_no_file_open(kind, model):
    """Windows could not save over it."""
    from difframan import DiffRamanClassifier

    family = {"pipeline": DiffRamanPipeline, "classifier": DiffRamanClassifier}[kind]
    loaded = family.from_pretrained(model)
    assert loaded is not None and str(model).encode() not in Path("/proc/self/maps").read_bytes()
