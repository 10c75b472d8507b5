"""The conditional deep convolutional GAN (Radford et al., 2015)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from ..models.figures import PAPER_SIDE
from ..training.loop import Schedule
from .neural import FigureGenerator, Painter, Reader

# R1 of Mescheder et al. (2018). Without it, the players circle each other or collapse.
STEEPNESS_PENALTY = 100.0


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

    def _network(self, figures: Tensor, classes: int) -> nn.Module:
        return _Game(self.latents, classes, self.channels)


class _Discriminator(nn.Module):
    """Projects features and pixels on a vector for the class (Miyato and Koyama, 2018).

    It also sees how much a batch varies, which is how it catches a collapse to one figure.
    """

    def __init__(self, classes: int, channels: int) -> None:
        super().__init__()
        self.reader = Reader(4 * channels, channels)
        self.label = nn.Embedding(classes, 4 * channels + PAPER_SIDE**2)
        nn.init.zeros_(self.label.weight)
        self.shared = nn.Linear(2 * 4 * channels, 1)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        features = self.reader(figures)
        variety = (features.var(0, correction=0) + 1e-8).sqrt().expand_as(features)
        own = (self.label(labels) * torch.cat([features, figures.flatten(1)], 1)).sum(1)
        return own + self.shared(torch.cat([features, variety], 1))[:, 0]


class _Game(nn.Module):
    def __init__(self, latents: int, classes: int, channels: int) -> None:
        super().__init__()
        self.generator = Painter(latents, classes, channels)
        self.discriminator = _Discriminator(classes, channels)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        """Both players' losses. Each reaches only its own weights, so one step moves both."""
        judge, fake = self.discriminator, self.draw(labels)
        real = figures.clone().requires_grad_()
        verdicts = judge(real, labels)
        (slopes,) = torch.autograd.grad(verdicts.sum(), real, create_graph=True)
        penalty = STEEPNESS_PENALTY / 2 * slopes.square().flatten(1).sum(1)
        caught = softplus(-verdicts) + softplus(judge(fake.detach(), labels)) + penalty
        frozen = {name: weight.detach() for name, weight in judge.named_parameters()}
        return (caught + softplus(-functional_call(judge, frozen, (fake, labels)))).mean()

    def draw(self, labels: Tensor) -> Tensor:
        return self.generator.draw(labels)
