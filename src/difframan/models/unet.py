"""The denoiser ε_θ(z_t, t, y) of Eq. 8."""

import math
from typing import Any

import torch
from diffusers import ModelMixin, UNet2DModel
from diffusers.configuration_utils import register_to_config
from diffusers.models.embeddings import get_timestep_embedding
from diffusers.models.unets.unet_2d import UNet2DOutput
from torch import Tensor, nn

from ..errors import DiffRamanError
from .base import StrictLoading, one_label_each

MAX_LEVELS = 6
TIME_FEATURES = 32


class RamanUNet2DModel(StrictLoading, UNet2DModel):
    """A class-conditional UNet on latents of shape (n, in_channels, height, width).

    Args:
        sample_size: The side of the latents, or their height and width.
        in_channels: The length of a code.
        block_out_channels: The width of each level.
        num_class_embeds: The number of classes.
        dense: Use fully connected levels in place of the parent's convolutions, for latents that
            are factors of the whole spectrum and so have no neighbours.
        noise_schedule: The scheduler settings of training, which sampling must share.
        center_input_sample, time_embedding_type, class_embed_type: As in the parent.
    """

    @register_to_config
    def __init__(
        self,
        sample_size: int | tuple[int, int] = 8,
        in_channels: int = 16,
        block_out_channels: tuple[int, ...] = (64, 128),
        num_class_embeds: int = 1,
        dense: bool = False,
        noise_schedule: dict[str, Any] | None = None,
        center_input_sample: bool = False,
        time_embedding_type: str = "positional",
        class_embed_type: str | None = None,
    ) -> None:
        levels = len(block_out_channels)
        if not 0 < levels <= MAX_LEVELS:
            raise DiffRamanError(f"A UNet has 1 to {MAX_LEVELS} levels, not {levels}.")
        sides = (sample_size,) * 2 if isinstance(sample_size, int) else sample_size
        self.latent_shape = (in_channels, *sides)
        if dense:
            ModelMixin.__init__(self)
            self.class_embedding = nn.Embedding(num_class_embeds, block_out_channels[0])
            self.body = DenseUNet(math.prod(self.latent_shape), block_out_channels)
            return
        # Undecorated, or the parent would add its own arguments to this config.
        UNet2DModel.__init__.__wrapped__(
            self,
            sample_size=sample_size,
            in_channels=in_channels,
            out_channels=in_channels,
            down_block_types=("DownBlock2D",) * levels,
            up_block_types=("UpBlock2D",) * levels,
            block_out_channels=block_out_channels,
            norm_num_groups=8,
            num_class_embeds=num_class_embeds,
            time_embedding_type=time_embedding_type,
            class_embed_type=class_embed_type,
        )

    def forward(
        self,
        sample: Tensor,
        timestep: Tensor | float,
        class_labels: Tensor | None = None,
        return_dict: bool = True,
    ) -> UNet2DOutput | tuple[Tensor]:
        labels = one_label_each(class_labels, sample)
        if not self.config.dense:
            return super().forward(sample, timestep, labels, return_dict)
        times = torch.as_tensor(timestep, device=sample.device).reshape(-1)
        prediction = self.body(sample.flatten(1), times, self.class_embedding(labels)).view_as(
            sample
        )
        return UNet2DOutput(sample=prediction) if return_dict else (prediction,)


class DenseUNet(nn.Module):
    """Narrowing and widening layers with skips. Untrained, it returns 0.

    v = 0 is the exact prediction for standard normal latents, so training starts from the Gaussian
    model and has only the departures from it to learn.
    """

    def __init__(self, latents: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        top = widths[0]
        steps = list(zip((top, *widths), widths, strict=False))
        self.time = nn.Linear(TIME_FEATURES, top)
        self.enter = nn.Linear(latents, top)
        self.down = nn.ModuleList(_Level(wide, narrow, top) for wide, narrow in steps)
        self.up = nn.ModuleList(_Level(narrow, wide, top) for wide, narrow in reversed(steps))
        self.leave = nn.Linear(top, latents)
        # With the usual small weights the layers start almost linear. Latents are white, so nothing
        # linear helps, and training can silence the network for good. Early latents matter most.
        nn.init.normal_(self.enter.bias)
        nn.init.normal_(self.enter.weight).data *= 2 / torch.arange(1, latents + 1)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)

    def forward(self, latents: Tensor, times: Tensor, label_embeddings: Tensor) -> Tensor:
        clock = get_timestep_embedding(times, TIME_FEATURES, scale=0.1, max_period=100)
        condition = nn.functional.silu(self.time(clock.to(latents.dtype)) + label_embeddings)
        hidden, skips = self.enter(latents), []
        for level in self.down:
            skips.append(hidden)
            hidden = level(hidden, condition)
        for level in self.up:
            hidden = level(hidden, condition) + skips.pop()
        return self.leave(hidden)


class _Level(nn.Module):
    def __init__(self, before: int, after: int, condition: int) -> None:
        super().__init__()
        self.mix = nn.Linear(before, after)
        self.modulate = nn.Linear(condition, 2 * after)

    def forward(self, hidden: Tensor, condition: Tensor) -> Tensor:
        gain, shift = self.modulate(condition).chunk(2, dim=1)
        return nn.functional.silu(torch.addcmul(shift, self.mix(hidden), 1 + gain))
