import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler, DPMSolverMultistepScheduler
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from safetensors.torch import load_file, save_file

from difframan import DiffRamanError, DiffRamanPipeline, RamanVQModel, SpectraSet
from difframan.cli import main
from difframan.training import FAST, train_pipeline

WEIGHTS = "diffusion_pytorch_model.safetensors"
ROOT = Path(__file__).parents[2]


def sample(pipe):
    return pipe(generator=torch.Generator().manual_seed(0)).spectra


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


@pytest.fixture
def folder(saved_pipeline, tmp_path):
    return Path(shutil.copytree(saved_pipeline, tmp_path / "modèle 1"))


def test_a_reloaded_pipeline_is_the_same_and_says_nothing(pipe, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("diffusers"), "propagate", True)
    expected = sample(pipe)
    pipe.scheduler = DPMSolverMultistepScheduler.from_config(pipe.scheduler.config)
    pipe.save_pretrained(tmp_path)
    loaded = DiffRamanPipeline.from_pretrained(tmp_path)
    assert type(loaded.scheduler) is DDPMScheduler
    np.testing.assert_array_equal(sample(loaded), expected)
    loaded.scheduler = DPMSolverMultistepScheduler.from_config(loaded.scheduler.config)
    np.testing.assert_array_equal(sample(loaded), sample(pipe))
    assert not caplog.records
    assert len({path.stat().st_mode for path in tmp_path.rglob("*.*")}) == 1


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def drop_buffer(folder):
    weights = {name: w.clone() for name, w in load_file(folder / "vqvae" / WEIGHTS).items()}
    del weights["decoder.profile"]
    (folder / "difframan.json").write_text('{"kind": "pipeline", "format_version": 1}')
    save_file(weights, folder / "vqvae" / WEIGHTS)


def pickle_weights(folder):
    torch.save(load_file(folder / "unet" / WEIGHTS), folder / "unet/diffusion_pytorch_model.bin")
    (folder / "unet" / WEIGHTS).unlink()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit(f / "difframan.json", format_version=99), "Upgrade"),
        (lambda f: edit(f / "difframan.json", kind="classifier"), "holds a classifier"),
        (lambda f: edit(f / "unet/config.json", _class_name="Popen"), "not a RamanUNet2DModel"),
        (lambda f: edit(f / "unet/config.json", num_class_embeds=10**12), "damaged"),
        (lambda f: edit(f / "vqvae/config.json", domain={}), "damaged"),
        (
            lambda f: edit(f / "scheduler/scheduler_config.json", num_train_timesteps=10**12),
            "damaged",
        ),
        (lambda f: os.truncate(f / "unet" / WEIGHTS, 1000), "damaged"),
        (lambda f: os.truncate(f / "model_index.json", 10), "damaged"),
        (drop_buffer, "profile"),
        (pickle_weights, "damaged"),
        (shutil.rmtree, "no model folder"),
    ],
)
def test_a_damaged_model_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(DiffRamanError, match=message):
        DiffRamanPipeline.from_pretrained(folder)


def test_the_card_keeps_labels_as_text_and_holds_no_path(tmp_path, tiny_data):
    names = ["<b>x</b> | $a^$", "[a](http://x) `c` ``` *α*", "{{ 7 * 7 }}\n# &amp;"]
    data = SpectraSet(tiny_data.spectra, tiny_data.wavenumbers, np.repeat(names, 8))
    train_pipeline(data, FAST.with_schedule(steps=1)).save_pretrained(tmp_path / "first")
    DiffRamanPipeline.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "second")
    assert not any(tmp_path.name.encode() in file for file in contents(tmp_path).values())
    card = ModelCard.load(tmp_path / "second/README.md")
    assert card.data.library_name == "difframan"
    assert "whether a spectrum was trained on" in card.text
    assert "diffusers" not in card.data.tags  # the Hub would offer code that cannot load it
    tokens = MarkdownIt().enable("table").parse(card.text)
    plain = [t.children[0].content for t in tokens if t.children and len(t.children) == 1]
    assert {" ".join(name.split()) for name in names} <= set(plain)
    usage = next(token.content for token in tokens if token.type == "fence")
    scope = {"MODEL": tmp_path / "second"}
    exec(usage, scope)
    assert scope["out"].labels[0] == min(names)


