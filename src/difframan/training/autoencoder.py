"""A VQ-VAE as it stands before its first step of training."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..labels import class_means
from ..models import RamanVQModel
from ..models.figures import fold
from .factors import fit_factors, standardisation
from .finetuning import borrowed_deviations, inherit

CHUNK = 512


@torch.no_grad()
def encode(vqvae: RamanVQModel, figures: Tensor, labels: Tensor, quantise: bool = False) -> Tensor:
    """z_e, or z_q, of any number of figures."""
    chunks = zip(figures.split(CHUNK), labels.split(CHUNK), strict=True)
    latents = (vqvae.encode(chunk, class_labels=ids).latents for chunk, ids in chunks)
    return torch.cat([vqvae.quantize(z)[0] if quantise else z for z in latents])


def convolutional_vqvae(
    figures: Tensor, labels: Tensor, settings: dict[str, Any], base: RamanVQModel | None
) -> RamanVQModel:
    vqvae = RamanVQModel(**settings)
    _set_centres(vqvae, class_means(figures.flatten(1).numpy(), labels.numpy()))
    if base is None:
        _fill_codebook(vqvae, figures, labels)
    else:
        inherit(vqvae, base)
    return vqvae


def factored_vqvae(
    figures: Tensor, labels: Tensor, settings: dict[str, Any], base: RamanVQModel | None
) -> RamanVQModel:
    axis, classes = np.array(settings["domain"]["wavenumbers"]), labels.numpy()
    rows = figures.flatten(1)[:, : len(axis)].numpy()
    borrowed = rows[:0] if base is None else borrowed_deviations(base, axis, rows, classes)
    buffers = dict(vars(fit_factors(rows, classes, borrowed)))
    vqvae = RamanVQModel(
        factors=len(buffers["strong"]), weak_factors=len(buffers["weak"]), **settings
    )
    _set_centres(vqvae, buffers.pop("centres"))

    def assign(**buffers: np.ndarray) -> None:
        for name, values in buffers.items():
            vqvae.coder.get_buffer(name).copy_(torch.from_numpy(values))

    assign(**buffers)
    raw = encode(vqvae, figures, labels).flatten(1).double().numpy()
    shift, root = standardisation(raw, classes, borrowed @ buffers["strong"].T)
    assign(shift=shift, root=root)
    _fill_codebook(vqvae, figures, labels)
    return vqvae


def _set_centres(vqvae: RamanVQModel, centres: np.ndarray) -> None:
    rows = fold(np.vstack([centres, centres.mean(axis=0)]))
    vqvae.class_embedding.weight.copy_(torch.from_numpy(rows).flatten(1))


def _fill_codebook(vqvae: RamanVQModel, figures: Tensor, labels: Tensor) -> None:
    """Start the codes among the encoder's outputs, where each has a chance of being used."""
    rows = torch.randperm(len(labels))[:CHUNK]
    vectors = encode(vqvae, figures[rows], labels[rows]).movedim(1, -1).flatten(0, 2)
    codes = vqvae.quantize.embedding.weight
    picked = vectors[torch.randint(len(vectors), (len(codes),))]
    codes.copy_(picked + 0.1 * vectors.std(0) * torch.randn_like(codes))
