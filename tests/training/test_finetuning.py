from dataclasses import replace
from pathlib import Path

import pytest
import torch

from difframan import DiffRamanError, DiffRamanPipeline
from difframan.cli import main
from difframan.datasets.simulated import simulate
from difframan.training import FAST, PAPER, Run, train_pipeline

FORMAT_1 = Path(__file__).parents[1] / "format_1/fast"


def test_the_papers_networks_start_from_the_bases_weights(tiny_data, tmp_path):
    small = replace(PAPER, vqvae={"channels": 8}, unet={"block_out_channels": (8, 8)})
    old = train_pipeline(tiny_data, small.with_schedule(steps=1))
    other = simulate(3, classes=2, points=70)
    new = train_pipeline(other, small.with_schedule(steps=0), Run(seed=1), base=old)
    assert torch.equal(new.unet.conv_in.weight, old.unet.conv_in.weight)
    assert torch.equal(new.vqvae.quantize.embedding.weight, old.vqvae.quantize.embedding.weight)
    assert new(num_inference_steps=100).spectra.shape == (2, 70)
    with pytest.raises(DiffRamanError, match="preset 'fast'"):
        train_pipeline(other, base=old)


def test_a_fast_model_starts_from_the_bases_weights_and_the_new_statistics(pipe):
    other, untrained = simulate(6, classes=2, points=70), FAST.with_schedule(steps=0)
    tuned, fresh = (train_pipeline(other, untrained, base=base) for base in (pipe, None))
    assert torch.equal(tuned.unet.conv_in.weight, pipe.unet.conv_in.weight)
    made = [
        p(None, 300, generator=torch.Generator().manual_seed(0)).spectra for p in (tuned, fresh)
    ]
    torch.testing.assert_close(*made)


def test_the_command_fine_tunes_from_either_format(saved_pipeline, tmp_path):
    data = simulate(4, classes=2, points=70).save(tmp_path / "few.npz")
    for base in (saved_pipeline, FORMAT_1):
        flags = ["-o", tmp_path / "new", "--from", base, "--max_train_steps", 1]
        assert main(list(map(str, ["train", data, *flags]))) == 0
        assert DiffRamanPipeline.from_pretrained(tmp_path / "new").config.training["fine_tuned"]
