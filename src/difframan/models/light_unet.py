"""The layers of the `fast` preset's UNet, which is small enough to train in seconds on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from .base import Checkpointable

BOTTLENECK_LAYERS = 2


class Down(nn.Conv2d):
    """Halves the width."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, (1, 4), stride=(1, 2), padding=(0, 1))

    def forward(self, hidden: Tensor) -> Tensor:
        return silu(super().forward(hidden))


class Up(nn.Conv2d):
    """Doubles the width, by a sub-pixel convolution (Shi et al. 2016)."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, 2 * after, (1, 3), padding=(0, 1))

    def forward(self, hidden: Tensor) -> Tensor:
        return super().forward(hidden).unflatten(1, (-1, 2)).movedim(2, -1).flatten(-2)


class Bottleneck(Checkpointable):
    """Fully connected layers that join the coarsest grid and the global latents."""

    def __init__(self, grid_size: int, global_size: int, width: int, condition: int) -> None:
        super().__init__()
        self.grid_in, self.global_in = nn.Linear(grid_size, width), nn.Linear(global_size, width)
        self.modulation = nn.Linear(condition, (BOTTLENECK_LAYERS + 2) * width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(BOTTLENECK_LAYERS))
        self.grid_out = nn.Linear(width, grid_size)
        self.global_out = nn.Linear(width, 2 * global_size)
        # With the usual small weights, the layers would start almost linear, and learn no modes.
        nn.init.normal_(self.global_in.weight, std=global_size**-0.5)
        nn.init.normal_(self.global_in.bias, std=0.5)

    def forward(self, grid: Tensor, latents: Tensor, condition: Tensor) -> tuple[Tensor, Tensor]:
        shift, *gains = (1 + self.modulation(condition)).chunk(BOTTLENECK_LAYERS + 2, 1)
        hidden = (self.grid_in(grid.flatten(1)) + self.global_in(latents)).mul(gains[0]) + shift
        for layer, gain in zip(self.layers, gains[1:], strict=True):
            hidden = hidden + layer(silu(layer_norm(hidden, hidden.shape[1:]) * gain))
        hidden = silu(layer_norm(hidden, hidden.shape[1:]))
        return self.grid_out(hidden).view(grid.shape), self.global_out(hidden)


def gaussian_velocity(noisy: Tensor, mean: Tensor, log_variance: Tensor, level: Tensor) -> Tensor:
    """The exact v-prediction for latents from N(mean, variance), where `level` is ᾱ_t.

    The UNet predicts this mean and variance in place of v. They are 0 and 1 before training,
    which is the closed-form model, and sharp modes then need no large weights.
    """
    variance, noise = log_variance.clamp(max=5).exp(), 1 - level
    spread = torch.addcmul(noise, level, variance)
    return noise.sqrt() * (level.sqrt() * (1 - variance) * noisy - mean) / spread
