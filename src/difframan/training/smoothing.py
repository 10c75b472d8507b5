"""How much to blur latents, so that diffusion learns their distribution and not the spectra.

The UNet is trained on √(1 − h²)·z + h·ε, which keeps unit variance. With h = 1 that is a Gaussian,
and with h = 0 the training set itself. Each latent gets the h under which left-out spectra are most
likely. So real modes stay apart, and no length of training can turn the model into a copier.
"""

import numpy as np
from scipy.special import logsumexp

from ..labels import class_members

CHOICES = (1.0, 0.9, 0.8, 0.65, 0.5, 0.33, 0.22, 0.15, 0.1)
MAX_PAIRS = 60_000  # over all classes; it bounds the cost


def bandwidths(latents: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """h for each column of `latents`, which are standardised within their classes."""
    members = class_members(classes)
    most = max(10, int((MAX_PAIRS / len(members)) ** 0.5))
    rng = np.random.default_rng(0)
    groups = [latents[rng.permutation(rows)[:most]] for rows in members]
    # Classes of one size are scored together: shape (latents, classes, spectra).
    stacks = [
        np.stack([group for group in groups if len(group) == size]).transpose(2, 0, 1)
        for size in sorted(set(map(len, groups)))
    ]
    widths = np.full(latents.shape[1], 0.8)
    totals = [
        sum(map(_log_kernel, stack, widths), -1e30 * np.eye(stack.shape[2])) for stack in stacks
    ]
    for column in [*range(len(widths))] * 2:
        values = [stack[column] for stack in stacks]
        rest = [t - _log_kernel(v, widths[column]) for t, v in zip(totals, values, strict=True)]
        trials = {
            h: [r + _log_kernel(v, h) for r, v in zip(rest, values, strict=True)] for h in CHOICES
        }
        widths[column], totals = max(
            trials.items(), key=lambda trial: sum(logsumexp(t, axis=2).sum() for t in trial[1])
        )
    return widths


def _log_kernel(values: np.ndarray, width: float) -> np.ndarray:
    """[class, i, j]: the log density that j's kernel gives i, with i left out of the mean."""
    others = ((values.sum(axis=1, keepdims=True) - values) / (values.shape[1] - 1))[:, :, None]
    gaps = values[:, :, None] - others - np.sqrt(1 - width**2) * (values[:, None] - others)
    return -0.5 * (gaps / width) ** 2 - np.log(width)
