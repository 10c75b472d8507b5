"""The encoder and decoder of the `fast` preset.

    spectrum = offset + gain × (class shape + scores @ loadings + detail)

The detail is what the factors miss in a spectrum that they were not fitted on. The latents hold
its envelope, which is its size at each scale in each region, and the decoder fills that envelope
with fresh noise. `training.fast` fits the buffers.
"""

from typing import NamedTuple

import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, pad

from .base import Checkpointable
from .figures import fold
from .filterbank import FINE_REGIONS, REGIONS, SCALES, pool, split_scales, upsample

# The first three rows of the latents hold the envelope, and the last one the global features:
# the gain, the offset, the level of each scale, and the scores.
LATENT_SHAPE = (2, SCALES // 2 + 1, REGIONS)
LOCAL_SIZE, GLOBAL_SIZE = SCALES * REGIONS, 2 * REGIONS
MAX_FACTORS = GLOBAL_SIZE - 2 - SCALES
KNOTS, LAST_KNOT = 9, 2.4  # of the quantile transform, in standard deviations
TINY = 1e-20


class Features(NamedTuple):
    """Spectra in the terms of the model, before they are standardised into latents."""

    offset: Tensor  # (n, 1)
    gain: Tensor  # (n, 1)
    scores: Tensor  # (n, factors)
    envelope: Tensor  # (n, SCALES, REGIONS): the log of the detail's size, in units of the gain

    def to_vectors(self) -> Tensor:
        """Shape (n, LOCAL_SIZE + GLOBAL_SIZE)."""
        log_gain, levels = self.gain.log(), self.envelope.mean(2)
        local = (self.envelope - levels[..., None]).flatten(1)
        scores = pad(self.scores, (0, MAX_FACTORS - self.scores.shape[1]))
        # Levels are absolute, because a detector's noise does not follow the signal.
        return torch.cat([local, log_gain, self.offset, levels + log_gain, scores], 1)

    @classmethod
    def from_vectors(cls, vectors: Tensor, factors: int) -> "Features":
        sizes = [LOCAL_SIZE, 1, 1, SCALES, MAX_FACTORS]
        local, log_gain, offset, levels, scores = vectors.split(sizes, 1)
        envelope = local.unflatten(1, (SCALES, REGIONS)) + (levels - log_gain)[..., None]
        return cls(offset, log_gain.exp(), scores[:, :factors], envelope)


def to_grid(vectors: Tensor) -> Tensor:
    """Feature vectors, shape (n, features), laid out as latents."""
    return vectors.unflatten(1, (-1, 2, REGIONS)).transpose(1, 2)


def brightness(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's offset (its lowest fifth) and gain (its mean distance from that), shape (n, 1)."""
    smooth = avg_pool1d(rows, 8, 4)
    offset = smooth.topk(smooth.shape[1] // 5, largest=False).values.mean(1, keepdim=True)
    return offset, (rows - offset).abs().mean(1, keepdim=True).clamp(min=1e-7)


def measure_envelope(scales: Tensor) -> Tensor:
    """The log of the local size of detail, given by scale with shape (n, SCALES, points)."""
    energy = scales.square() + TINY
    envelope = pool(energy, REGIONS).log() / 2
    # The regions overlap, which blurs. A second pass puts back what the first one missed.
    return (
        envelope + pool(energy / upsample(2 * envelope, energy.shape[2]).exp(), REGIONS).log() / 2
    )


class FactorStatistics(Checkpointable):
    """The closed-form statistics, of which the encoder and the decoder each hold a copy."""

    shapes: Tensor  # (classes, points): each class's mean, at offset 0 and gain 1
    loadings: Tensor  # (factors, points), orthonormal
    profile: Tensor  # (SCALES, points): the detail's size at each point, relative to its envelope
    quantiles: Tensor  # (features, KNOTS): they map each feature to a standard normal one
    class_means: Tensor  # (classes, features), after that map
    deviations: Tensor  # (features,): their standard deviation within a class

    def __init__(self, points: int, factors: int, classes: int) -> None:
        super().__init__()
        size, self.points = LOCAL_SIZE + GLOBAL_SIZE, points
        self.register_buffer("shapes", torch.zeros(classes, points))
        self.register_buffer("loadings", torch.eye(factors, points))
        self.register_buffer("profile", torch.ones(SCALES, points))
        self.register_buffer("quantiles", torch.linspace(-1, 1, KNOTS).repeat(size, 1))
        self.register_buffer("class_means", torch.zeros(classes, size))
        self.register_buffer("deviations", torch.ones(size))

    def brightness(self, figures: Tensor) -> tuple[Tensor, Tensor]:
        return brightness(figures.flatten(1)[:, : self.points].float())


class FactorEncoder(FactorStatistics):
    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        offset, gain = self.brightness(figures)
        deviations = (figures.flatten(1)[:, : self.points] - offset) / gain - self.shapes[labels]
        scores = deviations @ self.loadings.float().T
        detail = split_scales(deviations - scores @ self.loadings.float()) / self.profile
        features = Features(offset, gain, scores, measure_envelope(detail))
        return self.standardise(features, labels).to(figures.dtype)

    def normal_scores(self, features: Features) -> Tensor:
        """The quantile transform, which gives each feature a standard normal distribution."""
        quantiles, values = self.quantiles.float(), features.to_vectors().T.contiguous()
        left = (torch.searchsorted(quantiles, values) - 1).clamp(0, KNOTS - 2)
        low, high = quantiles.gather(1, left), quantiles.gather(1, left + 1)
        position = left + ((values - low) / (high - low).clamp(min=TINY)).clamp(0, 1)
        return LAST_KNOT * (2 * position.T / (KNOTS - 1) - 1)

    def standardise(self, features: Features, labels: Tensor) -> Tensor:
        """Latents, which have mean 0 and variance 1 in each class."""
        return to_grid((self.normal_scores(features) - self.class_means[labels]) / self.deviations)


class FactorDecoder(FactorStatistics):
    needs_labels = True
    latent_spreads = (0.7, 1.0, 1.4)

    filters: Tensor  # (SCALES, frequencies): they turn white noise into detail of variance 1
    ceiling: Tensor  # (classes, 1): the most that a spectrum may span

    def __init__(self, points: int, factors: int, classes: int, channels: int) -> None:
        super().__init__(points, factors, classes)
        # Longer than a spectrum, so that the two ends of its noise are not neighbours.
        frequencies = next_fast_len(points * 9 // 16 + 1, real=True) + 1
        self.noise_size = 2 * frequencies
        self.register_buffer("filters", torch.zeros(SCALES, frequencies))
        self.register_buffer("ceiling", torch.full((classes, 1), 2.0))
        self.refiner = EnvelopeRefiner(classes, channels)

    def forward(self, latents: Tensor, labels: Tensor, noise: Tensor | None = None) -> Tensor:
        features = self.features(latents, labels)
        shapes = self.shapes[labels] + features.scores @ self.loadings.float()
        if noise is not None:
            white = torch.view_as_complex(noise.float().unflatten(1, (-1, 2)).contiguous())
            detail = torch.fft.irfft(white[:, None] * self.filters, norm="ortho")
            sizes = upsample(self.envelope(latents, labels, features).exp(), self.points)
            shapes += sizes.mul_(self.profile).mul_(detail[..., : self.points]).sum(1)
        span = shapes.amax(1, keepdim=True) - shapes.amin(1, keepdim=True)
        gain = features.gain.minimum(self.ceiling[labels] / span.clamp(min=TINY))
        return fold(features.offset + gain * shapes)[:, None].to(latents.dtype)

    def features(self, latents: Tensor, labels: Tensor) -> Features:
        """The reverse of `FactorEncoder.standardise`. No feature leaves its range in training."""
        vectors = latents.transpose(1, 2).flatten(1).float()
        normal = (vectors * self.deviations + self.class_means[labels]).T
        position = (normal / LAST_KNOT + 1).clamp(0, 2) * ((KNOTS - 1) / 2)
        left, quantiles = position.long().clamp(0, KNOTS - 2), self.quantiles.float()
        vectors = quantiles.gather(1, left).lerp(quantiles.gather(1, left + 1), position - left)
        return Features.from_vectors(vectors.T, len(self.loadings))

    def envelope(self, latents: Tensor, labels: Tensor, features: Features) -> Tensor:
        """The refined envelope, shape (n, SCALES, FINE_REGIONS)."""
        return upsample(features.envelope, FINE_REGIONS) + self.run(self.refiner, latents, labels)


class EnvelopeRefiner(nn.Module):
    """Predicts where, within a region, the detail is large. Untrained, it changes nothing."""

    def __init__(self, classes: int, channels: int) -> None:
        super().__init__()
        self.class_embedding = nn.Embedding(classes, channels)
        self.hidden = nn.Linear(LOCAL_SIZE + GLOBAL_SIZE, channels)
        self.output = nn.Linear(channels, SCALES * FINE_REGIONS)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, latents: Tensor, labels: Tensor) -> Tensor:
        hidden = (self.hidden(latents.flatten(1)) + self.class_embedding(labels)).tanh()
        # Bounded, so that unusual latents cannot give huge detail.
        return 1.5 * (self.output(hidden) / 1.5).tanh().unflatten(1, (SCALES, FINE_REGIONS))
