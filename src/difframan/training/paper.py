"""The parts of the `paper` preset: Eq. 1, convolutions, and Algorithm 1 as it is written."""

from typing import Any

import numpy as np
import torch
from diffusers import DDPMScheduler

from ..labels import class_means
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.convolutional import ConvolutionalDecoder
from ..models.figures import PaperCodec
from .objectives import DenoisingLoss, ReconstructionLoss
from .parts import Parts, Problem

CHUNK = 512  # figures that are encoded at a time


class PaperParts(Parts):
    codec, decoder = PaperCodec, ConvolutionalDecoder

    def new_vqvae(self, settings: dict[str, Any]) -> RamanVQModel:
        vqvae = RamanVQModel(**settings)
        means = class_means(self.figures.flatten(1).numpy(), self.labels.numpy())
        vqvae.class_embedding.weight.copy_(torch.from_numpy(np.vstack([means, means.mean(0)])))
        rows = torch.randperm(len(self.labels))[:CHUNK]
        self.fill_codebook(vqvae, vqvae.encoder(self.figures[rows]))
        return vqvae

    def stage_one(self, vqvae: RamanVQModel) -> Problem:
        return ReconstructionLoss(vqvae), (self.figures, self.labels)

    def stage_two(
        self, vqvae: RamanVQModel, unet: RamanUNet2DModel, scheduler: DDPMScheduler
    ) -> Problem:
        chunks = self.figures.split(CHUNK)
        latents = torch.cat([vqvae.quantize(vqvae.encoder(chunk))[0] for chunk in chunks])
        return DenoisingLoss(unet, scheduler), (latents, self.labels)
