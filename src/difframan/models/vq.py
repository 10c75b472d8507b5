"""The VQ-VAE (Eq. 2 and 3)."""

from functools import cached_property
from typing import Any

import torch
from diffusers import VQModel
from diffusers.configuration_utils import register_to_config
from diffusers.models.autoencoders.vae import DecoderOutput, VectorQuantizer
from diffusers.models.autoencoders.vq_model import VQEncoderOutput
from diffusers.utils.accelerate_utils import apply_forward_hook
from torch import Tensor, nn

from ..errors import DiffRamanError
from . import factor, format_1
from .base import StrictLoading, one_label_each
from .convolutional import ConvolutionalDecoder, ConvolutionalEncoder
from .domain import Domain


class RamanVQModel(StrictLoading, VQModel):
    """Raman figures, shape (n, 1, side, side) with pixels in −1..1, to latents and back.

    The label embedding holds each class's mean figure, and in its last row the mean of those.

    Args:
        sample_size: The side of a figure.
        latent_channels: d, the length of a code.
        num_vq_embeddings: The number of codes.
        commitment: ζ in Eq. 3.
        num_class_embeds: The number of classes.
        channels: The width of the trained layers.
        factors: None gives the paper's convolutional encoder and decoder. A number gives those of
            `models.factor`, with that many factors.
        weak_factors: Set only in `fast` models of format 1, whose layers are in `models.format_1`.
        domain: The axis, classes and scaling that the figures stand for: see `Domain`.
    """

    _supports_gradient_checkpointing = True
    migrate_weights = staticmethod(format_1.migrate_vqvae_weights)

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
        weak_factors: int | None = None,
        domain: dict[str, Any] | None = None,
    ) -> None:
        with torch.device("meta"):  # each of the parent's layers is replaced below
            super().__init__(
                in_channels=1,
                out_channels=1,
                block_out_channels=(channels,),
                latent_channels=latent_channels,
                sample_size=sample_size,
                num_vq_embeddings=num_vq_embeddings,
                norm_num_groups=1,
                scaling_factor=1.0,
                mid_block_add_attention=False,
            )
        self.quant_conv, self.post_quant_conv = nn.Identity(), nn.Identity()
        # The parent's legacy quantiser puts ζ on the wrong term.
        self.quantize = VectorQuantizer(
            num_vq_embeddings, latent_channels, commitment, legacy=False
        )
        self.class_embedding = nn.Embedding(num_class_embeds + 1, sample_size**2)
        nn.init.zeros_(self.class_embedding.requires_grad_(False).weight)

        points = len(domain["wavenumbers"]) if domain else sample_size**2
        self.encoder: Any
        self.decoder: Any
        if factors is None:
            if weak_factors:
                raise DiffRamanError("weak_factors has no meaning without factors.")
            self.latent_shape = (latent_channels, sample_size // 4, sample_size // 4)
            self.encoder = ConvolutionalEncoder(channels, latent_channels)
            self.decoder = ConvolutionalDecoder(channels, latent_channels)
        elif weak_factors is None:
            if latent_channels != factor.LATENT_SHAPE[0] or not 0 <= factors <= factor.MAX_FACTORS:
                raise DiffRamanError(
                    f"With factors, of which there are at most {factor.MAX_FACTORS}, "
                    f"latent_channels must be {factor.LATENT_SHAPE[0]}."
                )
            self.latent_shape = factor.LATENT_SHAPE
            self.encoder = factor.FactorEncoder(points, factors, num_class_embeds)
            self.decoder = factor.FactorDecoder(points, factors, num_class_embeds, channels)
        else:
            self.latent_shape = (latent_channels, 1, (factors + 1) // latent_channels)
            sizes = sample_size, points, factors + 1, weak_factors, num_class_embeds
            self.encoder = format_1.LinearEncoder(*sizes)
            self.decoder = format_1.LinearDecoder(*sizes)

    @cached_property
    def domain(self) -> Domain:
        if not self.config.domain:
            raise DiffRamanError("The VQ-VAE's domain (axis, labels and codec) is missing.")
        return Domain.from_config(self.config.domain)

    @apply_forward_hook
    def encode(
        self, x: Tensor, return_dict: bool = True, class_labels: Tensor | None = None
    ) -> VQEncoderOutput | tuple[Tensor]:
        """z_e = E(P), not yet quantised. Without labels, each figure takes the nearest class."""
        labels = self.nearest_class(x) if class_labels is None else one_label_each(class_labels, x)
        latents = self.encoder(x, labels).reshape(-1, *self.latent_shape)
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

        The latents of `fast` say how a spectrum differs from its class, so they need their
        `class_labels`. `noise`, standard normal with shape (n, decoder.noise_size), becomes the
        detail. Without it the figures are smooth.
        """
        if shape is not None:
            raise DiffRamanError("shape is for indices into the codebook. Pass latents instead.")
        if self.decoder.needs_labels:
            one_label_each(class_labels, h)
        if noise is not None and noise.shape != (len(h), self.decoder.noise_size):
            raise DiffRamanError(f"noise must have shape {(len(h), self.decoder.noise_size)}.")
        loss = h.new_zeros(())
        if not force_not_quantize:
            h, loss, _ = self.quantize(h)
        figures = self.decoder(h, class_labels, noise)
        return DecoderOutput(sample=figures, commit_loss=loss) if return_dict else (figures, loss)

    def forward(
        self, sample: Tensor, return_dict: bool = True, class_labels: Tensor | None = None
    ) -> DecoderOutput | tuple[Tensor, Tensor]:
        labels = self.nearest_class(sample) if class_labels is None else class_labels
        (latents,) = self.encode(sample, False, labels)
        return self.decode(latents, return_dict=return_dict, class_labels=labels)

    def nearest_class(self, figures: Tensor) -> Tensor:
        """The id of the class whose mean has the most similar shape."""
        shapes, means = self._split(figures)[0], self._split(self.class_embedding.weight[:-1])[0]
        return torch.cdist(shapes, means.to(shapes.device)).argmin(1)

    def restyle(
        self, figures: Tensor, source: Tensor, target: Tensor, guidance: float, diversity: float
    ) -> Tensor:
        """Move figures from the `source` classes to the `target` classes.

        `guidance` multiplies the distance of each target's shape from the mean of all classes, and
        `diversity` each figure's distance from its class.
        """
        shapes, offset, gain = self._split(figures)
        means, offsets, gains = self._split(self.class_embedding.weight)
        shapes = means[-1].lerp(means[target], guidance) + diversity * (shapes - means[source])
        offset = offsets[target] + diversity * (offset - offsets[source])
        gain = gains[target] * (gain / gains[source]) ** diversity
        return (offset + gain * shapes).view_as(figures)

    def _split(self, figures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each figure's shape, offset and gain."""
        offset, gain = self.decoder.brightness(figures)
        return (figures.flatten(1).float() - offset) / gain, offset, gain
