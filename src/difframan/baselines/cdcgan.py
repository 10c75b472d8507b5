"""The conditional deep convolutional GAN (Radford et al., 2015)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from ..training.loop import Schedule
from .neural import FigureGenerator, Painter, Reader

# Added to all that the discriminator sees, or it learns a few dozen real figures by heart.
INSTANCE_NOISE = 1.0


@dataclass
class ConditionalDCGAN(FigureGenerator):
    """Trained with the non-saturating loss and instance noise.

    Attributes:
        latents: The length of the noise vector.
        channels: The width of the finest convolution. It doubles at each of two levels.
    """

    latents: int = 32
    channels: int = 16

    def schedule(self, count: int) -> Schedule:
        return replace(super().schedule(count), betas=(0.5, 0.999))

    def _network(self, figures: Tensor, classes: int) -> nn.Module:
        return _Game(self.latents, classes, self.channels)


class _Discriminator(nn.Module):
    """It also sees how much a batch varies, which is how it catches a collapse to one figure."""

    def __init__(self, classes: int, channels: int) -> None:
        super().__init__()
        self.reader = Reader(1 + channels, classes, channels)
        self.variety = nn.Linear(channels, 1)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        seen = self.reader(figures, labels)
        return seen[:, 0] + self.variety((seen[:, 1:].var(0, correction=0) + 1e-8).sqrt())


class _Game(nn.Module):
    def __init__(self, latents: int, classes: int, channels: int) -> None:
        super().__init__()
        self.generator = Painter(latents, classes, channels)
        self.discriminator = _Discriminator(classes, channels)

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        """Both players' losses. Each reaches only its own weights, so one step moves both."""
        real, fake = (
            seen + INSTANCE_NOISE * torch.randn_like(seen) for seen in (figures, self.draw(labels))
        )
        judge = self.discriminator
        caught = softplus(-judge(real, labels)) + softplus(judge(fake.detach(), labels))
        frozen = {name: weight.detach() for name, weight in judge.named_parameters()}
        return (caught + softplus(-functional_call(judge, frozen, (fake, labels)))).mean()

    def draw(self, labels: Tensor) -> Tensor:
        return self.generator.draw(labels)
