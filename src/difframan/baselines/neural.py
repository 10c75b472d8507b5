"""What the baselines that learn from Raman figures share."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import check_integer
from ..io import SpectraSet
from ..models.devices import pick_device
from ..models.figures import PAPER_SIDE, PaperCodec
from ..training.data import trainable
from ..training.loop import Run, Schedule, fit, seeded
from .base import SpectrumGenerator

SAMPLING_BATCH = 256


@dataclass
class FigureGenerator(SpectrumGenerator):
    """A network trained on the 32 × 32 figures of Eq. 1.

    It sees each figure's departure from the mean figure, at unit variance. Classes differ by so
    little that a network given plain pixels would spend its training on what they have in common.

    Attributes:
        epochs: Passes over the spectra.
        batch_size, learning_rate: Of Adam.
    """

    epochs: int = 1000
    batch_size: int = 32
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "learning_rate":
                for size in value if isinstance(value, tuple | list) else [value]:
                    check_integer(size, name)
        self.schedule(1)

    def schedule(self, count: int) -> Schedule:
        steps = self.epochs * math.ceil(count / self.batch_size)
        return Schedule(steps, self.batch_size, self.learning_rate, anneal=True)

    def _networks(self) -> list[nn.Module]:
        return [self.network_]

    @abstractmethod
    def _build_network(self, figures: Tensor, classes: int) -> Any:
        """A module: `forward(figures, labels)` is its loss, and `sample(labels)` makes figures."""

    def _fit(self, real: SpectraSet) -> None:
        trainable(real)
        names, classes = np.unique(np.asarray(real.labels), return_inverse=True)
        self.codec_ = PaperCodec.fit(real.spectra, classes)
        pixels = torch.from_numpy(self.codec_.encode(real.spectra)).float()[:, None]
        self.centre_ = pixels.mean(0)
        self.spread_ = (pixels - self.centre_).std().clamp(min=1e-3)
        figures, stage = (pixels - self.centre_) / self.spread_, type(self).__name__
        with seeded(self.seed_, stage):
            self.network_ = self._build_network(figures, len(names))
        data, run = (figures, torch.from_numpy(classes)), Run(self.seed_, device=self.device_)
        fit(self.network_, data, self.schedule(len(classes)), run, stage)

    @torch.no_grad()
    def _sample(self, per_class: int, faithful: bool) -> np.ndarray:
        classes = torch.arange(len(self.classes_)).repeat_interleave(per_class)
        device = pick_device(self.device_)
        with seeded(self.seed_, "sample"):
            network = self.network_.to(device)
            figures = torch.cat(
                [network.sample(ids.to(device)).cpu() for ids in classes.split(SAMPLING_BATCH)]
            )
            draws = torch.rand(len(classes))
        network.cpu()
        pixels = self.centre_ + self.spread_ * figures
        return self.codec_.decode(pixels.numpy(), classes.numpy(), draws.numpy())


class FigureDecoder(nn.Module):
    """A code and a class to a figure, by transposed convolutions from 4 × 4 up.

    A linear path runs beside them, since a band has a fixed position, which convolutions ignore.
    """

    def __init__(self, latents: int, classes: int, channels: int) -> None:
        super().__init__()
        self.latents = latents
        self.label = nn.Embedding(classes, latents)
        self.direct = nn.Linear(2 * latents, PAPER_SIDE**2)
        self.layers = nn.Sequential(
            nn.Linear(2 * latents, 4 * channels * 16),
            nn.Unflatten(1, (4 * channels, 4, 4)),
            nn.BatchNorm2d(4 * channels),
            nn.ReLU(),
            nn.ConvTranspose2d(4 * channels, 2 * channels, 4, 2, 1),
            nn.BatchNorm2d(2 * channels),
            nn.ReLU(),
            nn.ConvTranspose2d(2 * channels, channels, 4, 2, 1),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.ConvTranspose2d(channels, 1, 4, 2, 1),
        )

    def forward(self, codes: Tensor, labels: Tensor) -> Tensor:
        inputs = torch.cat([codes, self.label(labels)], 1)
        figures = self.layers(inputs)
        return figures + self.direct(inputs).view_as(figures)

    def sample(self, labels: Tensor) -> Tensor:
        return self(torch.randn(len(labels), self.latents, device=labels.device), labels)


class FigureEncoder(nn.Sequential):
    """Figures to `outputs` numbers each, by strided convolutions."""

    def __init__(self, outputs: int, channels: int) -> None:
        super().__init__(
            nn.Conv2d(1, channels, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(channels, 2 * channels, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * channels, 4 * channels, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Flatten(),
            nn.Linear(4 * channels * 16, outputs),
        )
