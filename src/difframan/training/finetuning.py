"""What a trained pipeline hands on to one for new classes, perhaps on another axis."""

import numpy as np
import torch
from scipy.linalg import helmert
from torch import nn

from ..errors import DiffRamanError
from ..labels import class_members
from ..models import RamanVQModel
from ..preprocessing import resample
from .estimation import TINY

LOANS = (0, 15, 40)  # deviations; hundreds would crowd out what is particular to the new classes
MOST_OWN = 300  # rows that judge a loan
FOLDS = 4
# These belong to the old classes, or to factors that are found anew.
_NOT_INHERITED = ("class_embedding.", "body.enter.", "body.leave.")


def inherit(model: nn.Module, base: nn.Module) -> None:
    """Start `model` from the weights of `base`."""
    own = model.state_dict()
    shared = {
        name: weight
        for name, weight in base.state_dict().items()
        if not name.startswith(_NOT_INHERITED) and name in own and own[name].shape == weight.shape
    }
    model.load_state_dict(shared, strict=False)


def borrowed_deviations(
    base: RamanVQModel, axis: np.ndarray, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Deviations from the class mean that `base` draws, on `axis`, and 0 where it has no shifts.

    There are as many as make held-out `rows` most likely: none, if `base` knows nothing of use.
    """
    known = np.sort(base.config.domain["wavenumbers"])
    shared = (axis >= known[0]) & (axis <= known[-1])
    if shared.mean() < 0.1:
        raise DiffRamanError(
            f"The model to start from covers {known[0]:g} to {known[-1]:g} cm-1, which is under a "
            f"tenth of these spectra, from {axis[0]:g} to {axis[-1]:g} cm-1."
        )
    count, device = max(LOANS), base.device
    labels = torch.randint(base.config.num_class_embeds, (count,)).to(device)
    latents = torch.randn(count, *base.latent_shape).to(device, base.dtype)
    noise = torch.randn(count, base.coder.noise_size).to(latents)
    noise[:, : len(known)] = 0  # its factors may serve, but its shot noise is its own
    figures = base.decode(latents, True, class_labels=labels, noise=noise).sample
    drawn = (figures - base.centres(labels)).flatten(1)[:, : len(known)].float().cpu().numpy()
    offered = np.zeros((count, len(axis)))
    offered[:, shared] = resample(drawn, known, axis[shared])

    # Contrasts, as deviations from one mean would give each other away.
    members = [own[: 2 + MOST_OWN // (classes.max() + 1)] for own in class_members(classes)]
    contrasts = np.vstack([helmert(len(own)) @ rows[own] for own in members])[:MOST_OWN]
    if len(contrasts) < FOLDS:
        return offered[:0]
    return offered[: max(LOANS, key=lambda loan: _held_out_fit(contrasts, offered[:loan]))]


def _held_out_fit(own: np.ndarray, borrowed: np.ndarray) -> float:
    """The log likelihood of held-out rows under the others' covariance, at its best shrinkage."""
    rows = np.vstack([own, borrowed])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + TINY
    products, points = rows @ rows.T, rows.shape[1]
    shrinkage = np.geomspace(0.01, 0.9, 12)[:, None]
    totals = np.zeros(len(shrinkage))
    for fold in range(FOLDS):
        out = np.arange(fold, len(own), FOLDS)
        kept = np.delete(np.arange(len(rows)), out)
        values, vectors = np.linalg.eigh(products[np.ix_(kept, kept)])
        along = ((products[np.ix_(out, kept)] @ vectors) ** 2).sum(axis=0)
        # By Woodbury's identity, for the covariance (shrinkage / points) (I + RᵀR / ridge).
        ridge = len(kept) * shrinkage / (points * (1 - shrinkage))
        distances = (len(out) - (along / (values + ridge)).sum(axis=1)) * points / shrinkage[:, 0]
        volumes = np.log1p(values / ridge).sum(axis=1) + points * np.log(shrinkage[:, 0])
        totals -= distances + len(out) * volumes
    return float(totals.max())
