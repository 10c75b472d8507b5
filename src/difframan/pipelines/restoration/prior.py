"""What the diffusion model expects of a measured spectrum, as a Gaussian for each one."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor

from ...models.factor import FactorDecoder
from ...models.filterbank import pool, upsample

MAX_COMPONENTS, MAX_ROWS = 40, 1000  # and the draws that they are found from
BAND_SCALES = slice(1, 4)  # between the background and the noise
NEIGHBOURS = 24  # the draws that are averaged for one spectrum


class Gaussians(NamedTuple):
    """spectrum = mean + scores @ components + detail, for each of n spectra."""

    mean: np.ndarray  # (n, points)
    components: np.ndarray  # (components, points)
    score_variance: np.ndarray  # (n, components)
    detail_power: np.ndarray  # (n, points): the variance of each cosine of the detail
    detail_profile: np.ndarray  # (n, points): the log of its variance at each point, about 0


@dataclass(frozen=True)
class Prior:
    """Draws of the diffusion model. Those most like a spectrum say what to expect of it."""

    labels: Tensor  # (draws,)
    log_gains: Tensor  # (draws,)
    mean: Tensor  # (points,): the mean shape
    components: Tensor  # (components, points), orthonormal
    scores: Tensor  # (draws, components)
    envelopes: Tensor  # (draws, SCALES, FINE_REGIONS): the detail's variance, at a gain of 1
    filters: Tensor  # (SCALES, points): the amplitude of each cosine, at each scale

    @classmethod
    def from_latents(cls, decoder: FactorDecoder, latents: Tensor, labels: Tensor) -> Self:
        device = decoder.shapes.device  # with CPU offloading, not the UNet's
        latents, labels = latents.to(device), labels.to(device)
        features = decoder.features(latents, labels)
        envelopes = (2 * decoder.envelope(latents.to(decoder.shapes), labels, features)).exp()
        envelopes *= pool(decoder.profile.float().square(), envelopes.shape[2])
        shapes = decoder.shapes[labels] + features.scores @ decoder.loadings.float()
        shapes, gains = _standardised(shapes.cpu())
        deviations = (shapes - shapes.mean(0)).double()
        some = deviations[:MAX_ROWS]
        variances, mixes = torch.linalg.eigh(some @ some.T)
        kept = (variances > 1e-9 * len(some)).nonzero()[-MAX_COMPONENTS:, 0]
        components = (mixes[:, kept] / variances[kept].sqrt()).T @ some
        filters = torch.nn.functional.interpolate(
            decoder.filters[None].float().cpu(), decoder.points, mode="linear", align_corners=True
        )
        return cls(
            labels.cpu(),
            (features.gain.cpu() * gains).log()[:, 0],
            shapes.mean(0),
            components.float(),
            (deviations @ components.T).float(),
            envelopes.cpu() / gains[..., None] ** 2,
            2**0.5 * filters[0],
        )

    def near(self, rows: np.ndarray, labels: Tensor | None) -> Gaussians:
        """The Gaussian of the draws that are most like each row, in shape and brightness."""
        shapes, gains = _standardised(torch.from_numpy(rows).float())
        distances = torch.cdist((shapes - self.mean) @ self.components.T, self.scores).square()
        distances /= self.scores.square().mean(0).sum() + 1e-12
        distances += (gains.log() - self.log_gains).square() / (self.log_gains.var() + 0.1)
        if labels is not None:
            distances += 1e6 * (labels[:, None] != self.labels)
        nearest = distances.topk(NEIGHBOURS, largest=False).indices
        weights = torch.zeros_like(distances).scatter_(1, nearest, 1 / NEIGHBOURS)

        envelopes = (weights @ self.envelopes.flatten(1)).view(-1, *self.envelopes.shape[1:])
        levels = envelopes.mean(2)
        power = (gains * levels.sqrt() @ self.filters).square()
        bands = envelopes[:, BAND_SCALES].sum(1)
        profile = upsample((bands / bands.mean(1, keepdim=True)).log(), rows.shape[1])
        mean = gains * (self.mean + weights @ self.scores @ self.components)
        # The offset and the gain are free, as an exposure may be of any length.
        free = torch.stack([torch.ones_like(self.mean), self.mean]) / len(self.mean) ** 0.5
        variances = torch.cat(
            [torch.full((2,), float(len(self.mean))), self.scores.square().mean(0)]
        )
        arrays = mean, torch.cat([free, self.components]), gains**2 * variances, power, profile
        gaussians = Gaussians(*(array.double().numpy() for array in arrays))
        return gaussians._replace(mean=gaussians.mean + rows.mean(1, keepdims=True))


def _standardised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Rows with mean 0 and, were they smoothed, variance 1; and what they were divided by."""
    gains = torch.from_numpy(uniform_filter1d(rows.numpy(), 7)).std(1, keepdim=True).clamp(min=1e-7)
    return (rows - rows.mean(1, keepdim=True)) / gains, gains
