"""The VQ-VAE (Eq. 2 and 3)."""

from typing import Any

import torch
from diffusers import ModelMixin, VQModel
from diffusers.configuration_utils import register_to_config
from diffusers.models.autoencoders.vae import DecoderOutput, VectorQuantizer
from diffusers.models.autoencoders.vq_model import VQEncoderOutput
from diffusers.utils.accelerate_utils import apply_forward_hook
from torch import Tensor, nn

from .autoencoders import ConvolutionalCoder, FactorCoder
from .base import StrictLoading, one_label_each


class RamanVQModel(StrictLoading, VQModel):
    """Raman figures, shape (n, 1, side, side) with pixels in −1..1, to latents and back.

    The label embedding holds each class's mean figure, and in its last row the mean of those.

    Args:
        sample_size: The side of a figure.
        latent_channels: d, the length of a code.
        num_vq_embeddings: The number of codes.
        commitment: ζ in Eq. 3.
        num_class_embeds: The number of classes.
        channels: The width of the paper's convolutional encoder and decoder.
        factors: If set, a `FactorCoder` with this many strong factors takes their place.
        weak_factors: Its number of weak factors.
        domain: What the figures stand for: `wavenumbers`, `labels`, their `counts` in training,
            the `codec` and the `preprocessing`. It is JSON, so that no cast can round the axis.
    """

    @register_to_config
    def __init__(
        self,
        sample_size: int = 32,
        latent_channels: int = 16,
        num_vq_embeddings: int = 1024,
        commitment: float = 0.25,
        num_class_embeds: int = 1,
        channels: int = 128,
        factors: int | None = None,
        weak_factors: int = 0,
        domain: dict[str, Any] | None = None,
    ) -> None:
        ModelMixin.__init__(self)  # none of the parent's layers
        self.class_embedding = nn.Embedding(num_class_embeds + 1, sample_size**2)
        nn.init.zeros_(self.class_embedding.requires_grad_(False).weight)
        # The parent's legacy quantiser puts ζ on the wrong term.
        self.quantize = VectorQuantizer(
            num_vq_embeddings, latent_channels, commitment, legacy=False
        )
        self.coder: ConvolutionalCoder | FactorCoder
        if factors is None:
            self.latent_shape = (latent_channels, sample_size // 4, sample_size // 4)
            self.coder = ConvolutionalCoder(channels, latent_channels)
        else:
            points = len(domain["wavenumbers"]) if domain else sample_size**2
            self.latent_shape = (latent_channels, 1, (factors + 1) // latent_channels)
            self.coder = FactorCoder(points, factors + 1, weak_factors, num_class_embeds)

    def centres(self, class_labels: Tensor) -> Tensor:
        """The mean figure of each class. The id `num_class_embeds` stands for all classes."""
        side = self.config.sample_size
        return self.class_embedding(class_labels).view(-1, 1, side, side)

    @apply_forward_hook
    def encode(
        self, x: Tensor, return_dict: bool = True, class_labels: Tensor | None = None
    ) -> VQEncoderOutput | tuple[Tensor]:
        """z_e = E(P), not yet quantised."""
        labels = self._labels(class_labels, x)
        latents = self.coder.encode(x, self.centres(labels), labels).view(-1, *self.latent_shape)
        return VQEncoderOutput(latents=latents) if return_dict else (latents,)

    @apply_forward_hook
    def decode(
        self,
        h: Tensor,
        force_not_quantize: bool = False,
        return_dict: bool = True,
        shape: None = None,
        class_labels: Tensor | None = None,
        noise: Tensor | None = None,
    ) -> DecoderOutput | tuple[Tensor, Tensor]:
        """D(z_q), with the last two terms of Eq. 3 as `commit_loss`.

        `noise`, standard normal with shape (n, coder.noise_size), becomes the uncoded detail.
        """
        labels, loss = self._labels(class_labels, h), h.new_zeros(())
        if not force_not_quantize:
            h, loss, _ = self.quantize(h)
        figures = self.coder.decode(h, self.centres(labels), labels, noise)
        return DecoderOutput(sample=figures, commit_loss=loss) if return_dict else (figures, loss)

    def forward(
        self, sample: Tensor, return_dict: bool = True, class_labels: Tensor | None = None
    ) -> DecoderOutput | tuple[Tensor, Tensor]:
        (latents,) = self.encode(sample, False, class_labels)
        return self.decode(latents, return_dict=return_dict, class_labels=class_labels)

    def _labels(self, class_labels: Tensor | None, batch: Tensor) -> Tensor:
        if class_labels is None:
            return torch.full(batch.shape[:1], self.config.num_class_embeds, device=batch.device)
        return one_label_each(class_labels, batch)
