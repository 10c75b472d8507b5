"""Checksums, flushing, and readers and writers that meet in one folder."""

import json
import os
import threading
from pathlib import Path

import pytest
from hub_server import Repo
from saving.children import contents, linux_only

from difframan import DiffRamanError, DiffRamanPipeline, RamanUNet2DModel, RamanVQModel
from difframan.cli import main
from difframan.saving import folders


def flip_last_bit(path):
    """The least damage there can be, which leaves the file well formed."""
    content = bytearray(path.read_bytes())
    content[-4] ^= 1
    path.write_bytes(content)


def test_damaged_weights_are_neither_loaded_nor_pushed(kind, model, use, hub, capsys):
    for number, weights in enumerate(sorted(model.rglob("*.safetensors"))):
        flip_last_bit(weights)
        hub.repos[repo := f"lab/damaged-{kind}-{number}"] = Repo(private=True)
        assert main(["push", str(model), repo]) == 2
        assert "checksum" in capsys.readouterr().err and not hub.repos[repo].commits
        hub.repos[repo].commit(contents(model))
        for source in (model, repo):
            with pytest.raises(DiffRamanError, match="checksum"):
                use(source)
        flip_last_bit(weights)
    use(model)


@pytest.mark.parametrize(("name", "network"), [("unet", RamanUNet2DModel), ("vqvae", RamanVQModel)])
@pytest.mark.parametrize("kind", ["pipeline"])
def test_one_network_of_a_pipeline_is_checked_too(model, name, network, hub, monkeypatch):
    flip_last_bit(next((model / name).glob("*.safetensors")))
    hub.repos[repo := f"lab/damaged-{name}"] = Repo(private=True)
    hub.repos[repo].commit(contents(model))
    monkeypatch.chdir(model / name)
    for source, subfolder in ((model, name), (repo, name), (model / name, None), (".", None)):
        with pytest.raises(DiffRamanError, match="checksum"):
            network.from_pretrained(source, subfolder=subfolder)


@pytest.mark.parametrize("checksums", [None, {"../other.safetensors": ""}, {"/weights": ""}])
def test_a_manifest_needs_checksums_of_its_own_files(tmp_path, checksums):
    manifest = {"kind": "notes", "format_version": 2, "sha256": checksums}
    (tmp_path / folders.MANIFEST).write_text(json.dumps(manifest))
    refusal = pytest.raises(DiffRamanError, match=r"difframan\.json is damaged")
    with refusal, folders.loading(tmp_path, "notes"):
        pass


@linux_only
def test_every_file_is_on_the_disk_before_the_save_is_committed(tmp_path, monkeypatch):
    flushed = []

    def fsync(descriptor):
        flushed.append(Path(f"/proc/self/fd/{descriptor}").readlink())

    monkeypatch.setattr(os, "fsync", fsync)
    with folders.saving(tmp_path, "notes") as draft:
        (draft / "part").mkdir()
        (draft / "part/weights").write_text("1")
    # These paths lie in the draft, so they were flushed before it was renamed.
    assert {draft / name for name in ("", "part", "part/weights", folders.MANIFEST)} <= set(flushed)
    assert flushed[-1] == tmp_path


def test_a_save_during_a_load_gives_no_mixed_model(pipe, tmp_path, monkeypatch):
    pipe.save_pretrained(tmp_path)
    load = RamanUNet2DModel.from_pretrained

    def overtaken(*arguments, **options):
        pipe.save_pretrained(tmp_path)
        return load(*arguments, **options)

    monkeypatch.setattr(RamanUNet2DModel, "from_pretrained", overtaken)
    with pytest.raises(DiffRamanError, match="Load it again"):
        DiffRamanPipeline.from_pretrained(tmp_path)


def test_readers_do_not_disturb_saves(tmp_path):
    finished, failures = threading.Event(), []

    def read():
        while not finished.is_set():
            try:
                folders.check_output_folder(tmp_path, "notes")
            except OSError as error:
                failures.append(error)
            except DiffRamanError:
                pass  # the first save is half in place

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for number in range(30):
            with folders.saving(tmp_path, "notes") as draft:
                for name in "abcdef":
                    (draft / name).write_text(str(number))
            assert {(tmp_path / name).read_text() for name in "abcdef"} == {str(number)}
    finally:
        finished.set()
        reader.join()
    assert not failures
