"""The encoders and decoders that `RamanVQModel` is built from. Pixels run from −1 to 1."""

import torch
from torch import Tensor, nn


class Residual(nn.Sequential):
    def __init__(self, channels: int) -> None:
        super().__init__(
            nn.ReLU(),
            nn.Conv2d(channels, channels // 4, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels // 4, channels, 1),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + super().forward(hidden)


class ConvolutionalCoder(nn.Module):
    """The paper's E and D, in the layout of van den Oord et al. (2017). They see no label."""

    noise_size = 0

    def __init__(self, channels: int, latent_channels: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, channels // 2, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(channels // 2, channels, 4, 2, 1),
            Residual(channels),
            Residual(channels),
            nn.ReLU(),
            nn.Conv2d(channels, latent_channels, 1),
        )
        self.decoder = nn.Sequential(
            nn.Conv2d(latent_channels, channels, 3, padding=1),
            Residual(channels),
            Residual(channels),
            nn.ReLU(),
            nn.ConvTranspose2d(channels, channels // 2, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(channels // 2, 1, 4, 2, 1),
        )

    def encode(self, figures: Tensor, centres: Tensor, labels: Tensor) -> Tensor:
        return self.encoder(figures)

    def decode(
        self, latents: Tensor, centres: Tensor, labels: Tensor, noise: Tensor | None
    ) -> Tensor:
        return self.decoder(latents)


class FactorCoder(nn.Module):
    """figure = class centre + strong factors + level × (weak factors + coloured noise).

    The latents are the strong factors and the log of the noise level, whitened within the class.
    The rest is detail, which is not coded but drawn afresh. `training.factors` fits the buffers.
    """

    strong: Tensor  # (latents − 1, points), orthonormal
    weak: Tensor  # (weak_factors, points), each as long as its standard deviation
    weak_root: Tensor  # (classes + 1, weak_factors, weak_factors): their mix in each class
    profile: Tensor  # (points,) the size of the noise along the axis
    colour: Tensor  # (frequencies,) its amplitude spectrum
    shift: Tensor  # (classes + 1, latents); the last row is for "no label"
    root: Tensor  # (classes + 1, latents, latents): root @ rootᵀ is the class's covariance

    def __init__(self, points: int, latents: int, weak_factors: int, classes: int) -> None:
        super().__init__()
        self.points, self.noise_size = points, points + weak_factors
        self.register_buffer("strong", torch.eye(latents - 1, points))
        self.register_buffer("weak", torch.zeros(weak_factors, points))
        self.register_buffer("weak_root", torch.eye(weak_factors).repeat(classes + 1, 1, 1))
        self.register_buffer("profile", torch.zeros(points))
        self.register_buffer("colour", torch.ones(points // 2 + 1))
        self.register_buffer("shift", torch.zeros(classes + 1, latents))
        self.register_buffer("root", torch.eye(latents).repeat(classes + 1, 1, 1))

    def encode(self, figures: Tensor, centres: Tensor, labels: Tensor) -> Tensor:
        deviations = (figures - centres).flatten(1)[:, : self.points]
        factors = deviations @ self.strong.T
        level = roughness(deviations - factors @ self.strong)
        values = torch.cat([factors, level.log()], 1) - self.shift[labels]
        return (torch.linalg.inv_ex(self.root).inverse[labels] @ values[..., None])[..., 0]

    def decode(
        self, latents: Tensor, centres: Tensor, labels: Tensor, noise: Tensor | None
    ) -> Tensor:
        values = (self.root[labels] @ latents.flatten(1)[..., None])[..., 0] + self.shift[labels]
        deviations = values[:, :-1] @ self.strong
        if noise is not None:
            white, weights = noise[:, : self.points], noise[:, self.points :]
            weights = (self.weak_root[labels] @ weights[..., None])[..., 0]
            coloured = torch.fft.irfft(torch.fft.rfft(white.float()) * self.colour, self.points)
            detail = weights @ self.weak + (coloured * self.profile).to(noise.dtype)
            deviations = deviations + values[:, -1:].exp() * detail
        padding = centres[0].numel() - self.points
        return centres + nn.functional.pad(deviations, (0, padding)).view_as(centres)


def roughness(rows: Tensor) -> Tensor:
    """Each row's noise level, shape (n, 1), by second differences, which smooth bands lack."""
    return rows.diff(n=2).square().mean(1, keepdim=True).sqrt().clamp(min=1e-7)
