"""The layers of `fast` models that were saved in format 1. They run, but are no longer trained.

figure = class centre + strong factors + level × (weak factors + coloured noise)
"""

import torch
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from .base import Checkpointable

TIME_FEATURES = 32


def migrate_vqvae_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Format 1 kept the encoder and the decoder in one module, `coder`."""
    renamed = {name: value for name, value in weights.items() if not name.startswith("coder.")}
    for name in weights.keys() - renamed.keys():
        _, part, *rest = name.split(".", 2)
        if rest:
            renamed[f"{part}.layers.{rest[0]}"] = weights[name]
            continue
        for side in ("encoder", "decoder"):
            renamed[f"{side}.{part}"] = weights[name]
            renamed[f"{side}.centres"] = weights["class_embedding.weight"]
    return renamed


class LinearStatistics(Checkpointable):
    centres: Tensor  # (classes + 1, pixels); the last row of each is for all classes
    strong: Tensor  # (latents − 1, points), orthonormal. The last latent is the log noise level.
    weak: Tensor  # (weak_factors, points), each as long as its standard deviation
    weak_root: Tensor  # (classes + 1, weak_factors, weak_factors): their mix in each class
    profile: Tensor  # (points,) the size of the noise along the axis
    colour: Tensor  # (frequencies,) its amplitude spectrum
    shift: Tensor  # (classes + 1, latents)
    root: Tensor  # (classes + 1, latents, latents): root @ rootᵀ is the class's covariance

    def __init__(self, side: int, points: int, latents: int, weak: int, classes: int) -> None:
        super().__init__()
        self.side, self.points, self.noise_size = side, points, points + weak
        self.register_buffer("centres", torch.zeros(classes + 1, side**2))
        self.register_buffer("strong", torch.eye(latents - 1, points))
        self.register_buffer("weak", torch.zeros(weak, points))
        self.register_buffer("weak_root", torch.eye(weak).repeat(classes + 1, 1, 1))
        self.register_buffer("profile", torch.zeros(points))
        self.register_buffer("colour", torch.ones(points // 2 + 1))
        self.register_buffer("shift", torch.zeros(classes + 1, latents))
        self.register_buffer("root", torch.eye(latents).repeat(classes + 1, 1, 1))


class LinearEncoder(LinearStatistics):
    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        deviations = (figures.flatten(1) - self.centres[labels])[:, : self.points]
        scores = deviations @ self.strong.T
        bends = (deviations - scores @ self.strong).diff(n=2)
        level = bends.square().mean(1, keepdim=True).sqrt().clamp(min=1e-7)
        values = torch.cat([scores, level.log()], 1) - self.shift[labels]
        return torch.linalg.solve(self.root[labels], values[..., None])


class LinearDecoder(LinearStatistics):
    needs_labels = True
    latent_spreads = (0.5, 1.0, 2.0)

    def forward(self, latents: Tensor, labels: Tensor, noise: Tensor | None = None) -> Tensor:
        values = (self.root[labels] @ latents.flatten(1)[..., None])[..., 0] + self.shift[labels]
        deviations = values[:, :-1] @ self.strong
        if noise is not None:
            white, weights = noise[:, : self.points], noise[:, self.points :]
            weights = (self.weak_root[labels] @ weights[..., None])[..., 0]
            coloured = torch.fft.irfft(torch.fft.rfft(white.float()) * self.colour, self.points)
            detail = weights @ self.weak + (coloured * self.profile).to(noise.dtype)
            deviations = deviations + values[:, -1:].exp() * detail
        pixels = self.centres[labels] + pad(deviations, (0, self.side**2 - self.points))
        return pixels.view(-1, 1, self.side, self.side)

    def brightness(self, figures: Tensor) -> tuple[Tensor, Tensor]:
        """Brightness is one of the factors here, so the offset is 0 and the gain 1."""
        return figures.new_zeros(len(figures), 1), figures.new_ones(len(figures), 1)


class DenseUNet(Checkpointable):
    """Narrowing and widening fully connected layers, with skips."""

    def __init__(self, latents: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        top = widths[0]
        steps = list(zip((top, *widths), widths, strict=False))
        self.time = nn.Linear(TIME_FEATURES, top)
        self.enter = nn.Linear(latents, top)
        self.down = nn.ModuleList(_Level(wide, narrow, top) for wide, narrow in steps)
        self.up = nn.ModuleList(_Level(narrow, wide, top) for wide, narrow in reversed(steps))
        self.leave = nn.Linear(top, latents)

    def forward(self, latents: Tensor, times: Tensor, label_embeddings: Tensor) -> Tensor:
        features = get_timestep_embedding(times, TIME_FEATURES, scale=0.1, max_period=100)
        condition = silu(self.time(features.to(latents.dtype)) + label_embeddings)
        hidden, skips = self.enter(latents), []
        for level in self.down:
            skips.append(hidden)
            hidden = self.run(level, hidden, condition)
        for level in self.up:
            hidden = self.run(level, hidden, condition) + skips.pop()
        return self.leave(hidden)


class _Level(nn.Module):
    def __init__(self, before: int, after: int, condition: int) -> None:
        super().__init__()
        self.mix = nn.Linear(before, after)
        self.modulate = nn.Linear(condition, 2 * after)

    def forward(self, hidden: Tensor, condition: Tensor) -> Tensor:
        gain, shift = self.modulate(condition).chunk(2, dim=1)
        return silu(torch.addcmul(shift, self.mix(hidden), 1 + gain))
