"""Random numbers for a batch of spectra, from one generator or from one for each spectrum."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from diffusers.utils.torch_utils import randn_tensor
from torch import Tensor

from ..errors import DiffRamanError
from ..models.devices import TORCH_STATE, running_on

Generators = torch.Generator | Sequence[torch.Generator] | None


@dataclass(frozen=True)
class RandomRows:
    """Draws arrays with a row for each of `count` spectra. A slice draws for those spectra."""

    generator: Any
    count: int
    device: torch.device

    def __getitem__(self, rows: slice) -> "RandomRows":
        own = self.generator[rows] if isinstance(self.generator, list) else self.generator
        return RandomRows(own, len(range(self.count)[rows]), self.device)

    def normal(self, *shape: int) -> Tensor:
        return randn_tensor((self.count, *shape), self.generator, self.device, torch.float32)

    def uniform(self, *shape: int) -> Tensor:
        return (1 + (self.normal(*shape) / 2**0.5).erf()) / 2


@contextmanager
def drawing(generator: Generators, count: int, device: torch.device) -> Iterator[RandomRows]:
    """The random numbers of one call of a pipeline, which other threads cannot disturb."""
    if isinstance(generator, Sequence):
        generator = list(generator)
        if len(generator) != count:
            raise DiffRamanError(f"There are {len(generator)} generators for {count} spectra.")
    each = generator if isinstance(generator, list) else [generator]
    if generator is not None and not all(isinstance(one, torch.Generator) for one in each):
        raise DiffRamanError("generator must be a torch.Generator, or one for each spectrum.")
    with TORCH_STATE if generator is None else nullcontext(), running_on(device):
        yield RandomRows(generator, count, device)
