"""Kills, Ctrl-C, full disks, closed folders and two runs at once, for each command that writes."""

import os
import shutil
import signal
import threading
from pathlib import Path

import pytest
from saving.children import (
    contents,
    disk_full_at,
    linux_only,
    public_folder,
    run,
    signalled,
    unprivileged,
)

from difframan import DiffRamanError, DiffRamanPipeline
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.io.files import atomic_file
from difframan.saving import folders, hub
from difframan.training.recipes import PRESETS

pytestmark = linux_only
KILL, CTRL_C = 9, signal.SIGINT
BRIEF = ["--repeats", "1", "--folds", "2", "--steps", "2", "--synthetic", "2", "--curve"]
BRIEF += ["--workers", "1"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return simulate(6, classes=2, points=80).save(tmp_path_factory.mktemp("data") / "two.npz")


def training(kind, data, folder):
    if kind == "classifier":
        return ["train-classifier", str(data), "-o", str(folder)]
    return ["train", str(data), "-o", str(folder), "--max_train_steps", "4", "--resume"]


def assert_one_message(result, *words):
    code, printed = result
    assert code == 2 and "Traceback" not in printed and "Exception ignored" not in printed, printed
    assert all(str(word) in printed.splitlines()[-1] for word in ("error: ", *words)), printed


@pytest.mark.parametrize(("number", "code"), [(KILL, -KILL), (CTRL_C, 130)])
def test_a_stop_before_the_save_is_committed_leaves_the_earlier_model(
    kind, model, use, data, number, code
):
    before = contents(model)
    ended, printed = run(training(kind, data, model), signalled(number, before="ready"))
    assert ended == code and "Traceback" not in printed
    assert contents(model, hidden=False) == before
    assert main(training(kind, data, model)) == 0
    assert len(use(model)[0]) == 2 and not (model / folders.WORK).exists()


def test_a_kill_while_the_files_move_leaves_the_new_model(kind, model, use, data):
    (model / "notes.txt").write_text("mine")
    killed = signalled(KILL, before="*.json", count=2)
    assert run(training(kind, data, model), killed)[0] == -KILL
    assert list(model.glob(".difframan/ready/**/*.json"))
    assert len(use(model)[0]) == 2 and (model / "notes.txt").read_text() == "mine"


def test_a_damaged_checkpoint_is_named(data, tmp_path, capsys):
    command = training("pipeline", data, tmp_path)
    run(command, signalled(KILL, before="unet.safetensors"))
    (checkpoint,) = tmp_path.rglob("vqvae.safetensors")
    whole = checkpoint.read_bytes()
    for damaged in (whole[:-9], whole.replace(b"fingerprint", b"fingerprinz"), b""):
        checkpoint.write_bytes(damaged)
        assert_one_message((main(command), capsys.readouterr().err), checkpoint, "without resuming")


def test_a_killed_evaluation_resumes_to_the_same_report(data, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "fast", PRESETS["fast"].with_schedule(steps=2))
    cut, whole = (["evaluate", str(data), "-o", str(tmp_path / n), *BRIEF] for n in ("a", "b"))
    assert run(cut, signalled(KILL, before="cache/*", count=5))[0] == -KILL
    done = {job: job.stat().st_ino for job in tmp_path.glob("a/.difframan/cache/[!.]*")}
    assert len(done) >= 4 and main(cut) == main(whole) == 0
    assert sum(job.stat().st_ino != inode for job, inode in done.items()) <= 1  # the picture's
    report = contents(tmp_path / "a", hidden=False)
    assert report == contents(tmp_path / "b", hidden=False)

    assert run(cut, signalled(KILL, before="ready"))[0] == -KILL
    assert_one_message(run(cut, disk_full_at(20_000)), tmp_path / "a", "too large")
    assert contents(tmp_path / "a", hidden=False) == report


def test_a_killed_generate_leaves_the_earlier_file_and_no_lasting_draft(saved_pipeline, tmp_path):
    (target := tmp_path / "made.csv").write_text("earlier")
    command = ["generate", str(saved_pipeline), "-o", str(target), "--per-class", "2"]
    assert run(command, signalled(CTRL_C, before="made.csv"))[0] == 130
    assert contents(tmp_path) == {"made.csv": b"earlier"}
    assert run(command, signalled(KILL, before="made.csv"))[0] == -KILL
    assert target.read_text() == "earlier"
    (draft,) = tmp_path.glob(".*")
    os.utime(draft, (0, 0))
    assert main(command) == 0
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("room", [100, 12_000])
def test_a_full_disk_leaves_the_earlier_model(kind, model, data, room):
    before = contents(model)
    assert_one_message(run(training(kind, data, model), disk_full_at(room)), model, "too large")
    assert contents(model, hidden=False) == before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".npz", ".parquet"])
def test_a_full_disk_leaves_the_earlier_file(saved_models, data, tmp_path, suffix):
    (target := tmp_path / f"out{suffix}").write_text("earlier")
    commands = [["generate", saved_models["pipeline"]], ["convert", data]]
    commands += [["identify", saved_models["classifier"], data]] * (suffix != ".npz")
    for command in commands:
        assert_one_message(run([*command, "-o", target], disk_full_at(200)), target, "too large")
        assert contents(tmp_path) == {target.name: b"earlier"}


def test_a_read_only_folder_is_refused_before_any_work(kind, data):
    with public_folder() as home:
        data = shutil.copy(data, home)
        assert main(training(kind, data, home / "model")) == 0  # and imports what the child needs
        before = contents(home)
        for folder in (home / "model", home):
            folder.chmod(0o555)
        for target in (home / "model", home / "new"):
            result = run(training(kind, data, target), unprivileged)
            assert_one_message(result, target, "Permission denied")
            assert "%" not in result[1]
        assert contents(home) == before


def test_a_shipped_model_loads_by_name_from_a_read_only_install(saved_pipeline, monkeypatch):
    with public_folder() as home:
        monkeypatch.setattr(hub, "SHIPPED", home / "shipped")
        monkeypatch.chdir(home)
        shipped = shutil.copytree(saved_pipeline, hub.SHIPPED / "broth")
        Path("out").mkdir()
        Path("out").chmod(0o777)
        for path in (shipped, *shipped.rglob("*")):
            path.chmod(0o555)
        assert main(["generate", "broth", "-o", "out/a.csv"]) == 0
        assert run(["generate", "broth", "-o", "out/b.csv"], unprivileged)[0] == 0
        assert Path("out/a.csv").read_bytes() == Path("out/b.csv").read_bytes()
        closed = run(["generate", "broth", "-o", shipped / "c.csv"], unprivileged)
        assert_one_message(closed, "open to writing")

        with pytest.raises(DiffRamanError, match="comes with: broth"):
            DiffRamanPipeline.from_pretrained("borth")
        Path("broth").mkdir()
        assert hub.locate("broth") == Path("broth")


def test_a_second_run_into_a_folder_is_refused(kind, model, data, capsys):
    before, ended = contents(model), []
    with folders.claim(model, kind):
        second = threading.Thread(target=lambda: ended.append(main(training(kind, data, model))))
        second.start()
        second.join()
    assert_one_message((*ended, capsys.readouterr().err), "Another run")
    assert contents(model) == before


def test_two_writes_to_one_file_leave_the_later_whole_and_as_private(tmp_path):
    (target := tmp_path / "out.csv").touch(0o600)
    with atomic_file(target) as first:
        first.write_text("first")
        with atomic_file(target) as second:
            second.write_text("second")
    assert contents(tmp_path) == {"out.csv": b"first"}
    assert target.stat().st_mode & 0o777 == 0o600
