"""The generators that are compared, with the variants of the paper's Tables 4 and 5."""

import math
from dataclasses import replace

from ...baselines import (
    ConditionalDCGAN,
    ConditionalVAE,
    DiffRaman,
    Perturbation,
    PixelDDPM,
    SpectrumGenerator,
)
from ...baselines.neural import FigureGenerator
from ...training.recipes import FAST, PAPER, Recipe, recipe_for
from .design import Design

CODE_LENGTHS, CODEBOOK_SIZES, TIMESTEPS = (8, 16, 32), (256, 512, 1024), (100, 500, 1000)
_TABLE_1 = {"d": 16, "k": 1024, "T": 500}
_QUICK_INFERENCE_STEPS = 50  # every T can be sampled with so few


def variant(**changes: int) -> str:
    """The name of the `paper` preset with other values of d, k or T, such as "paper d=8"."""
    return " ".join(["paper", *(f"{k}={v}" for k, v in changes.items() if v != _TABLE_1[k])])


def generator_for(method: str, design: Design) -> SpectrumGenerator | None:
    """None for a method that uses real spectra alone."""
    family, *changes = method.split()
    if family in ("paper", "fast"):
        values = {change[0]: int(change[2:]) for change in changes}
        recipe = _varied(**_TABLE_1 | values) if family == "paper" else FAST
        return DiffRaman(_shrunk(recipe) if design.quick else recipe)
    if family == "ddpm":
        if design.quick:
            return PixelDDPM(epochs=1, channels=(8,) * 4, inference_steps=_QUICK_INFERENCE_STEPS)
        channels, steps = tuple(design.pixel_channels), design.pixel_sampling_steps
        return PixelDDPM(design.pixel_epochs, channels=channels, inference_steps=steps)
    if family in ("cvae", "cdcgan"):
        kind = ConditionalVAE if family == "cvae" else ConditionalDCGAN
        return kind(epochs=1) if design.quick else kind()
    return Perturbation() if family == "da" else None


def weight_bytes(generator: SpectrumGenerator) -> int:
    """The size of the weights that were trained, as 32-bit numbers."""
    networks = [generator.network_] if isinstance(generator, FigureGenerator) else []
    if isinstance(generator, DiffRaman):
        networks = [generator.sampler_.pipeline_.vqvae, generator.sampler_.pipeline_.unet]
    return sum(tensor.nbytes for network in networks for tensor in network.state_dict().values())


def rough_seconds(generator: SpectrumGenerator, real: int, synthetic: int) -> float:
    """A guess at training and sampling on one CPU thread, from step times on a server core."""
    if isinstance(generator, PixelDDPM):
        work = sum((width / 2**level) ** 2 for level, width in enumerate(generator.channels))
        step = 0.12 + 4e-4 * work
        sampling = generator.inference_steps * synthetic / 90
        return step * (generator.schedule(real).steps + sampling)
    if isinstance(generator, FigureGenerator):
        step = 0.025 if isinstance(generator, ConditionalDCGAN) else 0.01
        return step * generator.schedule(real).steps
    if isinstance(generator, DiffRaman):
        recipe = recipe_for(generator.preset)
        steps = recipe.stage_one(real).steps + recipe.stage_two(real).steps
        if recipe.factored:
            return 0.2 + 0.005 * steps
        step = 0.22 * math.sqrt(sum(recipe.unet["block_out_channels"]) / 192)
        return step * (steps + recipe.inference_steps * synthetic / 90)
    return 0.0


def _varied(d: int, k: int, T: int) -> Recipe:
    # Table 1's β over 100 steps would leave 60% of the signal, and sampling starts from none.
    # So a shorter chain takes larger steps, and ends as near to pure noise as Table 1's.
    larger = max(1.0, _TABLE_1["T"] / T)
    betas = {end: larger * PAPER.noise_schedule[end] for end in ("beta_start", "beta_end")}
    return replace(
        PAPER,
        vqvae=PAPER.vqvae | {"latent_channels": d, "num_vq_embeddings": k},
        noise_schedule=PAPER.noise_schedule | betas | {"num_train_timesteps": T},
        inference_steps=T,
    )


def _shrunk(recipe: Recipe) -> Recipe:
    if not recipe.factored:
        vqvae, unet = recipe.vqvae | {"channels": 8}, {"block_out_channels": (8,)}
        recipe = replace(recipe, vqvae=vqvae, unet=unet, inference_steps=_QUICK_INFERENCE_STEPS)
    return recipe.with_schedule(steps=2)
