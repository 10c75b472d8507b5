"""Algorithm 1: the VQ-VAE, and then the DDPM on its latents."""

import copy
from dataclasses import asdict

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.domain import Domain
from ..models.figures import Codec, to_signed
from ..pipelines.generation import DiffRamanPipeline
from ..pipelines.scheduling import ddpm
from ..preprocessing import Preprocessing
from .data import trainable
from .finetuning import inherit
from .loop import Run, fit, seeded
from .parts import Parts
from .recipes import Recipe, recipe_for


def train_pipeline(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
    vqvae: RamanVQModel | None = None,
    base: DiffRamanPipeline | None = None,
    column_order: ArrayLike | None = None,
) -> DiffRamanPipeline:
    """Train both stages on the real rows of `data`, or only the second if given a `vqvae`.

    Args:
        data: Labelled spectra.
        preset: "fast", "paper" or a `Recipe`.
        run: The seed, and optionally an accelerator and a place for checkpoints.
        preprocessing: Applied first, and stored with the model. A `vqvae` brings its own.
        vqvae: Stage one, from `train_vqvae` on the same classes with the same preset.
        base: A pipeline of the same preset to fine-tune. Its classes and axis may be others.
        column_order: The points of the ascending axis, in the order that the pipeline gives them.
    """
    recipe, run = recipe_for(preset), run or Run()
    if vqvae is None:
        vqvae, parts = _stage_one(data, recipe, run, preprocessing, base, column_order)
    elif base is not None:
        raise DiffRamanError("Give a VQ-VAE to keep or a pipeline to fine-tune, but not both.")
    else:
        parts = _parts_for(vqvae, data, recipe, preprocessing)
        vqvae = copy.deepcopy(vqvae).to("cpu").float()  # the caller's stays where it is
    return _stage_two(vqvae, parts, recipe, run, base)


def train_vqvae(
    data: SpectraSet,
    preset: str | Recipe = "fast",
    run: Run | None = None,
    *,
    preprocessing: Preprocessing | None = None,
) -> RamanVQModel:
    """Train stage one alone. The arguments are those of `train_pipeline`."""
    return _stage_one(data, recipe_for(preset), run or Run(), preprocessing, None, None)[0]


def _stage_one(
    data: SpectraSet,
    recipe: Recipe,
    run: Run,
    preprocessing: Preprocessing | None,
    base: DiffRamanPipeline | None,
    column_order: ArrayLike | None,
) -> tuple[RamanVQModel, Parts]:
    if base is not None and not isinstance(base.domain.codec, recipe.parts.codec):
        raise _other_preset(recipe)
    preprocessing = preprocessing or Preprocessing()
    data, classes, names = trainable(data, preprocessing)
    axis, counts = data.wavenumbers, np.bincount(classes).tolist()
    codec = recipe.parts.codec.fit(data.spectra, classes)
    order = np.arange(len(axis)) if column_order is None else np.asarray(column_order)
    domain = Domain(axis, order, names, counts, codec, preprocessing)

    parts = _parts(recipe, codec, data, classes)
    settings = {"sample_size": parts.figures.shape[-1], "num_class_embeds": len(names)}
    with seeded(run.seed, "vqvae"), torch.no_grad():
        vqvae = parts.new_vqvae(settings | {"domain": domain.to_config()} | recipe.vqvae)
        if base is not None:
            inherit(vqvae, base.vqvae)
        objective, tensors = parts.stage_one(vqvae)
    fit(objective, tensors, recipe.stage_one(len(parts.labels)), run, "vqvae")
    return vqvae, parts


def _stage_two(
    vqvae: RamanVQModel, parts: Parts, recipe: Recipe, run: Run, base: DiffRamanPipeline | None
) -> DiffRamanPipeline:
    scheduler, schedule = ddpm(recipe.noise_schedule), recipe.stage_two(len(parts.labels))
    with seeded(run.seed, "unet"), torch.no_grad():
        unet = RamanUNet2DModel(
            in_channels=vqvae.latent_shape[0],
            sample_size=vqvae.latent_shape[1:],
            num_class_embeds=vqvae.config.num_class_embeds,
            noise_schedule=recipe.noise_schedule,
            num_inference_steps=min(recipe.inference_steps, scheduler.config.num_train_timesteps),
            **recipe.unet,
        )
        if base is not None:
            inherit(unet, base.unet)
        objective, tensors = parts.stage_two(vqvae, unet, scheduler)
    fit(objective, tensors, schedule, run, "unet")

    with seeded(run.seed, "check"), torch.no_grad():
        rows = torch.randint(len(tensors[0]), (128,))
        loss = objective(*(tensor[rows] for tensor in tensors)).item()
    if not loss < 3:  # predicting 0 scores 1
        raise DiffRamanError(f"Training diverged: the loss is {loss:.3g}. Lower the learning rate.")
    training = {"preset": recipe.name, "seed": int(run.seed), **asdict(schedule)}
    training["fine_tuned"] = base is not None
    return DiffRamanPipeline(vqvae, unet, scheduler, training=training)


def _parts(recipe: Recipe, codec: Codec, data: SpectraSet, classes: np.ndarray) -> Parts:
    spectra, classes = recipe.parts.clean(data.spectra, classes, data.wavenumbers)
    figures = to_signed(torch.from_numpy(codec.encode(spectra)))
    return recipe.parts(figures, torch.from_numpy(classes), codec.points)


def _parts_for(
    vqvae: RamanVQModel, data: SpectraSet, recipe: Recipe, preprocessing: Preprocessing | None
) -> Parts:
    domain = vqvae.domain
    if not isinstance(domain.codec, recipe.parts.codec):
        raise _other_preset(recipe)
    if not isinstance(vqvae.decoder, recipe.parts.decoder):
        raise DiffRamanError("This VQ-VAE is of format 1. Train both stages, which takes seconds.")
    if preprocessing and preprocessing.to_config() != domain.preprocessing.to_config():
        raise DiffRamanError("The VQ-VAE brings its own preprocessing, which is not the one given.")
    data, classes, names = trainable(data, domain.preprocessing.onto(domain.wavenumbers))
    if unshared := set(names) ^ set(domain.labels):
        raise DiffRamanError(
            f"The VQ-VAE and the data need the same classes, but only one has {min(unshared)!r}."
        )
    return _parts(recipe, domain.codec, data, classes)


def _other_preset(recipe: Recipe) -> DiffRamanError:
    return DiffRamanError(
        f"The given model was not trained with the preset {recipe.name!r}. Choose its own."
    )
