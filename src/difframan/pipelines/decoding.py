"""From clean latents to spectra: the last line of Algorithm 2, and the reverse of Eq. 1."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..errors import DiffRamanError
from ..models import RamanVQModel
from ..models.figures import from_signed
from ..preprocessing.augmentation import EXTRA_DRAWS, jittered
from .random import RandomRows
from .style import Style

PART_VALUES = 2**18  # the intensities that are decoded at a time, which then stay in the cache


class Condition(NamedTuple):
    """A class for each spectrum. A blend has two conditions."""

    ids: Tensor
    sources: Tensor  # the class whose variation it takes: its own, unless swapped
    weights: Tensor  # shape (n, 1, 1, 1)


def main_class(conditions: list[Condition]) -> Tensor:
    """The id of the class with the larger share of each spectrum."""
    first, last = conditions[0], conditions[-1]
    return torch.where(last.weights.flatten() > first.weights.flatten(), last.ids, first.ids)


def parts(count: int, points: int) -> list[slice]:
    """Of a fixed size, so that `batch_size` cannot change who gets which random number."""
    size = max(1, PART_VALUES // points)
    return [slice(start, start + size) for start in range(0, count, size)]


def decode_spectra(
    vqvae: RamanVQModel,
    latents: Tensor,
    conditions: list[Condition],
    style: Style,
    random: RandomRows,
    device: torch.device | str,
) -> tuple[Tensor, Tensor]:
    """The spectra, in the user's column order, and their pictures, both on `device`."""
    domain, side = vqvae.domain, vqvae.config.sample_size
    spectra = torch.empty(len(latents), len(domain.wavenumbers), device=device)
    pictures = torch.empty(len(latents), side, side, device=device)
    for part in parts(*spectra.shape):
        own = [Condition(*(values[part] for values in whole)) for whole in conditions]
        rows = _decode_part(vqvae, latents[part].to(vqvae.dtype), own, style, random[part])
        if not rows.sum().isfinite():
            raise DiffRamanError("The spectra overflow: a weight is damaged, or a factor is huge.")
        spectra[part] = rows[:, domain.column_order]
        pictures[part] = domain.codec.picture(rows)
    return spectra, pictures


def _decode_part(
    vqvae: RamanVQModel,
    latents: Tensor,
    conditions: list[Condition],
    style: Style,
    random: RandomRows,
) -> Tensor:
    detail, picks = random.normal(vqvae.decoder.noise_size).to(latents), random.uniform(1)
    figures: Any = 0
    for targets, sources, weights in conditions:
        # Algorithm 2 hands z_0 straight to D, without quantising it again.
        own = vqvae.decode(latents, True, class_labels=sources, noise=detail).sample
        if style != Style():
            own = vqvae.restyle(own, sources, targets, style.guidance_scale, style.diversity)
        figures = figures + weights * own
    spectra = vqvae.domain.codec.decode(from_signed(figures), main_class(conditions), picks[:, 0])
    if not style.jitter:
        return spectra
    draws = random.normal(spectra.shape[1] + EXTRA_DRAWS).cpu().numpy()
    return torch.from_numpy(jittered(spectra.cpu().numpy(), style.jitter, draws))
