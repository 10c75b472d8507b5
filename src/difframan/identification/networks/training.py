"""Training a diagnostic network on the paper's two streams, real and synthetic (its Figure 1a)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import softmax
from torch import Tensor, nn

from ...errors import DiffRamanError
from ...labels import label_members
from ...models.devices import pick_device, running_on
from ...spectra import as_floats
from ...training.loop import Run, Schedule, fit, seeded
from .architectures import ARCHITECTURES

SCHEDULES = {
    "compact": Schedule(400, learning_rate=3e-3, weight_decay=0.05, anneal=True),
    "sanet": Schedule(400, anneal=True),
    "resnet": Schedule(400, betas=(0.5, 0.999), anneal=True),
}


class DiagnosticNetwork(nn.Module):
    """A network with its input scaling. The columns of its results follow `classes_`."""

    centre: Tensor
    spread: Tensor

    def __init__(self, architecture: str, points: int, classes: np.ndarray) -> None:
        super().__init__()
        check_architecture(architecture)
        self.architecture, self.classes_ = architecture, classes
        self.body = ARCHITECTURES[architecture](points, len(classes))
        self.register_buffer("centre", torch.zeros(points))
        self.register_buffer("spread", torch.ones(()))

    def forward(self, spectra: Tensor) -> Tensor:
        return self.body(self.scaled(spectra))

    def scaled(self, spectra: Tensor) -> Tensor:
        """The input of `body`, shape (n, 1, points)."""
        # Classes differ by little beside the mean spectrum, while cosmic rays and laser lines
        # differ by much.
        return ((_standardised(spectra) - self.centre) / self.spread).asinh()[:, None]

    def move_to(self, device: str | None) -> None:
        with running_on(chosen := pick_device(device)):
            self.to(chosen)

    @torch.inference_mode()
    def decision_function(self, spectra: ArrayLike) -> np.ndarray:
        """Logits, shape (n, classes)."""
        rows = _rows(spectra, "spectra", len(self.centre))
        with running_on(self.centre.device):
            batches = rows.to(self.centre.device).split(256)
            return torch.cat([self(batch) for batch in batches]).cpu().double().numpy()

    def predict_proba(self, spectra: ArrayLike) -> np.ndarray:
        return softmax(self.decision_function(spectra), axis=1)

    def predict(self, spectra: ArrayLike) -> np.ndarray:
        return self.classes_[self.decision_function(spectra).argmax(1)]

    def evidence(self, spectrum: np.ndarray, chosen: int, rival: int) -> np.ndarray:
        """Each point's share of the lead of one logit over another, as gradient × input."""
        with running_on(self.centre.device):
            rows = _rows(spectrum[None], "spectra").to(self.centre.device)
            shape = _standardised(rows).requires_grad_()
            logits = self(shape)[0]
            (gradient,) = torch.autograd.grad(logits[chosen] - logits[rival], shape)
            return (gradient * (shape.detach() - self.centre))[0].cpu().numpy()


class _Objective(nn.Module):
    def __init__(self, network: DiagnosticNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, *streams: Tensor) -> Tensor:
        """`streams` alternates scaled spectra and targets. One pass gives both one BatchNorm."""
        logits = self.network.body(torch.cat(streams[::2]))
        return nn.functional.cross_entropy(logits, torch.cat(streams[1::2]), label_smoothing=0.1)


