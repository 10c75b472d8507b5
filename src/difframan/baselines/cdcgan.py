"""The conditional deep convolutional GAN (Radford et al., 2015)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from ..models.figures import PAPER_SIDE
from ..training.loop import Schedule
from .neural import FigureDecoder, FigureEncoder, FigureGenerator

# The gradient penalty of Mescheder et al. (2018). Without it, training oscillates or collapses.
R1_WEIGHT = 100.0


@dataclass
class ConditionalDCGAN(FigureGenerator):
    """Trained with the non-saturating loss and a gradient penalty.

    Attributes:
        latents: The length of the noise vector.
        channels: The width of the finest convolution. It doubles at each of two levels.
    """

    epochs: int = 600
    learning_rate: float = 2e-3
    latents: int = 32
    channels: int = 8

    def schedule(self, count: int) -> Schedule:
        return replace(super().schedule(count), betas=(0.5, 0.999))

    def _build_network(self, figures: Tensor, classes: int) -> nn.Module:
        return _GANLoss(self.latents, classes, self.channels)


class _Discriminator(nn.Module):
    """Projects features and pixels on a vector for the class (Miyato and Koyama, 2018).

    It also sees how much a batch varies, which is how it catches a collapse to one figure.
    """

    def __init__(self, classes: int, channels: int) -> None:
        super().__init__()
        self.encoder = FigureEncoder(4 * channels, channels)
        self.label = nn.Embedding(classes, 4 * channels + PAPER_SIDE**2)
        nn.init.zeros_(self.label.weight)
        self.shared = nn.Linear(2 * 4 * channels, 1)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        features = self.encoder(figures)
        batch_std = (features.var(0, correction=0) + 1e-8).sqrt().expand_as(features)
        own = (self.label(labels) * torch.cat([features, figures.flatten(1)], 1)).sum(1)
        return own + self.shared(torch.cat([features, batch_std], 1))[:, 0]


class _GANLoss(nn.Module):
    def __init__(self, latents: int, classes: int, channels: int) -> None:
        super().__init__()
        self.generator = FigureDecoder(latents, classes, channels)
        self.discriminator = _Discriminator(classes, channels)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        """The sum of both losses. Each reaches only its own network, so one step trains both."""
        discriminator, fake = self.discriminator, self.sample(labels)
        real = figures.clone().requires_grad_()
        real_logits, fake_logits = discriminator(real, labels), discriminator(fake.detach(), labels)
        (gradients,) = torch.autograd.grad(real_logits.sum(), real, create_graph=True)
        penalty = R1_WEIGHT / 2 * gradients.square().flatten(1).sum(1)
        discriminator_loss = softplus(-real_logits) + softplus(fake_logits) + penalty
        frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
        generator_loss = softplus(-functional_call(discriminator, frozen, (fake, labels)))
        return (discriminator_loss + generator_loss).mean()

    def sample(self, labels: Tensor) -> Tensor:
        return self.generator.sample(labels)
