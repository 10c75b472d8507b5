import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from difframan import DiffRamanError, DiffRamanPipeline, RamanVQModel, read_spectra
from difframan.cli import main
from difframan.saving.folders import WORK
from difframan.training import FAST, Run, Schedule, train_pipeline
from difframan.training.loop import _batch, fit

EXAMPLES = Path(__file__).parents[2] / "examples"
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch"]
BRIEF = FAST.with_schedule(steps=10)


@pytest.fixture
def npz(tiny_data, tmp_path):
    return str(tiny_data.save(tmp_path / "data.npz"))


def weights(folder):
    return [path.read_bytes() for path in sorted(Path(folder).glob("[uv]*/*.safetensors"))]


def train(npz, folder, *flags):
    return main(["train", npz, "-o", str(folder), "--max_train_steps", "20", *flags])


def test_the_seed_decides_the_model_and_spares_the_callers_random_numbers(npz, tmp_path):
    state = torch.get_rng_state()
    for name, seed in ("a0", "b0", "c1"):
        assert train(npz, tmp_path / name, "--seed", seed, "--resume") == 0
    assert torch.equal(state, torch.get_rng_state())
    assert len(weights(tmp_path / "a")) == 2
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")
    assert not (tmp_path / "a" / WORK).exists()


@given(count=st.integers(1, 200), size=st.integers(1, 64), epoch=st.integers(0, 5))
def test_an_epoch_takes_each_row_once(count, size, epoch):
    batches = -(-count // size)
    rows = [_batch(count, size, epoch * batches + index, seed=0) for index in range(batches)]
    assert sorted(torch.cat(rows).tolist()) == list(range(count))
    assert max(map(len, rows)) <= size


def test_the_loop_finds_the_least_squares_solution():
    class Regression(torch.nn.Linear):
        def forward(self, x, y):
            return (super().forward(x) - y).square().mean()

    x, y = torch.randn(2, 64, 3, generator=torch.Generator().manual_seed(0))
    model = Regression(3, 3, bias=False)
    fit(model, (x, y), Schedule(300, 64, 0.05, anneal=True), Run(), "line")
    torch.testing.assert_close(model.weight.T, torch.linalg.lstsq(x, y).solution, atol=1e-3, rtol=0)


@pytest.mark.parametrize("fatal_step", [2, 13, 21, 38])
def test_a_run_stopped_in_either_stage_resumes_to_the_same_weights(
    npz, tmp_path, monkeypatch, fatal_step
):
    assert train(npz, tmp_path / "whole") == 0
    steps, backward = [], torch.Tensor.backward

    def mortal(loss):
        steps.append(loss)
        if len(steps) == fatal_step:
            raise KeyboardInterrupt
        backward(loss)

    monkeypatch.setattr(torch.Tensor, "backward", mortal)
    assert train(npz, tmp_path / "cut", "--checkpointing_steps", "5") == 130
    if fatal_step > 5:
        assert train(npz, tmp_path / "cut", "--resume", "--seed", "1") == 2
    assert train(npz, tmp_path / "cut", "--resume") == 0
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    assert len(steps) == 40 + (fatal_step - 1) % 5 + 1  # only the unsaved steps were done again


def test_a_killed_script_holds_its_folder_and_then_resumes(npz, tmp_path, capsys):
    flags = ["--max_train_steps", "300", "--checkpointing_steps", "3"]
    cut = tmp_path / "cut"
    command = [sys.executable, EXAMPLES / "train_ddpm.py", "--dataset", npz, "--output_dir", cut]
    with subprocess.Popen([*command, *flags], stderr=subprocess.DEVNULL) as script:
        while not (cut / WORK / "checkpoints/unet.safetensors").exists():
            assert script.poll() is None
            time.sleep(0.01)
        second_run = train(npz, cut)
        script.kill()
    assert second_run == 2
    assert "Another run" in capsys.readouterr().err
    assert not weights(cut)
    assert train(npz, cut, *flags[:2], "--resume_from_checkpoint", "latest") == 0
    assert train(npz, tmp_path / "whole", *flags[:2]) == 0
    assert weights(cut) == weights(tmp_path / "whole")


def test_two_scripts_in_turn_give_the_model_of_one(npz, tmp_path):
    command = [EXAMPLES / "train_vqvae.py", "--dataset", npz, "--max_train_steps", "20"]
    subprocess.run([sys.executable, *command, "--output_dir", tmp_path / "vq"], check=True)
    assert RamanVQModel.from_pretrained(tmp_path / "vq").config.num_class_embeds == 3
    assert train(npz, tmp_path / "two", "--vqvae", str(tmp_path / "vq")) == 0
    assert train(npz, tmp_path / "one") == 0
    assert weights(tmp_path / "two") == weights(tmp_path / "one")


def test_a_vqvae_of_other_classes_or_another_preset_is_refused(pipe, tiny_data):
    with pytest.raises(DiffRamanError, match="same classes"):
        train_pipeline(tiny_data[:16], BRIEF, vqvae=pipe.vqvae)
    with pytest.raises(DiffRamanError, match="preset 'paper'"):
        train_pipeline(tiny_data, "paper", vqvae=pipe.vqvae)


def test_without_data_the_script_trains_on_simulated_spectra_logs_and_pushes(hub, tmp_path):
    flags = "--max_train_steps 2 --mixed_precision bf16 --report_to tensorboard --push_to_hub"
    command = [*LAUNCH, EXAMPLES / "train_ddpm.py", *flags.split(), "--hub_model_id", "lab/script"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "simulated spectra" in done.stderr
    assert hub.repos["lab/script"].private
    assert len(DiffRamanPipeline.from_pretrained("lab/script").labels) == 30
    (log,) = tmp_path.rglob("events.*")
    assert b"unet/loss" in log.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_cpu_ranks_train_one_model(npz, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ranks = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}"
    script = [EXAMPLES / "train_ddpm.py", "--dataset", npz, "--max_train_steps", "20"]
    done = subprocess.run(
        [*LAUNCH, *ranks.split(), *script, "--output_dir", tmp_path / "two"],
        env=os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Saved") == 1
    assert train(npz, tmp_path / "one") == 0
    one, two = (load_file(next(tmp_path.glob(f"{n}/unet/*.safetensors"))) for n in ("one", "two"))
    # The same start, but the second rank's batches moved it elsewhere.
    gap = (one["body.enter.weight"] - two["body.enter.weight"]).abs().mean()
    assert 1e-4 < gap < 0.3 * one["body.enter.weight"].abs().mean()


def constant_row(data):
    spectra = data.spectra.copy()
    spectra[4] = 7
    return replace(data, spectra=spectra)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (constant_row, "Spectrum 5 is constant"),
        (lambda d: replace(d, spectra=np.where(d.spectra == 1, np.nan, d.spectra)), "NaN"),
        (lambda d: d[:17], "Too few spectra of 'simulated-02'"),
        (lambda d: d[[*range(17), 16, 16]], "Too few spectra of 'simulated-02'"),
        (lambda d: replace(d, labels=None), "needs labels"),
        (lambda d: replace(d, labels=["", *d.labels[1:]]), "Spectrum 1 has no label"),
        (lambda d: replace(d, synthetic=np.ones(24, bool)), "no real spectra"),
        (lambda d: replace(d, spectra=d.spectra[:, :63], wavenumbers=d.wavenumbers[:63]), "64 to"),
    ],
)
def test_bad_data_is_named(tiny_data, spoil, message):
    with pytest.raises(DiffRamanError, match=message):
        train_pipeline(spoil(tiny_data), BRIEF)


@pytest.mark.parametrize("rate", ["1", "1e9"])
def test_a_diverging_loss_leaves_the_earlier_model(npz, tmp_path, capsys, rate):
    assert train(npz, tmp_path / "model") == 0
    before = weights(tmp_path / "model")
    assert train(npz, tmp_path / "model", "--learning_rate", rate) == 2
    assert "diverged" in capsys.readouterr().err
    assert weights(tmp_path / "model") == before


def test_the_logs_of_a_failed_run_do_not_block_the_next(npz, tmp_path):
    assert (
        train(npz, tmp_path / "model", "--report_to", "tensorboard", "--learning_rate", "1e9") == 2
    )
    assert (tmp_path / "model/logs").exists()
    assert train(npz, tmp_path / "model") == 0


def test_a_folder_that_holds_something_else_is_left_alone(npz, tmp_path, capsys):
    assert train(npz, tmp_path) == train(npz, npz) == 2
    assert "already holds something else (data.npz)" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [Path(npz)]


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
