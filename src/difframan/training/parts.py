"""What a recipe must supply for Algorithm 1 to run."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from diffusers import DDPMScheduler
from torch import Tensor, nn

from ..models import RamanUNet2DModel, RamanVQModel
from ..models.figures import Codec

Problem = tuple[nn.Module, tuple[Tensor, ...]]  # a loss, and the tensors whose rows it takes


class Parts(ABC):
    """A recipe's codec, autoencoder and preparation of latents, for one set of figures."""

    codec: ClassVar[type[Codec]]
    decoder: ClassVar[type[nn.Module]]

    def __init__(self, figures: Tensor, labels: Tensor, points: int) -> None:
        """`points` is the length of a spectrum, which the side of a figure does not tell."""
        self.figures, self.labels = figures, labels

    @staticmethod
    def clean(
        spectra: np.ndarray, classes: np.ndarray, wavenumbers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The spectra to make figures of, and their classes."""
        return spectra, classes

    @abstractmethod
    def new_vqvae(self, settings: dict[str, Any]) -> RamanVQModel:
        """The VQ-VAE before its first step of training."""

    @abstractmethod
    def stage_one(self, vqvae: RamanVQModel) -> Problem:
        """What trains the VQ-VAE."""

    @abstractmethod
    def stage_two(
        self, vqvae: RamanVQModel, unet: RamanUNet2DModel, scheduler: DDPMScheduler
    ) -> Problem:
        """What trains the UNet."""

    @staticmethod
    def fill_codebook(vqvae: RamanVQModel, latents: Tensor) -> None:
        """Start the codes among the encoder's outputs, where each has a chance of being used."""
        vectors, codes = latents.movedim(1, -1).flatten(0, 2), vqvae.quantize.embedding.weight
        picked = vectors[torch.randint(len(vectors), (len(codes),))]
        codes.copy_(picked + 0.1 * vectors.std(0) * torch.randn_like(codes))
