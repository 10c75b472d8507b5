"""Splitting spectra by scale and by region, as a spectrogram splits sound."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

SCALES = 6  # from the background to the noise, about an octave and a quarter apart
REGIONS = 16  # along the axis: the width of the latents
FINE_REGIONS = 64  # the same, as the decoder refines them


def scale_centres(points: int) -> np.ndarray:
    """The middle frequency of each scale, as a share of the Nyquist frequency."""
    return np.geomspace(min(1 / 96, 10 / points), 0.75, SCALES)


def scale_filters(points: int, frequencies: np.ndarray) -> np.ndarray:
    """The gain of each scale at these frequencies, shape (SCALES, frequencies). They sum to 1."""
    logs, centres = np.log(frequencies + 0.5 / points), np.log(scale_centres(points))
    return np.sin(np.pi / 2 * np.stack([np.interp(logs, centres, e) for e in np.eye(SCALES)])) ** 2


def mirrored_rfft(rows: Tensor) -> Tensor:
    """The Fourier transform of rows beside their mirror images, which have no step at the ends."""
    return torch.fft.rfft(torch.cat([rows, rows.flip(-1)], -1).float())


def split_scales(rows: Tensor) -> Tensor:
    """Shape (n, points) to (n, SCALES, points), which sums back to `rows`."""
    points = rows.shape[-1]
    filtered = mirrored_rfft(rows)[:, None] * _mirrored_filters(points, rows.device)
    return torch.fft.irfft(filtered)[..., :points]


def pool(values: Tensor, regions: int) -> Tensor:
    """Local means in overlapping regions: shape (..., points) to (..., regions)."""
    windows = _windows(values.shape[-1], regions, values.device)
    return values @ windows.T / windows.sum(1)


def upsample(values: Tensor, points: int) -> Tensor:
    """Smooth interpolation: shape (..., regions) to (..., points)."""
    return values @ _windows(points, values.shape[-1], values.device)


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def _mirrored_filters(points: int, device: torch.device) -> Tensor:
    filters = scale_filters(points, np.linspace(0, 1, points + 1))
    return torch.tensor(filters, dtype=torch.float32, device=device)


@lru_cache(maxsize=16)
@torch.inference_mode(False)
def _windows(points: int, regions: int, device: torch.device) -> Tensor:
    """Gaussians that sum to 1 at each point, shape (regions, points)."""
    position = (torch.arange(points, device=device) + 0.5) * regions / points - 0.5
    windows = (-2 * (position - torch.arange(regions, device=device)[:, None]) ** 2).softmax(0)
    return windows * (windows > 1e-8)  # denormal numbers are slow
