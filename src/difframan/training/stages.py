"""Algorithm 1: the VQ-VAE, and then the DDPM on its latents."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import DiffRamanError
from ..figures import (
    WHITE,
    LosslessCodec,
    PaperCodec,
    balanced_rows,
    class_means,
    codec_from_config,
    codec_to_config,
    fold,
)
from ..models import RamanUNet2DModel, RamanVQModel
from ..pipeline import DiffRamanPipeline, preprocess_for
from ..preprocessing import Preprocessing
from ..scheduling import ddpm
from ..spectra import SpectraSet
from .data import trainable, without_rays
from .factors import fit_factors, standardisation
from .loop import Run, fit, seeded
from .objectives import DenoisingLoss, QuantisationLoss
from .recipes import Recipe, recipe_for
from .smoothing import bandwidths

CHUNK = 512


def train_pipeline(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
    vqvae: RamanVQModel | None = None,
) -> DiffRamanPipeline:
    """Train both stages on the real rows of `data`, or only the second if given a `vqvae`.

    Args:
        data: Labelled spectra.
        preset: "fast", "paper" or a `Recipe`.
        run: The seed, and optionally an accelerator and a place for checkpoints.
        preprocessing: Applied first, and stored with the model. A `vqvae` brings its own.
        vqvae: Stage one, from `train_vqvae` on the same classes with the same preset.
    """
    recipe, run = recipe_for(preset), run or Run()
    if vqvae is None:
        vqvae, figures, labels = _stage_one(data, recipe, run, preprocessing)
    else:
        figures, labels = _figures_for(vqvae, data, recipe, preprocessing)
    return _stage_two(vqvae, figures, labels, recipe, run)


def train_vqvae(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
) -> RamanVQModel:
    """Train stage one alone. The arguments are those of `train_pipeline`."""
    return _stage_one(data, recipe_for(preset), run or Run(), preprocessing)[0]


def _stage_one(
    data: SpectraSet, recipe: Recipe, run: Run, preprocessing: Preprocessing | None
) -> tuple[RamanVQModel, Tensor, Tensor]:
    data = preprocessing(data) if preprocessing else data
    spectra, classes, names = trainable(data)
    codec = (LosslessCodec if recipe.factored else PaperCodec).fit(spectra, classes)
    domain = {
        "wavenumbers": data.wavenumbers.tolist(),
        "labels": names,
        "counts": np.bincount(classes).tolist(),
        "codec": codec_to_config(codec),
        "preprocessing": preprocessing.to_config() if preprocessing else {},
    }
    figures, labels = to_figures(spectra, classes, domain), torch.from_numpy(classes)
    settings = {"sample_size": figures.shape[-1], "num_class_embeds": len(names), "domain": domain}
    with seeded(run.seed, "vqvae"), torch.no_grad():
        build = _factored_vqvae if recipe.factored else _convolutional_vqvae
        vqvae = build(figures, labels, settings | recipe.vqvae)
        _fill_codebook(vqvae, figures, labels)
    fit(QuantisationLoss(vqvae), (figures, labels), recipe.stage_one(len(labels)), run, "vqvae")
    return vqvae, figures, labels


def _stage_two(
    vqvae: RamanVQModel, figures: Tensor, labels: Tensor, recipe: Recipe, run: Run
) -> DiffRamanPipeline:
    latents, schedule = encode(vqvae, figures, labels, quantise=True), recipe.stage_two(len(labels))
    blur = torch.zeros(vqvae.latent_shape)
    if recipe.factored:
        widths = bandwidths(latents.flatten(1).numpy(), labels.numpy())
        blur = torch.from_numpy(widths).float().view_as(blur)
        # New spectra lie further from a class's mean than those that it was taken from.
        counts = labels.bincount()[labels].view(-1, 1, 1, 1)
        latents = latents * ((counts + 1) / (counts - 1)).sqrt()
        rows = torch.from_numpy(balanced_rows(labels.numpy(), schedule.batch_size))
        latents, labels = latents[rows], labels[rows]
    with seeded(run.seed, "unet"):
        unet = RamanUNet2DModel(
            in_channels=vqvae.latent_shape[0],
            sample_size=vqvae.latent_shape[1:],
            num_class_embeds=vqvae.config.num_class_embeds,
            noise_schedule=recipe.noise_schedule,
            **recipe.unet,
        )
    scheduler = ddpm(recipe.noise_schedule)
    objective = DenoisingLoss(unet, scheduler, blur)
    fit(objective, (latents, labels), schedule, run, "unet")
    with seeded(run.seed, "check"), torch.no_grad():
        rows = torch.randint(len(labels), (128,))
        if not (loss := objective(latents[rows], labels[rows]).item()) < 3:  # predicting 0 scores 1
            raise DiffRamanError(
                f"Training diverged: the loss is {loss:.3g}. Lower the learning rate."
            )
    training = {"preset": recipe.name, "seed": run.seed, **asdict(schedule)}
    steps = min(recipe.inference_steps, scheduler.config.num_train_timesteps)
    return DiffRamanPipeline(vqvae, unet, scheduler, inference_steps=steps, training=training)


@torch.no_grad()
def encode(vqvae: RamanVQModel, figures: Tensor, labels: Tensor, quantise: bool = False) -> Tensor:
    """z_e, or z_q, of any number of figures."""
    chunks = zip(figures.split(CHUNK), labels.split(CHUNK), strict=True)
    latents = (vqvae.encode(chunk, class_labels=ids).latents for chunk, ids in chunks)
    return torch.cat([vqvae.quantize(z)[0] if quantise else z for z in latents])


def to_figures(spectra: np.ndarray, classes: np.ndarray, domain: dict[str, Any]) -> Tensor:
    """The VQ-VAE's input. The paper does not despike."""
    codec = codec_from_config(domain["codec"])
    if isinstance(codec, LosslessCodec):
        spectra = without_rays(spectra, classes, np.sort(domain["wavenumbers"]))
    pixels = codec.encode(spectra)
    return torch.from_numpy(pixels).div_(WHITE / 2).sub_(1).float()[:, None]


