"""The DDPM of Ho et al. (2020) on the figures themselves: DiffRaman with no VQ-VAE."""

from dataclasses import dataclass

import torch
from diffusers import UNet2DModel
from torch import Tensor, nn

from ..errors import DiffRamanError
from ..models.figures import PAPER_SIDE
from ..pipelines.scheduling import check_steps, ddpm
from ..training.objectives import DenoisingLoss
from ..training.recipes import PAPER
from .neural import FigureGenerator


@dataclass
class PixelDDPM(FigureGenerator):
    """It has the noise schedule of the paper's Table 1.

    Attributes:
        channels: The width of each level of the UNet, in multiples of 8.
        inference_steps: Denoising steps.
    """

    channels: tuple[int, ...] = (32, 64, 128)
    inference_steps: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        levels = len(self.channels) if isinstance(self.channels, tuple | list) else 0
        if not 1 < 2**levels <= PAPER_SIDE or any(width % 8 for width in self.channels):
            raise DiffRamanError(f"channels must be 1 to 5 multiples of 8, not {self.channels}.")
        check_steps(ddpm(PAPER.noise_schedule), self.inference_steps)

    def _build_network(self, figures: Tensor, classes: int) -> nn.Module:
        unet = UNet2DModel(
            sample_size=PAPER_SIDE,
            in_channels=1,
            out_channels=1,
            down_block_types=("DownBlock2D",) * len(self.channels),
            up_block_types=("UpBlock2D",) * len(self.channels),
            block_out_channels=tuple(self.channels),
            norm_num_groups=8,
            num_class_embeds=classes,
        )
        return _Diffusion(unet, figures.abs().max().item(), self.inference_steps)


class _Diffusion(DenoisingLoss):
    def __init__(self, unet: UNet2DModel, limit: float, steps: int) -> None:
        super().__init__(unet=unet, scheduler=ddpm(PAPER.noise_schedule))
        self.steps = steps
        # Unlike latents, pixels have a range, and each step's estimate is kept within it.
        self.scheduler.register_to_config(clip_sample=True, clip_sample_range=limit)

    def sample(self, labels: Tensor) -> Tensor:
        figures = torch.randn(len(labels), 1, PAPER_SIDE, PAPER_SIDE, device=labels.device)
        self.scheduler.set_timesteps(self.steps, device=labels.device)
        for time in self.scheduler.timesteps:
            noise = self.unet(figures, time, labels).sample
            figures = self.scheduler.step(noise, time, figures).prev_sample
        return figures