def train_network(
    spectra: ArrayLike,
    labels: ArrayLike,
    synthetic: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    architecture: str = "compact",
    seed: int = 0,
    run: Run | None = None,
    stop: Callable[[DiagnosticNetwork, int], bool] | None = None,
    **schedule: Any,
) -> DiagnosticNetwork:
    """Train a network on raw or preprocessed spectra.

    Each step takes a batch from each stream, so synthetic spectra never add steps, and never
    crowd the real ones out.

    Args:
        spectra: Real spectra, shape (n, points).
        labels: Their classes, shape (n,).
        synthetic: More spectra and their labels, which must be among `labels`.
        architecture: "compact", "sanet" or "resnet".
        seed: Fixes the first weights, the batches and the dropout, unless `run` is given.
        run: The seed and device, and a script's accelerator and checkpoints.
        stop: Given the network and the steps done after each step. True ends the training.
        **schedule: Changes to the `Schedule`, such as `steps`, `batch_size` or `learning_rate`.

    Returns:
        The network, on the device that it trained on.
    """
    run = run or Run(seed)
    real, classes = _rows(spectra, "spectra"), np.unique(np.asarray(labels))
    if len(classes) < 2:
        raise DiffRamanError("A network needs spectra of two classes or more, not of one class.")
    streams = [real, _targets(labels, classes, len(real))]
    if synthetic is not None and len(np.asarray(synthetic[1])):
        made = _rows(synthetic[0], "synthetic spectra", real.shape[1])
        streams += [made, _targets(synthetic[1], classes, len(made))]

    with seeded(run.seed, "network"):
        network = DiagnosticNetwork(architecture, real.shape[1], classes)
    shapes = _standardised(real)
    network.centre = shapes.mean(0)
    network.spread = shapes.sub_(network.centre).std(0).median().clamp(min=1e-3)
    longest = torch.arange(max(map(len, streams)))
    streams[::2] = map(network.scaled, streams[::2])
    streams = [rows if len(rows) == len(longest) else rows[longest % len(rows)] for rows in streams]
    plan = replace(SCHEDULES[architecture], **schedule)
    fit(_Objective(network), streams, plan, run, "network", stop and partial(stop, network))
    return network.to(device_of(run))


def train_balanced(
    spectra: np.ndarray,
    labels: np.ndarray,
    synthetic: tuple[ArrayLike, ArrayLike] | None,
    architecture: str,
    run: Run,
    stop: Callable[[DiagnosticNetwork, int], bool] | None = None,
    **schedule: Any,
) -> DiagnosticNetwork:
    """`train_network` as `evaluate`, `--network` and the training script all use it.

    Rare classes are repeated, or a generator would get the credit for merely evening them out.
    Synthetic spectra fill half of each batch, so that a network does the same work with or without.
    """
    check_architecture(architecture)
    plan, members = replace(SCHEDULES[architecture], **schedule), label_members(labels)
    # No class needs more rows than the steps will take of it.
    each = min(max(map(len, members)), math.ceil(plan.steps * plan.batch_size / len(members)) or 1)
    rng = np.random.default_rng(run.seed)
    even = np.concatenate([np.resize(rng.permutation(rows), each) for rows in members])
    if synthetic is not None and len(np.asarray(synthetic[1])):
        schedule |= {"batch_size": math.ceil(plan.batch_size / 2)}
    return train_network(
        spectra[even],
        labels[even],
        synthetic,
        architecture=architecture,
        run=run,
        stop=stop,
        **schedule,
    )


def device_of(run: Run) -> torch.device:
    return run.accelerator.device if run.accelerator and not run.device else pick_device(run.device)


def check_architecture(name: str) -> None:
    if name not in ARCHITECTURES:
        raise DiffRamanError(f"Unknown network {name!r}: choose from {', '.join(ARCHITECTURES)}.")


def _standardised(spectra: Tensor) -> Tensor:
    centred = spectra - spectra.mean(1, keepdim=True)
    scaled = nn.functional.normalize(centred, p=torch.inf, eps=1e-37)  # so that no square overflows
    return nn.functional.normalize(scaled) * spectra.shape[1] ** 0.5


def _rows(spectra: ArrayLike, what: str, points: int | None = None) -> Tensor:
    rows = np.array(as_floats(spectra, what), dtype=np.float32)
    if rows.ndim != 2 or not rows.size or points not in (None, rows.shape[1]):
        raise DiffRamanError(f"{what} must have shape (n, {points or 'points'}), not {rows.shape}.")
    if not np.isfinite(rows).all():
        raise DiffRamanError(f"The {what} hold NaN or infinity.")
    return torch.from_numpy(rows)


def _targets(labels: ArrayLike, classes: np.ndarray, count: int) -> Tensor:
    names = np.asarray(labels)
    if names.shape != (count,):
        raise DiffRamanError(f"There are {count} spectra, but labels of shape {names.shape}.")
    if unknown := set(names.tolist()) - set(classes.tolist()):
        raise DiffRamanError(f"No real spectrum has the synthetic label {min(unknown)!r}.")
    return torch.from_numpy(np.searchsorted(classes, names))
