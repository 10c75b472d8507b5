"""A Hub that refuses, fails or breaks off, met by the real client."""

import json
import os
import time
from pathlib import Path
from uuid import uuid4

import pytest
import torch
from hub_server import Repo
from saving.children import contents
from torch.nn.utils import parameters_to_vector

from difframan import DiffRamanClassifier, DiffRamanError, RamanVQModel, read_spectra
from difframan.cli import main
from difframan.saving import folders
from difframan.saving.hub import push

ADVICE = {401: "hf auth login", 404: "no such repo", 429: "few minutes", 500: "try again later"}


@pytest.fixture
def repo(hub, monkeypatch):
    """A name that the client's cache has not seen. The client's waits between tries are skipped."""
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    return f"lab/{uuid4().hex}"


def publish(hub, repo, files):
    hub.repos[repo] = Repo(private=False)
    hub.repos[repo].commit(files)


@pytest.mark.parametrize("status", ADVICE)
def test_a_refusing_hub_gives_one_line_of_advice(hub, repo, model, use, status, capsys):
    publish(hub, repo, contents(model))
    hub.status = status
    for fetch in (use, read_spectra):
        with pytest.raises(DiffRamanError, match=f"answered {status}; .*{ADVICE[status]}"):
            fetch(repo)
    assert main(["push", str(model), repo, "--public"]) == 2
    assert ADVICE[status] in capsys.readouterr().err.splitlines()[-1]
    assert len(hub.requests) < 10


@pytest.mark.parametrize("fault", [429, 500, "drop"])
def test_a_broken_download_is_never_taken_for_a_model(hub, repo, model, use, fault):
    publish(hub, repo, contents(model))
    hub.status, hub.failing = fault, "GET .*safetensors"
    with pytest.raises(DiffRamanError, match="try again"):
        use(repo)
    with pytest.raises(DiffRamanError, match="incomplete"):
        use(repo, local_files_only=True)
    hub.status = None
    assert use(repo) == use(model)
    hub.status, hub.failing = fault, ""
    assert use(repo) == use(model)  # from the cache


def test_a_broken_download_is_never_taken_for_a_smaller_data_set(hub, repo, tiny_data, tmp_path):
    for name, rows in (("a.csv", slice(8)), ("b.csv", slice(8, 16))):
        tiny_data[rows].save(tmp_path / name)
    publish(hub, f"datasets/{repo}", contents(tmp_path))
    for hub.status, hub.failing in (("drop", "GET .*b.csv"), (500, "")):
        with pytest.raises(DiffRamanError, match="try again"):
            read_spectra(repo)
    hub.status = None
    assert len(read_spectra(repo)) == 16


@pytest.mark.parametrize("request_", ["PUT", "objects/batch", "/commit/"])
def test_a_broken_push_changes_nothing_on_the_hub(hub, repo, model, request_, capsys):
    hub.status, hub.failing = 500, request_
    assert main(["push", str(model), repo]) == 2
    assert "try again later" in capsys.readouterr().err.splitlines()[-1]
    assert hub.repos[repo].private and not hub.repos[repo].commits


def test_a_public_repo_is_not_pushed_to_by_accident(hub, repo, model, pipe, tmp_path, capsys):
    publish(hub, repo, {})
    assert main(["push", str(model), repo]) == 2
    assert "--public" in capsys.readouterr().err
    for part in (pipe, pipe.unet, pipe.vqvae):
        with pytest.raises(DiffRamanError, match="is public"):
            part.push_to_hub(repo)
    with pytest.raises(DiffRamanError, match="push_to_hub"):
        pipe.unet.save_pretrained(tmp_path, push_to_hub=True, repo_id=repo)
    assert not hub.repos[repo].files


def test_one_network_is_pushed_privately_too(hub, repo, pipe):
    pipe.vqvae.push_to_hub(repo)
    loaded = RamanVQModel.from_pretrained(repo)
    assert hub.repos[repo].private
    assert torch.equal(*(parameters_to_vector(own.parameters()) for own in (loaded, pipe.vqvae)))


def test_only_a_whole_model_is_pushed(hub, repo, model, tmp_path, capsys):
    with folders.saving(tmp_path / "report", "report"):
        pass
    os.truncate(next(model.rglob("*.safetensors")), 2000)
    for folder, cause in ((model, "damaged"), (tmp_path / "report", "holds a report")):
        assert main(["push", str(folder), repo]) == 2
        assert cause in capsys.readouterr().err
    assert not hub.requests


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.json": b'{"model_type": "bert"}'}, "no difframan model"),
        ({"difframan.json": b'{"kind": "pipeline", "format_version": 99}'}, "Upgrade"),
    ],
)
def test_another_kind_of_repo_is_refused_before_its_weights_come(hub, repo, use, files, cause):
    weights = ("model", "diffusion_pytorch_model", "unet/diffusion_pytorch_model")
    publish(hub, repo, files | {f"{name}.safetensors": b"large" for name in weights})
    with pytest.raises(DiffRamanError, match=cause):
        use(repo)
    assert not any("safetensors" in request for request in hub.requests)


@pytest.mark.parametrize("exists", [True, False])
def test_a_read_only_token_fails_before_the_training(hub, repo, tmp_path, capsys, exists):
    if exists:
        hub.repos[repo] = Repo(private=True)
    command = ["train", "simulated", "-o", str(tmp_path / "model"), "--push_to_hub"]
    assert main([*command, "--hub_model_id", repo, "--hub_token", hub.READ_ONLY]) == 2
    assert "403; your token lacks" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.safetensors"))


def test_hub_keywords_work_and_others_are_refused_by_name(hub, repo, model, use, tmp_path):
    publish(hub, repo, contents(model))
    for source in (model, repo):
        with pytest.raises(DiffRamanError, match="revison"):
            use(source, revison="main")
    with pytest.raises(DiffRamanError, match="privat"):
        push(model, repo, privat=True)
    assert not hub.requests
    options = {"revision": "main", "token": hub.READ_ONLY, "cache_dir": tmp_path / "cache"}
    options |= {"force_download": True, "local_files_only": False, "proxies": None}
    assert use(f"hf://{repo}", **options) == use(model, **options)
    assert list((tmp_path / "cache").rglob("*.safetensors"))


def test_a_classifier_in_format_1_is_pushed_without_its_training_spectra(hub, repo):
    old = Path(__file__).parents[1] / "identification" / "format_1"
    before = contents(old)
    with pytest.raises(DiffRamanError, match="format 1"):
        push(old, repo)
    assert main(["push", str(old), repo]) == 0
    assert json.loads(hub.repos[repo].files["difframan.json"])["format_version"] == 2
    assert contents(old) == before
    first, second = map(DiffRamanClassifier.from_pretrained, (old, repo))
    assert first.classes_.tolist() == second.classes_.tolist()
