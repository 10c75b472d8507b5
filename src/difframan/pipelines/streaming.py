"""Fresh synthetic spectra for every batch of a PyTorch training loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from ..errors import check_integer
from .generation import DiffRamanPipeline
from .style import FOR_TRAINING, Style

CHUNK = 512  # spectra that are made at a time


class SyntheticSpectra(IterableDataset):
    """An endless stream of (spectrum, class id) pairs, for a `DataLoader`. No spectrum repeats.

    Classes come equally often, in random order, with the ids of `pipeline.labels`.

    Args:
        pipeline: The generator. With workers in the `DataLoader`, it must be on the CPU.
        seed: Fixes the stream. By default each pass takes one from torch's random numbers.
        style: `diversity`, `guidance_scale`, `swap` and `jitter`. The defaults are the sampler's.
    """

    def __init__(self, pipeline: DiffRamanPipeline, seed: int | None = None, **style: Any) -> None:
        # A pipeline of its own on the same networks, which shows no progress bar.
        self.pipeline = DiffRamanPipeline.from_pipe(pipeline)
        self.pipeline.set_progress_bar_config(disable=True)
        self.seed = seed if seed is None else check_integer(seed, "seed", minimum=0)
        self.style = vars(Style(**FOR_TRAINING | style))

    def __iter__(self) -> Iterator[tuple[Tensor, int]]:
        worker, names = get_worker_info(), np.array(self.pipeline.labels)
        seed = int(torch.randint(2**62, ())) if self.seed is None else self.seed
        rng = np.random.default_rng([seed, worker.id if worker else 0])
        generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
        while True:
            ids = rng.permutation(np.arange(len(names)).repeat(1 + CHUNK // len(names)))
            made = self.pipeline(names[ids], generator=generator, output_type="pt", **self.style)
            yield from zip(made.spectra, ids.tolist(), strict=True)
