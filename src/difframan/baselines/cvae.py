"""The conditional variational autoencoder (Kingma and Welling, 2013)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .neural import FigureDecoder, FigureEncoder, FigureGenerator


@dataclass
class ConditionalVAE(FigureGenerator):
    """Samples are the decoder's means, so they are smoother than real spectra.

    Attributes:
        latents: The length of a code.
        channels: The width of the finest convolution. It doubles at each of two levels.
    """

    epochs: int = 600
    latents: int = 16
    channels: int = 8

    def _build_network(self, figures: Tensor, classes: int) -> nn.Module:
        return _Autoencoder(self.latents, classes, self.channels)


class _Autoencoder(nn.Module):
    def __init__(self, latents: int, classes: int, channels: int) -> None:
        super().__init__()
        self.encoder = FigureEncoder(2 * latents, channels)
        self.label = nn.Embedding(classes, 2 * latents)
        nn.init.zeros_(self.label.weight)
        self.decoder = FigureDecoder(latents, classes, channels)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        """The negative evidence lower bound per pixel, for pixels of unit variance."""
        mean, log_variance = (self.encoder(figures) + self.label(labels)).chunk(2, dim=1)
        codes = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        error = (self.decoder(codes, labels) - figures).square().sum()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum()
        return (error + divergence) / (2 * figures.numel())

    def sample(self, labels: Tensor) -> Tensor:
        return self.decoder.sample(labels)
