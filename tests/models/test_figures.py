import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from difframan.models.figures import LosslessCodec, PaperCodec
from difframan.models.filterbank import pool, split_scales, upsample


@given(points=st.integers(64, 2000), spread=st.sampled_from([0.01, 1.5]), seed=st.integers(0, 99))
def test_lossless_figures_round_trip(points, spread, seed):
    rng = np.random.default_rng(seed)
    spectra = rng.lognormal(0, spread, (6, 1)) * rng.uniform(100, 900, points) + rng.normal(
        size=(6, points)
    )
    classes = np.arange(6) % 2
    codec = LosslessCodec.fit(spectra, classes)
    figures = codec.encode(spectra)
    assert (figures.min(), figures.max()) == pytest.approx((0, 255), abs=1e-9)
    np.testing.assert_allclose(codec.decode(figures, classes, None), spectra, atol=1e-6)


@pytest.mark.parametrize("family", [LosslessCodec, PaperCodec])
def test_tensors_and_arrays_give_the_same_spectra(family):
    spectra, classes = np.random.default_rng(0).lognormal(size=(4, 90)), np.arange(4) % 2
    codec, draws = family.fit(spectra, classes), np.linspace(0, 1, 4)
    arrays = codec.decode(codec.encode(spectra), classes, draws)
    tensors = codec.decode(
        codec.encode(torch.tensor(spectra)), *map(torch.tensor, (classes, draws))
    )
    np.testing.assert_allclose(tensors, arrays)


@given(points=st.integers(64, 3000), seed=st.integers(0, 99))
def test_the_scales_sum_to_the_spectrum_and_regions_keep_a_constant(points, seed):
    rows = torch.randn(2, points, generator=torch.Generator().manual_seed(seed))
    torch.testing.assert_close(split_scales(rows).sum(1), rows, atol=1e-4, rtol=0)
    torch.testing.assert_close(upsample(pool(torch.ones(points), 16), points), torch.ones(points))
