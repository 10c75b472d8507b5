"""The one Accelerate loop that trains every network in the package."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from diffusers.optimization import get_constant_schedule, get_cosine_schedule_with_warmup
from torch import Tensor, nn
from tqdm.auto import tqdm

from ..errors import DiffRamanError, check_integer
from ..models.devices import TORCH_STATE, pick_device, running_on
from .checkpoints import Checkpoint

DIVERGED = 1e4  # every loss here starts below 10
LOG_EVERY = 50  # reading the loss makes the CPU wait for the device


@dataclass(frozen=True)
class Schedule:
    """How one network is optimised. With `anneal`, the rate warms up and falls as a cosine."""

    steps: int
    batch_size: int = 32
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)
    anneal: bool = False

    def __post_init__(self) -> None:
        # As Python's integers, which the model card's JSON can hold.
        vars(self)["steps"] = check_integer(self.steps, "steps", minimum=0)
        vars(self)["batch_size"] = check_integer(self.batch_size, "batch_size")
        if not self.learning_rate > 0:
            raise DiffRamanError(f"The learning rate must be above 0, not {self.learning_rate}.")

    def rate_factor(self, optimizer: torch.optim.Optimizer) -> Callable[[int], float]:
        """The share of the learning rate at each step. As a function, it has no state to resume."""
        if not self.anneal:
            return get_constant_schedule(optimizer).lr_lambdas[0]
        warmup = self.steps // 20
        return get_cosine_schedule_with_warmup(optimizer, warmup, self.steps).lr_lambdas[0]


@dataclass(frozen=True)
class Run:
    """What the stages of one training run share.

    `mixed_precision` is "no", "fp16" or "bf16". By default it is the `accelerator`'s, if given.
    """

    seed: int = 0
    accelerator: Accelerator | None = None
    checkpoints: Path | None = None
    checkpointing_steps: int = 500
    resume: bool = False
    progress: bool = False
    device: str | None = None
    mixed_precision: str | None = None


@contextmanager
def seeded(*keys: int | str) -> Iterator[None]:
    """Make torch's random numbers depend on `keys` alone, and leave the caller's as they were.

    All threads share those numbers, so others wait here for their turn.
    """
    kind = pick_device().type
    gpus = range(0 if kind == "cpu" else torch.accelerator.device_count())
    with TORCH_STATE, torch.random.fork_rng(gpus, device_type=kind):
        torch.manual_seed(_seed(*keys))
        yield


def fit(
    objective: nn.Module,
    data: Sequence[Tensor],
    schedule: Schedule,
    run: Run,
    stage: str,
    stop: Callable[[int], bool] | None = None,
) -> None:
    """Minimise `objective(*rows of each tensor in data)`, and leave it on the CPU in eval mode.

    The batch and the random numbers of a step depend only on the seed, the stage, the step and the
    rank. So weights and optimiser state are all that a run needs to resume exactly.
    `stop` is told the number of steps done after each, and ends the training by returning True.
    """
    accelerator = run.accelerator or Accelerator()
    rank, ranks = accelerator.process_index, accelerator.num_processes
    device = _device(run.device, accelerator)
    weights = [weight for weight in objective.to(device).parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(
        weights,
        schedule.learning_rate,
        schedule.betas,
        weight_decay=schedule.weight_decay,
        fused=True,
    )
    rate_factor = schedule.rate_factor(optimizer)
    half = _half_precision(run, device)
    scaler = torch.amp.GradScaler(device.type, enabled=half == torch.float16)
    checkpoint, done = None, 0
    if run.checkpoints:
        settings = repr((schedule, run.seed, ranks, half))
        path = run.checkpoints / f"{stage}.safetensors"
        checkpoint = Checkpoint(path, objective, optimizer, scaler, data, settings)
        done = checkpoint.restore() if run.resume else 0

    # Accelerate shares the gradients. Its own optimiser and precision would follow its device and
    # not the one asked for, and its optimiser searches the disk for a package at every step.
    model = objective.train()
    if ranks > 1:
        model = accelerator.prepare_model(model, device_placement=False)
    precision = torch.autocast(device.type, half) if half else nullcontext()

    data, steps = [tensor.to(device) for tensor in data], range(done, schedule.steps)
    numbers = range(done * ranks + rank, schedule.steps * ranks, ranks)
    batches = _batches(len(data[0]), schedule.batch_size, numbers, run.seed, device)
    quiet = not (run.progress and accelerator.is_main_process)
    gpu = None if device.type == "cpu" else device.index
    losses: list[Tensor] = []
    with (
        seeded(),
        running_on(device),
        torch.enable_grad(),
        torch.accelerator.device_index(gpu),  # the one that `_reseed` reaches
        tqdm(desc=stage, initial=done, total=schedule.steps, disable=quiet) as bar,
    ):
        for step, rows in zip(steps, batches, strict=True):
            _reseed(device, _seed(run.seed, stage, step, rank))
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * rate_factor(step)
            with precision:
                loss = model(*(tensor.index_select(0, rows) for tensor in data)).float()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            for weight in weights:
                weight.grad = None
            losses.append(loss.detach())
            bar.update()

            done = step + 1
            due = done == schedule.steps or done % run.checkpointing_steps == 0
            if due or done % LOG_EVERY == 0:
                mean = accelerator.reduce(torch.stack(losses).mean(), "mean").item()
                if not mean < DIVERGED:
                    raise DiffRamanError(
                        f"Training diverged: the {stage} loss is {mean:.3g} by step {done}. "
                        "Lower the learning rate, or train without mixed precision."
                    )
                losses.clear()
                bar.set_postfix(loss=f"{mean:.4f}", refresh=False)
                accelerator.log({f"{stage}/loss": mean}, step=done)
            if due and checkpoint and accelerator.is_main_process:
                checkpoint.save(done)
            if stop and stop(done):
                break
    accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    objective.cpu().eval()


def _device(name: str | None, accelerator: Accelerator) -> torch.device:
    device = accelerator.device if name is None else pick_device(name)
    if accelerator.num_processes > 1 and name not in (None, accelerator.device.type):
        raise DiffRamanError(
            f"Accelerate gives each process a {accelerator.device.type} device, so {name!r} cannot "
            "be used. Choose devices with the flags of `accelerate launch`."
        )
    return device


def _half_precision(run: Run, device: torch.device) -> torch.dtype | None:
    """As in Accelerate, fp16 is for GPUs: most processors only emulate it."""
    name = run.mixed_precision or (run.accelerator.mixed_precision if run.accelerator else "no")
    types = {
        "no": None,
        "bf16": torch.bfloat16,
        "fp16": None if device.type == "cpu" else torch.half,
    }
    if name not in types:
        raise DiffRamanError(f"mixed_precision must be one of {', '.join(types)}, not {name!r}.")
    return types[name]


def _seed(*keys: int | str) -> int:
    return int.from_bytes(
        hashlib.blake2b("/".join(map(str, keys)).encode(), digest_size=7).digest()
    )


def _reseed(device: torch.device, seed: int) -> None:
    # torch.manual_seed visits every backend, which costs as much as a small step.
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


def _batches(
    count: int, size: int, numbers: range, seed: int, device: torch.device
) -> Iterator[Tensor]:
    """A copy to the device waits for it too, so rows travel only as often as the loss does."""
    for start in range(0, len(numbers), LOG_EVERY):
        rows = [_batch(count, size, number, seed) for number in numbers[start : start + LOG_EVERY]]
        yield from torch.cat(rows).to(device).split([len(own) for own in rows])


def _batch(count: int, size: int, index: int, seed: int) -> Tensor:
    """The rows of batch number `index`. Each epoch takes every row once, in its own order."""
    batches = math.ceil(count / size)
    epoch, position = divmod(index, batches)
    return _epoch(count, batches, _seed(seed, epoch))[position]


@lru_cache(maxsize=1)
def _epoch(count: int, batches: int, seed: int) -> tuple[Tensor, ...]:
    # Equal parts, so that no batch is left with one row, which BatchNorm cannot take.
    return torch.from_numpy(np.random.default_rng(seed).permutation(count)).tensor_split(batches)
