"""The small convolutional network that the benchmarks train."""

import math

import numpy as np
import torch
from torch import nn

CHANNELS = (16, 32, 32, 32)
STEPS, BATCH_SIZE = 400, 32


def cnn_logits(
    train: np.ndarray,
    targets: np.ndarray,
    test: np.ndarray,
    seed: int,
    steps: int = STEPS,
    in_order: bool = False,
) -> np.ndarray:
    """Train on class ids for a fixed number of steps, however many rows there are, and test.

    `train` and `test` have shape (n, points) or (n, channels, points). Batches are drawn at
    random, unless each row is to be taken once, `in_order`.
    """
    inputs, others = (
        torch.tensor(rows, dtype=torch.float32).reshape(len(rows), -1, rows.shape[-1])
        for rows in (train, test)
    )
    torch.manual_seed(seed)
    model = _build(*inputs.shape[1:], classes=int(targets.max()) + 1)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=2e-3, total_steps=steps)
    batches, ids = torch.randint(len(inputs), (steps, BATCH_SIZE)), torch.as_tensor(targets)
    for rows in torch.arange(len(inputs)).split(BATCH_SIZE) if in_order else batches:
        loss = nn.functional.cross_entropy(model(inputs[rows]), ids[rows])
        model.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
    with torch.no_grad():
        return model.eval()(others).numpy()


def _build(channels: int, points: int, classes: int) -> nn.Module:
    model = nn.Sequential()
    for width in CHANNELS:
        model.append(nn.Conv1d(channels, width, kernel_size=7, stride=2, padding=3, bias=False))
        model.extend([nn.BatchNorm1d(width), nn.ReLU()])
        channels, points = width, math.ceil(points / 2)
    return model.extend([nn.Flatten(), nn.Dropout(0.3), nn.Linear(channels * points, classes)])
