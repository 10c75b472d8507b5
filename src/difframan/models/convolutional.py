"""The paper's encoder and decoder, in the layout of van den Oord et al. (2017)."""

from torch import Tensor, nn

from .base import Checkpointable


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


class ConvolutionalEncoder(Checkpointable):
    """E: a figure to a grid of a quarter of its side. It takes no notice of the label."""

    def __init__(self, channels: int, latent_channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, channels // 2, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(channels // 2, channels, 4, 2, 1),
            Residual(channels),
            Residual(channels),
            nn.ReLU(),
            nn.Conv2d(channels, latent_channels, 1),
        )

    def forward(self, figures: Tensor, labels: Tensor | None = None) -> Tensor:
        return self.run(self.layers, figures)


class ConvolutionalDecoder(Checkpointable):
    """D: the grid back to a figure. It needs no label and no noise."""

    needs_labels, noise_size = False, 0
    # Its latents are not whitened, so they vary much in a few directions and little in the rest.
    latent_spreads = (0.25, 1.0, 4.0)

    def __init__(self, channels: int, latent_channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(latent_channels, channels, 3, padding=1),
            Residual(channels),
            Residual(channels),
            nn.ReLU(),
            nn.ConvTranspose2d(channels, channels // 2, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(channels // 2, 1, 4, 2, 1),
        )

    def forward(
        self, latents: Tensor, labels: Tensor | None = None, noise: Tensor | None = None
    ) -> Tensor:
        return self.run(self.layers, latents)

    def brightness(self, figures: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 1 has removed offset and gain, so they are 0 and 1."""
        return figures.new_zeros(len(figures), 1), figures.new_ones(len(figures), 1)
