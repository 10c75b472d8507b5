"""The two losses of Algorithm 1."""

import torch
from diffusers import DDPMScheduler
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from ..models import RamanUNet2DModel, RamanVQModel


class QuantisationLoss(nn.Module):
    """Eq. 3, with each squared norm averaged over its elements."""

    def __init__(self, vqvae: RamanVQModel) -> None:
        super().__init__()
        self.vqvae = vqvae

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        decoded, codebook_terms = self.vqvae(figures, False, labels)
        return mse_loss(decoded, figures) + codebook_terms


class DenoisingLoss(nn.Module):
    """Eq. 8, on latents blurred by `bandwidths` (see `smoothing`), which are 0 in the paper."""

    bandwidths: Tensor

    def __init__(
        self, unet: RamanUNet2DModel, scheduler: DDPMScheduler, bandwidths: Tensor
    ) -> None:
        super().__init__()
        self.unet, self.scheduler = unet, scheduler
        self.register_buffer("bandwidths", bandwidths)

    def forward(self, latents: Tensor, labels: Tensor) -> Tensor:
        blur, noise = torch.randn(2, *latents.shape, device=latents.device)
        clean = (1 - self.bandwidths**2).sqrt() * latents + self.bandwidths * blur
        times = torch.randint_like(labels, self.scheduler.config.num_train_timesteps)
        noisy = self.scheduler.add_noise(clean, noise, times)  # Eq. 5
        target = noise
        if self.scheduler.config.prediction_type == "v_prediction":
            target = self.scheduler.get_velocity(clean, noise, times)
        return mse_loss(self.unet(noisy, times, labels, False)[0], target)