def _figures_for(
    vqvae: RamanVQModel, data: SpectraSet, recipe: Recipe, preprocessing: Preprocessing | None
) -> tuple[Tensor, Tensor]:
    domain = vqvae.config.domain
    if recipe.factored != (vqvae.config.factors is not None):
        raise DiffRamanError(f"The VQ-VAE was not trained with the preset {recipe.name!r}.")
    if preprocessing and preprocessing.to_config() != domain["preprocessing"]:
        raise DiffRamanError("The VQ-VAE brings its own preprocessing, which is not the one given.")
    spectra, classes, names = trainable(preprocess_for(vqvae, data))
    if strangers := set(names) ^ set(domain["labels"]):
        raise DiffRamanError(
            f"The VQ-VAE and the data need the same classes, but only one has {min(strangers)!r}."
        )
    return to_figures(spectra, classes, domain), torch.from_numpy(classes)


def _convolutional_vqvae(figures: Tensor, labels: Tensor, settings: dict[str, Any]) -> RamanVQModel:
    vqvae = RamanVQModel(**settings)
    _set_centres(vqvae, class_means(figures.flatten(1).numpy(), labels.numpy()))
    return vqvae


def _factored_vqvae(figures: Tensor, labels: Tensor, settings: dict[str, Any]) -> RamanVQModel:
    rows = figures.flatten(1)[:, : len(settings["domain"]["wavenumbers"])]
    factors = fit_factors(rows.numpy(), labels.numpy())
    vqvae = RamanVQModel(factors=len(factors.strong), weak_factors=len(factors.weak), **settings)
    _set_centres(vqvae, factors.centres)

    def assign(**buffers: np.ndarray) -> None:
        for name, values in buffers.items():
            vqvae.coder.get_buffer(name).copy_(torch.from_numpy(values))

    assign(strong=factors.strong, weak=factors.weak, profile=factors.profile, colour=factors.colour)
    raw = encode(vqvae, figures, labels).flatten(1).double().numpy()
    shift, root = standardisation(raw, labels.numpy())
    assign(shift=shift, root=root)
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
