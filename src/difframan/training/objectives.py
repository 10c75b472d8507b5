"""The two losses of Algorithm 1."""

import torch
from diffusers import DDPMScheduler
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from ..models import RamanUNet2DModel, RamanVQModel


class ReconstructionLoss(nn.Module):
    """Eq. 3, with each squared norm averaged over its elements."""

    def __init__(self, vqvae: RamanVQModel) -> None:
        super().__init__()
        self.vqvae = vqvae

    def forward(self, figures: Tensor, labels: Tensor) -> Tensor:
        decoded, codebook_terms = self.vqvae(figures, False, labels)
        return mse_loss(decoded, figures) + codebook_terms


class DenoisingLoss(nn.Module):
    """Eq. 8. `weights`, which broadcast over the latents, make some count for more than others."""

    weights: Tensor

    def __init__(
        self, unet: RamanUNet2DModel, scheduler: DDPMScheduler, weights: Tensor | None = None
    ) -> None:
        super().__init__()
        self.unet, self.scheduler = unet, scheduler
        self.register_buffer("weights", torch.ones(()) if weights is None else weights)

    def forward(self, latents: Tensor, labels: Tensor) -> Tensor:
        noise = torch.randn_like(latents)
        times = torch.randint_like(labels, self.scheduler.config.num_train_timesteps)
        noisy = self.scheduler.add_noise(latents, noise, times)  # Eq. 5
        target = noise
        if self.scheduler.config.prediction_type == "v_prediction":
            target = self.scheduler.get_velocity(latents, noise, times)
        errors = self.unet(noisy, times, labels, False)[0] - target
        return (self.weights * errors.square()).mean()
