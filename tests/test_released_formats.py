"""What a release saved must open in every later one. Never write a tests/format_*/ folder again.

The classifier's counterparts are in tests/identification/. All come from simulated spectra.
"""

from pathlib import Path

import numpy as np
import pytest
import torch

from difframan import DiffRamanPipeline, read_spectra
from difframan.pipelines.style import FOR_TRAINING
from difframan.saving.hub import SHIPPED


@pytest.fixture(params=["format_1", "format_2"])
def folder(request):
    return Path(__file__).with_name(request.param)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_saved_pipeline_gives_the_same_spectra(folder, preset, tmp_path):
    DiffRamanPipeline.from_pretrained(folder / preset).save_pretrained(tmp_path)
    for source in (folder / preset, tmp_path):
        check_pipeline(DiffRamanPipeline.from_pretrained(source), folder, preset)


def check_pipeline(pipe, folder, preset):
    made = pipe(
        None, 2, 100 if preset == "paper" else None, generator=torch.Generator().manual_seed(0)
    )
    assert made.labels.tolist() == ["007", "007", "β strain", "β strain"]
    np.testing.assert_allclose(made.spectra, np.load(folder / f"{preset}.npy"), rtol=1e-3)


@pytest.mark.parametrize("suffix", ["csv", "npz", "parquet", "xlsx"])
def test_saved_spectra_open_whole(folder, suffix):
    data = read_spectra(folder / f"spectra.{suffix}")
    np.testing.assert_array_equal(data.wavenumbers, 400.5 + 8 * np.arange(160))
    np.testing.assert_array_equal(data.spectra, np.arange(480).reshape(3, 160) ** 2 % 97 / 8)
    assert data.labels.tolist() == ["007", "β strain", "=1+1"]
    assert data.groups.tolist() == ["day 1", "day 2", "day 2"]
    assert data.synthetic.tolist() == [False, False, True]
    assert data.columns["operator"].tolist() == ["a", "b", "a"]
    if folder.name == "format_2":
        assert data.restored.tolist() == [False, True, False]


def test_the_shipped_model_is_small_credited_and_makes_bacteria():
    folder = SHIPPED / "wound-bacteria"
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 3_000_000
    card = Path(__file__).parents[1] / "model_cards/wound-bacteria/README.md"
    assert (folder / "README.md").read_bytes() == card.read_bytes()

    pipe = DiffRamanPipeline.from_pretrained("wound-bacteria")
    out = pipe(None, 100, generator=torch.Generator().manual_seed(0))
    assert len(pipe.labels) == 6 and out.wavenumbers.min() >= 200
    assert pipe(**FOR_TRAINING).spectra.min() >= 0

    def level(shift):
        near = abs(out.wavenumbers - shift) < 10
        return np.median(out.spectra[:, near].mean(1).reshape(6, 100), axis=1)

    # CH2 bending, amide I and C-H stretching stand above the gaps on both sides, in every species.
    for before, band, after in ((1400, 1450, 1500), (1500, 1660, 1800), (2750, 2935, 3100)):
        assert (level(band) > (level(before) + level(after)) / 2).all()
