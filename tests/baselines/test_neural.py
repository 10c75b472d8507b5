"""The learnt baselines, on a distribution that is known."""

import numpy as np
import pytest

from difframan import DiffRamanError, SpectraSet
from difframan.baselines import ConditionalDCGAN, ConditionalVAE, PixelDDPM

AXIS = np.linspace(400, 1800, 1024)
HEIGHTS, DEVIATION = {"low": 0.48, "high": 0.52}, 0.01
BAND = (AXIS > 700) & (AXIS < 1600)
TINY = [
    ConditionalVAE(epochs=1, channels=4),
    ConditionalDCGAN(epochs=1, channels=4),
    PixelDDPM(epochs=1, channels=(8,) * 4, inference_steps=50),
]


def plateaus(per_class, noise=0.05):
    """A noisy plateau of normal height, between fixed ends that keep Eq. 1 from rescaling it."""
    labels = np.repeat(list(HEIGHTS), per_class)
    rng = np.random.default_rng(0)
    heights = rng.normal([HEIGHTS[name] for name in labels], DEVIATION)
    shapes = rng.normal(heights[:, None], noise, (len(labels), len(AXIS))) * BAND + (AXIS < 500)
    return SpectraSet(100 + 50 * shapes, AXIS, labels)


@pytest.mark.parametrize(
    ("generator", "noise"),
    [
        (ConditionalVAE(100, learning_rate=1e-2, latents=2, channels=2), 0.05),
        (ConditionalDCGAN(200, learning_rate=1e-2, latents=16, channels=2), 0.05),
        (PixelDDPM(20, 4, 1e-2, channels=(16, 16), inference_steps=50), 0.03),
    ],
    ids=["cVAE", "cDCGAN", "DDPM"],
)
def test_each_learns_the_mean_and_spread_of_each_class(generator, noise):
    made = generator.fit(plateaus(32, noise)).sample(16)
    heights = (made.spectra[:, BAND].mean(axis=1) - 100) / 50
    for name, height in HEIGHTS.items():
        own = heights[made.labels == name]
        # A generator that ignored the label would be 0.02 off.
        assert own.mean() == pytest.approx(height, abs=0.015)
        assert 0.25 * DEVIATION < own.std() < 2.5 * DEVIATION


@pytest.mark.parametrize("generator", TINY, ids=lambda generator: type(generator).__name__)
def test_the_seed_fixes_the_spectra(generator):
    data = plateaus(3)
    first, again, other = (generator.fit(data, seed).sample(2) for seed in (1, 1, 2))
    assert np.array_equal(first.spectra, again.spectra)
    assert not np.array_equal(first.spectra, other.spectra)
    assert first.synthetic.all() and first.labels.tolist() == ["high", "high", "low", "low"]
    assert generator.weight_bytes() >= 4 * sum(w.numel() for w in generator.network_.parameters())
    with pytest.raises(DiffRamanError, match="Too few spectra"):
        generator.fit(data[:4])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ConditionalVAE, {"epochs": 0}),
        (ConditionalVAE, {"latents": 1.5}),
        (ConditionalDCGAN, {"learning_rate": -1}),
        (PixelDDPM, {"channels": (12,)}),
        (PixelDDPM, {"channels": 16}),
        (PixelDDPM, {"channels": ()}),
        (PixelDDPM, {"inference_steps": 2}),
    ],
)
def test_bad_settings_are_refused(kind, settings):
    with pytest.raises(DiffRamanError):
        kind(**settings)
