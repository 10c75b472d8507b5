"""The paper's methods under the paper's names, with the variants of its Tables 4 and 5."""

from dataclasses import replace
from itertools import product

from ...training import FAST, PAPER, Recipe
from ..methods import METHODS, GeneratorConfig, Method, difframan
from .design import Design

CODE_LENGTHS, CODEBOOK_SIZES, TIMESTEPS = (8, 16, 32), (256, 512, 1024), (100, 500, 1000)
# These train the network on the sampler's varied rows. The others give it their plain output.
WITH_SAMPLER_ROWS = ("fast",)
_TABLE_1 = {"d": 16, "k": 1024, "T": 500}
_QUICK_INFERENCE_STEPS = 50  # enough for every T


def variant(**changes: int) -> str:
    """The name of the `paper` preset with other values of d, k or T, such as "paper d=8"."""
    return " ".join(["paper", *(f"{k}={v}" for k, v in changes.items() if v != _TABLE_1[k])])


def paper_methods(design: Design) -> dict[str, Method]:
    """Each of `design.TITLES` and each variant, by name."""

    def network_with(generator: GeneratorConfig) -> Method:
        return replace(METHODS["network+difframan"], generator=generator)

    def preset(recipe: Recipe) -> Method:
        return network_with(difframan(recipe.with_schedule(steps=2) if design.quick else recipe))

    def baseline(key: str) -> Method:
        method = METHODS[key]
        assert method.generator
        options = {"epochs": 1} if design.quick else {}
        return replace(method, generator=replace(method.generator, options=options))

    variants = [{"d": d, "k": k} for d, k in product(CODE_LENGTHS, CODEBOOK_SIZES)]
    variants += [{"T": steps} for steps in TIMESTEPS]
    return {
        "real": METHODS["network"],
        "da": METHODS["network+perturbation"],
        "cvae": baseline("network+cvae"),
        "cdcgan": baseline("network+cdcgan"),
        "ddpm": network_with(_pixel_ddpm(design)),
        "fast": preset(FAST),
        "linear": METHODS["linear"],
        "classifier": METHODS["classifier"],
        **{
            variant(**own): preset(_paper_recipe(design.quick, **_TABLE_1 | own))
            for own in variants
        },
    }


def _pixel_ddpm(design: Design) -> GeneratorConfig:
    epochs, steps = design.pixel_epochs, design.pixel_sampling_steps
    channels = tuple(design.pixel_channels)
    if design.quick:
        epochs, channels, steps = 1, (8,) * 4, _QUICK_INFERENCE_STEPS
    step_seconds = 0.07 + 2.4e-4 * sum((width / 2**k) ** 2 for k, width in enumerate(channels))
    options = {"epochs": epochs, "channels": channels, "inference_steps": steps}
    # A training step takes 32 spectra. Sampling twice as many, with no gradients, takes 45.
    return GeneratorConfig("PixelDDPM", options, 0, step_seconds * (epochs / 32 + steps / 45))


def _paper_recipe(quick: bool, d: int, k: int, T: int) -> Recipe:
    # Table 1's β over 100 steps would leave 60% of the signal, and sampling starts from none.
    # So a shorter chain takes larger steps, and ends as near to pure noise as Table 1's.
    larger = max(1.0, _TABLE_1["T"] / T)
    betas = {end: larger * PAPER.noise_schedule[end] for end in ("beta_start", "beta_end")}
    recipe = replace(
        PAPER,
        vqvae=PAPER.vqvae | {"latent_channels": d, "num_vq_embeddings": k},
        noise_schedule=PAPER.noise_schedule | betas | {"num_train_timesteps": T},
        inference_steps=T,
    )
    if not quick:
        return recipe
    vqvae, unet = recipe.vqvae | {"channels": 8}, {"block_out_channels": (8,)}
    return replace(recipe, vqvae=vqvae, unet=unet, inference_steps=_QUICK_INFERENCE_STEPS)
