"""Algorithm 1: the VQ-VAE, and then the DDPM on its latents."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import DiffRamanError
from ..labels import balanced_rows
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.figures import WHITE, LosslessCodec, PaperCodec, codec_from_config, codec_to_config
from ..pipelines.generation import DiffRamanPipeline, preprocess_for
from ..pipelines.scheduling import ddpm
from ..preprocessing import Preprocessing
from ..spectra import SpectraSet
from .autoencoder import convolutional_vqvae, encode, factored_vqvae
from .data import trainable, without_rays
from .finetuning import inherit
from .loop import Run, fit, seeded
from .objectives import DenoisingLoss, QuantisationLoss
from .recipes import Recipe, recipe_for
from .smoothing import bandwidths

MOST_BALANCED = 500_000  # rows; one large class among many small ones could make millions


def train_pipeline(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
    vqvae: RamanVQModel | None = None,
    base: DiffRamanPipeline | None = None,
) -> DiffRamanPipeline:
    """Train both stages on the real rows of `data`, or only the second if given a `vqvae`.

    Args:
        data: Labelled spectra.
        preset: "fast", "paper" or a `Recipe`.
        run: The seed, and optionally an accelerator and a place for checkpoints.
        preprocessing: Applied first, and stored with the model. A `vqvae` brings its own.
        vqvae: Stage one, from `train_vqvae` on the same classes with the same preset.
        base: A pipeline of the same preset to fine-tune. Its classes and axis may be others.
    """
    recipe, run = recipe_for(preset), run or Run()
    if vqvae is None:
        vqvae, figures, labels = _stage_one(data, recipe, run, preprocessing, base)
    elif base is not None:
        raise DiffRamanError("Give a VQ-VAE to keep or a pipeline to fine-tune, but not both.")
    else:
        figures, labels = _figures_for(vqvae, data, recipe, preprocessing)
    return _stage_two(vqvae, figures, labels, recipe, run, base)


def train_vqvae(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
) -> RamanVQModel:
    """Train stage one alone. The arguments are those of `train_pipeline`."""
    return _stage_one(data, recipe_for(preset), run or Run(), preprocessing, None)[0]


def _stage_one(
    data: SpectraSet,
    recipe: Recipe,
    run: Run,
    preprocessing: Preprocessing | None,
    base: DiffRamanPipeline | None,
) -> tuple[RamanVQModel, Tensor, Tensor]:
    if base is not None:
        _check_preset(base.vqvae, recipe)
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
        build = factored_vqvae if recipe.factored else convolutional_vqvae
        vqvae = build(figures, labels, settings | recipe.vqvae, base and base.vqvae)
    fit(QuantisationLoss(vqvae), (figures, labels), recipe.stage_one(len(labels)), run, "vqvae")
    return vqvae, figures, labels


def _stage_two(
    vqvae: RamanVQModel,
    figures: Tensor,
    labels: Tensor,
    recipe: Recipe,
    run: Run,
    base: DiffRamanPipeline | None,
) -> DiffRamanPipeline:
    latents, schedule = encode(vqvae, figures, labels, quantise=True), recipe.stage_two(len(labels))
    blur = torch.zeros(vqvae.latent_shape)
    if recipe.factored:
        widths = bandwidths(latents.flatten(1).numpy(), labels.numpy())
        blur = torch.from_numpy(widths).float().view_as(blur)
        # New spectra lie further from a class's mean than those that it was taken from.
        counts = labels.bincount()[labels].view(-1, 1, 1, 1)
        latents = latents * ((counts + 1) / (counts - 1)).sqrt()
        rows = torch.from_numpy(balanced_rows(labels.numpy(), schedule.batch_size, MOST_BALANCED))
        latents, labels = latents[rows], labels[rows]
    with seeded(run.seed, "unet"):
        unet = RamanUNet2DModel(
            in_channels=vqvae.latent_shape[0],
            sample_size=vqvae.latent_shape[1:],
            num_class_embeds=vqvae.config.num_class_embeds,
            noise_schedule=recipe.noise_schedule,
            **recipe.unet,
        )
    if base is not None:
        inherit(unet, base.unet)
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
    training["fine_tuned"] = base is not None
    steps = min(recipe.inference_steps, scheduler.config.num_train_timesteps)
    return DiffRamanPipeline(vqvae, unet, scheduler, inference_steps=steps, training=training)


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
    _check_preset(vqvae, recipe)
    if preprocessing and preprocessing.to_config() != domain["preprocessing"]:
        raise DiffRamanError("The VQ-VAE brings its own preprocessing, which is not the one given.")
    spectra, classes, names = trainable(preprocess_for(vqvae, data))
    if strangers := set(names) ^ set(domain["labels"]):
        raise DiffRamanError(
            f"The VQ-VAE and the data need the same classes, but only one has {min(strangers)!r}."
        )
    return to_figures(spectra, classes, domain), torch.from_numpy(classes)


def _check_preset(vqvae: RamanVQModel, recipe: Recipe) -> None:
    if recipe.factored != (vqvae.config.factors is not None):
        raise DiffRamanError(
            f"The given model was not trained with the preset {recipe.name!r}. Choose its own."
        )
