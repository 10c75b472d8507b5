"""Networks from spectra, shape (n, 1, points), to class logits. Each takes any length."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn


def _halved(points: int, times: int) -> int:
    return math.ceil(points / 2**times)


def _convolution(
    inputs: int, outputs: int, kernel: int, stride: int = 1, eps: float = 1e-5
) -> nn.Sequential:
    # SANet was published with a BatchNorm momentum of 0.01. Its statistics then lag so far behind
    # that a short run scores at chance, which would flatter any method that adds steps.
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm1d(outputs, eps, momentum=0.1),
    )


class _HalfDropout(nn.Module):
    """`nn.Dropout(0.5)`, but thrice as quick on a CPU."""

    def forward(self, features: Tensor) -> Tensor:
        return features * (torch.rand_like(features) > 0.5) * 2 if self.training else features


class _ScaleAdaptiveBlock(nn.Module):
    """Six kernel sizes side by side, mixed under a gate that looks at the whole spectrum."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        kernels = (3, 5, 7, 9, 11, 13)
        joined = len(kernels) * outputs
        self.scales = nn.ModuleList(_convolution(inputs, outputs, k, 2, 1e-3) for k in kernels)
        self.mix = _convolution(joined, outputs, 1, eps=1e-3)
        self.gate = nn.Sequential(
            nn.Linear(joined, joined // 16),
            nn.ReLU(),
            nn.Linear(joined // 16, outputs),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor) -> Tensor:
        joined = torch.cat([scale(features) for scale in self.scales], dim=1)
        return (self.gate(joined.mean(2))[..., None] * self.mix(joined)).relu()


class SANet(nn.Sequential):
    """The scale-adaptive network of Deng et al. (2021)."""

    def __init__(self, points: int, classes: int) -> None:
        super().__init__(
            *(_ScaleAdaptiveBlock(*pair) for pair in pairwise((1, 16, 32, 64, 128, 192))),
            _convolution(192, 32, 1, eps=1e-3),
            _HalfDropout(),
            nn.Flatten(),
            nn.Linear(32 * _halved(points, 5), classes),
        )


class _ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            _convolution(inputs, outputs, 5, stride), nn.ReLU(), _convolution(outputs, outputs, 5)
        )
        same_shape = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same_shape else _convolution(inputs, outputs, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        return (self.path(features) + self.shortcut(features)).relu()


class ResNet(nn.Sequential):
    """The Bacteria-ID network of Ho et al., Nat. Commun. 10:4927 (2019)."""

    def __init__(self, points: int, classes: int) -> None:
        stages = [(64, 1), *[(100, 2)] * 5]
        super().__init__(
            _convolution(1, 64, 5),
            nn.ReLU(),
            *(
                nn.Sequential(_ResidualBlock(inputs, 100, stride), _ResidualBlock(100, 100, 1))
                for inputs, stride in stages
            ),
            nn.Flatten(),
            nn.Linear(100 * _halved(points, 5), classes),
        )


class CompactNet(nn.Sequential):
    """Three strided convolutions, which train in seconds. Long spectra are averaged down first."""

    def __init__(self, points: int, classes: int) -> None:
        pool = math.ceil(points / 512)
        super().__init__(
            nn.AvgPool1d(pool, ceil_mode=True),
            *(
                nn.Sequential(_convolution(*pair, kernel=7, stride=2), nn.ReLU())
                for pair in pairwise((1, 16, 16, 16))
            ),
            _HalfDropout(),
            nn.Flatten(),
            nn.Linear(16 * _halved(math.ceil(points / pool), 3), classes),
        )


ARCHITECTURES: dict[str, Callable[[int, int], nn.Module]] = {
    "compact": CompactNet,
    "sanet": SANet,
    "resnet": ResNet,
}