def test_the_example_card_is_in_step_with_the_template(saved_pipeline):
    def prose(path):
        lines = path.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if not any(map(str.isdigit, line))]

    assert prose(ROOT / "model_cards/simulated/README.md") == prose(saved_pipeline / "README.md")


def test_push_is_private_and_holds_the_model_alone(hub, folder):
    (folder / "README.md").write_text("My own card")
    for private_file in ("patients.json", "config.json", "spectra.png", "unet/optimizer.bin"):
        (folder / private_file).write_text("secret")
    assert main(["push", str(folder), "lab/alone"]) == 0
    repo = hub.repos["lab/alone"]
    assert repo.private
    assert repo.files == {
        name: file for name, file in contents(folder).items() if file != b"secret"
    }
    assert repo.files["README.md"] == b"My own card"


def test_revisions_load_and_then_work_offline(hub, pipe, tiny_data, tmp_path):
    pipe.push_to_hub("lab/versions")
    (first,) = hub.repos["lab/versions"].commits
    newer = train_pipeline(tiny_data[:16], FAST.with_schedule(steps=1))
    newer.save_pretrained(tmp_path, push_to_hub=True, repo_id="lab/versions")
    old = DiffRamanPipeline.from_pretrained("lab/versions", revision=first)
    np.testing.assert_array_equal(sample(old), sample(pipe))
    assert DiffRamanPipeline.from_pretrained("lab/versions").labels == newer.labels

    hub.requests.clear()
    program = (
        "import difframan as d; print(d.DiffRamanPipeline.from_pretrained('lab/versions').labels)"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=offline, text=True)
    assert (printed.strip(), hub.requests) == (str(newer.labels), [])


def test_a_public_repo_takes_a_push_only_on_purpose(hub, folder, capsys):
    assert main(["push", str(folder), "lab/open", "--public"]) == 0
    assert not hub.repos["lab/open"].private
    assert main(["push", str(folder), "lab/open"]) == 2
    assert "is public" in capsys.readouterr().err
    assert len(hub.repos["lab/open"].commits) == 1


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for typo in ("out/wuond", "wuond", "./wuond", "a/b/c", "my lab/model", Path("lab/model")):
        with pytest.raises(DiffRamanError, match="no model folder"):
            DiffRamanPipeline.from_pretrained(typo)
    assert not hub.requests


def test_diffusers_keywords_work_for_a_folder(folder, pipe):
    options = {"device_map": "cpu", "use_safetensors": True, "variant": None}
    loaded = DiffRamanPipeline.from_pretrained(folder.parent, subfolder=folder.name, **options)
    np.testing.assert_array_equal(sample(loaded), sample(pipe))


@pytest.mark.parametrize(
    "option",
    [{"device_map": "auto"}, {"variant": "fp16"}, {"use_safetensors": False}, {"revison": "a"}],
    ids=str,
)
def test_other_keywords_are_refused_by_name(hub, folder, option):
    for load in (DiffRamanPipeline.from_pretrained, RamanVQModel.from_pretrained):
        for source in (folder, "lab/model"):
            with pytest.raises(DiffRamanError, match=next(iter(option))):
                load(source, **option)
    assert not hub.requests


def test_a_variant_is_refused_by_name_when_saving(pipe, tmp_path):
    for model in (pipe, pipe.unet):
        with pytest.raises(DiffRamanError, match="variant is not supported"):
            model.save_pretrained(tmp_path, variant="fp16")
    assert not list(tmp_path.iterdir())
