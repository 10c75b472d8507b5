"""What the factors leave over: its colour, its size along the axis, and the decoder's loss."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn

from ...models import RamanVQModel
from ...models.factor import TINY, measure_envelope
from ...models.filterbank import (
    FINE_REGIONS,
    mirrored_rfft,
    pool,
    scale_centres,
    scale_filters,
    split_scales,
    upsample,
)

MAX_VALUES = 2**19  # intensities; enough for the profile and the colour


def fit_profile(detail: Tensor) -> Tensor:
    """The size of the detail at each scale and point, relative to its envelope."""
    scales = split_scales(_subsample(detail))
    widths = 0.6 / scale_centres(detail.shape[1])

    def profile(relative_energy: Tensor) -> Tensor:
        means = relative_energy.mean(0).numpy()
        smooth = [gaussian_filter1d(*pair) for pair in zip(means, widths, strict=True)]
        return torch.from_numpy(np.stack(smooth)).clamp(min=1e-8).sqrt()

    energy = scales.square() + TINY
    first = profile(energy / energy.mean(2, keepdim=True))
    return profile(energy / upsample(2 * measure_envelope(scales / first), detail.shape[1]).exp())


def fit_filters(detail: Tensor, frequencies: int) -> Tensor:
    """For each scale, the filter that gives white noise the detail's colour and variance 1."""
    points, grid = detail.shape[1], np.linspace(0, 1, frequencies)
    own_grid = np.linspace(0, 1, points + 1)
    power = mirrored_rfft(_subsample(detail)).abs().double().numpy() ** 2 + TINY
    # Spectra differ in their level at each scale, and the loudest must not set the colour.
    bank = scale_filters(points, own_grid)
    levels = np.log(power @ bank.T**2)
    power = (power / np.exp((levels - levels.mean(0)) @ bank)).mean(0)
    index = np.arange(len(power))
    reach = 1 + (0.15 * index).astype(int)
    low, high = (index - reach).clip(min=0), (index + reach + 1).clip(max=len(power))
    above = np.r_[power[::-1].cumsum()[::-1], 0]  # from the quiet end, where rounding would show
    colour = np.interp(
        grid, own_grid, np.sqrt((above[low] - above[high]).clip(min=0) / (high - low))
    )
    filters = scale_filters(points, grid) * (colour + TINY)
    # Each frequency gets a complex number, whose variance is 2.
    return torch.from_numpy(filters / np.sqrt(2 * (filters**2).mean(1, keepdims=True))).float()


def _subsample(detail: Tensor) -> Tensor:
    return detail[:: 1 + detail.numel() // MAX_VALUES]


def local_energy(rows: Tensor, profile: Tensor) -> Tensor:
    """Shape (n, SCALES, FINE_REGIONS), in the units of the envelope."""
    return pool((split_scales(rows) / profile).square(), FINE_REGIONS) + TINY


class EnvelopeLoss(nn.Module):
    """Eq. 3, with a reconstruction term for what the decoder predicts: the detail's local energy.

    That term is the Itakura–Saito divergence, which is the likelihood of Gaussian detail. It is
    taken for the detail alone, and for the whole spectrum, since the factors hold some noise too.
    """

    def __init__(self, vqvae: RamanVQModel) -> None:
        super().__init__()
        self.vqvae = vqvae

    def forward(
        self, latents: Tensor, labels: Tensor, detail: Tensor, smooth: Tensor, whole: Tensor
    ) -> Tensor:
        decoder = self.vqvae.decoder
        codebook_terms = self.vqvae.quantize(latents)[1]
        envelope = decoder.envelope(latents, labels, decoder.features(latents, labels))
        energy = (2 * envelope.float()).exp() + TINY
        of_detail, of_whole = _divergence(detail / energy), _divergence(whole / (smooth + energy))
        return codebook_terms + of_detail + of_whole


def _divergence(ratios: Tensor) -> Tensor:
    ratios = ratios.clamp(1e-3, 30)  # one leftover ray must not rule a batch
    return (ratios - ratios.log() - 1).mean()
