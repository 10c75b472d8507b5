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
from accelerate import Accelerator
from safetensors.torch import load_file

from difframan import DiffRamanError, DiffRamanPipeline, RamanVQModel, read_spectra
from difframan.cli import main, run
from difframan.saving.folders import WORK
from difframan.training import FAST, Run, train_pipeline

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


@pytest.mark.parametrize("fatal", ["vqvae", "unet"])
def test_a_run_stopped_in_either_stage_resumes_to_the_same_weights(npz, tmp_path, fatal):
    class Tracker(Accelerator):
        """Ctrl-C, at the moment when the stage's loss is logged for the second time."""

        def log(self, values, step):
            if f"{fatal}/loss" in values and step == 10:
                raise KeyboardInterrupt

    data, recipe = read_spectra(npz), FAST.with_schedule(steps=20)
    with pytest.raises(KeyboardInterrupt):
        train_pipeline(data, recipe, Run(0, Tracker(), tmp_path, 5))
    assert (tmp_path / f"{fatal}.safetensors").exists()
    with pytest.raises(DiffRamanError, match="other data, settings, seed"):
        train_pipeline(data, recipe, Run(1, None, tmp_path, 5, resume=True))
    resumed = train_pipeline(data, recipe, Run(0, None, tmp_path, 5, resume=True))
    whole = train_pipeline(data, recipe)
    for part in ("vqvae", "unet"):
        found, expected = (getattr(pipe, part).state_dict() for pipe in (resumed, whole))
        torch.testing.assert_close(found, expected, atol=0, rtol=0)


def test_each_training_has_its_own_precision(npz, tmp_path):
    for name, precision in enumerate(["no", "bf16", "no"]):
        assert train(npz, tmp_path / str(name), "--mixed_precision", precision) == 0
    assert weights(tmp_path / "0") == weights(tmp_path / "2") != weights(tmp_path / "1")


def test_a_full_gpu_is_one_message(capsys):
    def fill(options):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    assert run(fill, None) == 2
    assert "--device cpu" in capsys.readouterr().err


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
    old = RamanVQModel.from_pretrained(EXAMPLES.parent / "tests/format_1/fast/vqvae")
    with pytest.raises(DiffRamanError, match="format 1"):
        train_pipeline(tiny_data, vqvae=old)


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
    gap = (one["conv_in.weight"] - two["conv_in.weight"]).abs().mean()
    assert 1e-4 < gap < 0.5 * one["conv_in.weight"].abs().mean()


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


@pytest.mark.parametrize("rate", ["30", "1e9"])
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
