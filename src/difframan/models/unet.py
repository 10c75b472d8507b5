"""The denoiser ε_θ(z_t, t, y) of Eq. 8."""

import math
from itertools import pairwise
from typing import Any

import torch
from diffusers import DDPMScheduler, UNet2DModel
from diffusers.configuration_utils import register_to_config
from diffusers.models.unets.unet_2d import UNet2DOutput
from torch import Tensor, nn
from torch.nn.functional import silu

from ..errors import DiffRamanError
from .base import StrictLoading, one_label_each
from .format_1 import DenseUNet
from .light_unet import Bottleneck, Down, Up, gaussian_velocity

MAX_LEVELS = 6
MAX_TIMESTEPS = 10_000
CONDITION_SIZE = 32  # of the light layers' time and label embeddings


class RamanUNet2DModel(StrictLoading, UNet2DModel):
    """A class-conditional UNet on latents of shape (n, in_channels, height, width).

    Args:
        sample_size: The side of the latents, or their height and width.
        in_channels: The length of a code.
        block_out_channels: The width of each level.
        num_class_embeds: The number of classes.
        dense: Set only in `fast` models of format 1, whose layers are in `models.format_1`.
        noise_schedule: The scheduler settings of training, which sampling must share.
        center_input_sample, time_embedding_type, class_embed_type: As in the parent.
        global_rows: With 0, the layers are the parent's. Otherwise that many rows, the last ones,
            describe the whole spectrum, and the layers are those of `models.light_unet`:
            convolutions along the other rows, and a fully connected last level that joins all.
        num_inference_steps: The pipeline's default. None is every timestep.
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
        global_rows: int = 0,
        num_inference_steps: int | None = None,
    ) -> None:
        levels, own_layers = len(block_out_channels), dense or global_rows > 0
        if not 0 < levels <= MAX_LEVELS:
            raise DiffRamanError(f"A UNet has 1 to {MAX_LEVELS} levels, not {levels}.")
        embedding = center_input_sample, time_embedding_type, class_embed_type
        if own_layers and embedding != (False, "positional", None):
            raise DiffRamanError(
                "center_input_sample, time_embedding_type and class_embed_type apply only to the "
                "layers of UNet2DModel, and not with global_rows or dense."
            )
        light = {"mid_block_type": None, "layers_per_block": 1, "norm_num_groups": 1}
        light |= {"time_embedding_dim": CONDITION_SIZE}
        super().__init__(
            sample_size=sample_size,
            in_channels=in_channels,
            out_channels=in_channels,
            down_block_types=("DownBlock2D",) * levels,
            up_block_types=("UpBlock2D",) * levels,
            block_out_channels=block_out_channels,
            num_class_embeds=num_class_embeds,
            center_input_sample=center_input_sample,
            time_embedding_type=time_embedding_type,
            class_embed_type=class_embed_type,
            **(light if own_layers else {"norm_num_groups": 8}),
        )
        sides = (sample_size,) * 2 if isinstance(sample_size, int) else sample_size
        self.latent_shape = (in_channels, *sides)
        if dense:
            for name, _ in list(self.named_children()):
                setattr(self, name, None)
            self.class_embedding = nn.Embedding(num_class_embeds, block_out_channels[0])
            self.body = DenseUNet(math.prod(self.latent_shape), block_out_channels)
        elif global_rows:
            self._use_light_layers(block_out_channels, global_rows, noise_schedule or {})

    def _use_light_layers(
        self, widths: tuple[int, ...], global_rows: int, schedule: dict[str, Any]
    ) -> None:
        channels, height, width = self.latent_shape
        *widths_of_grid, bottleneck = (channels * (height - global_rows), *widths)
        halvings = len(widths) - 1
        if not halvings or width % 2**halvings or global_rows >= height:
            raise DiffRamanError(f"Latents of {height} × {width} cannot have the levels {widths}.")
        timesteps = schedule.get("num_train_timesteps", 0)
        if schedule.get("prediction_type") != "v_prediction" or not 0 < timesteps <= MAX_TIMESTEPS:
            raise DiffRamanError("With global_rows, the noise_schedule must use v_prediction.")
        with torch.device("cpu"):  # no buffer, which half precision would round
            self.alphas_cumprod = DDPMScheduler(**schedule).alphas_cumprod
        self.time_proj.scale = 20 / timesteps  # slow waves, as the function of time is smooth

        steps = list(pairwise(widths_of_grid))
        self.conv_in, self.conv_norm_out = Down(*steps[0]), None
        self.down_blocks = nn.ModuleList(Down(*step) for step in steps[1:])
        self.mid_block = Bottleneck(
            widths_of_grid[-1] * width // 2**halvings,
            channels * global_rows * width,
            bottleneck,
            CONDITION_SIZE,
        )
        self.up_blocks = nn.ModuleList(Up(after, before) for before, after in steps[:0:-1])
        self.conv_out = Up(widths_of_grid[1], 2 * widths_of_grid[0])
        for weight in (*self.conv_out.parameters(), *self.mid_block.global_out.parameters()):
            nn.init.zeros_(weight)

    def forward(
        self,
        sample: Tensor,
        timestep: Tensor | float,
        class_labels: Tensor | None = None,
        return_dict: bool = True,
    ) -> UNet2DOutput | tuple[Tensor]:
        labels = one_label_each(class_labels, sample)
        times = torch.as_tensor(timestep, device=sample.device).reshape(-1)
        if self.config.global_rows:
            prediction = self._light_forward(sample, times, labels)
        elif self.config.dense:
            embeddings = self.class_embedding(labels)
            prediction = self.body(sample.flatten(1), times, embeddings).view_as(sample)
        else:
            prediction = super().forward(sample, times, labels).sample
        return UNet2DOutput(sample=prediction) if return_dict else (prediction,)

    def _light_forward(self, sample: Tensor, times: Tensor, labels: Tensor) -> Tensor:
        count, channels, height, width = sample.shape
        time = self.time_embedding(self.time_proj(times).to(sample.dtype))
        condition = silu(time + self.class_embedding(labels))
        grid, rest = sample.tensor_split([height - self.config.global_rows], dim=2)

        skips = [self.conv_in(grid.reshape(count, -1, 1, width))]
        for block in self.down_blocks:
            skips.append(block(skips[-1]))
        hidden, rest = self.mid_block.run(self.mid_block, skips[-1], rest.flatten(1), condition)
        for block in self.up_blocks:
            hidden = silu(block(hidden + skips.pop()))
        grid = self.conv_out(hidden + skips.pop())

        parts = [part.reshape(count, 2, channels, -1, width) for part in (grid, rest)]
        mean, log_variance = torch.cat(parts, dim=3).float().unbind(1)
        self.alphas_cumprod = self.alphas_cumprod.to(sample.device)
        level = self.alphas_cumprod[times.long()].view(-1, 1, 1, 1)
        return gaussian_velocity(sample.float(), mean, log_variance, level).to(sample.dtype)
