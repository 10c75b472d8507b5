"""Algorithm 2: from class labels to spectra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from diffusers import DDPMScheduler
from diffusers.utils import BaseOutput
from diffusers.utils.torch_utils import randn_tensor
from torch import Tensor

from ..errors import DiffRamanError
from ..labels import class_ids
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.figures import WHITE, codec_from_config
from ..preprocessing import Preprocessing
from ..preprocessing.augmentation import EXTRA_DRAWS, jittered
from ..spectra import SpectraSet, check_size
from .loading import StoredPipeline
from .scheduling import check_schedule, check_steps, step

Generators = torch.Generator | list[torch.Generator] | None
PART_VALUES = 2**18  # the intensities that are decoded at a time, which then stay in the cache
# The arguments under which spectra are less real, and better to train a network on.
FOR_TRAINING: dict[str, Any] = {
    "diversity": 1.5,
    "guidance_scale": 1.15,
    "swap": 0.3,
    "jitter": 1.0,
}


@dataclass
class DiffRamanPipelineOutput(BaseOutput):
    """
    Attributes:
        spectra: Shape (n, points), in the units of the training data.
        wavenumbers: The training data's axis, shape (points,).
        labels: The name of each spectrum's class, shape (n,).
        figures: Each spectrum as a Raman figure (Eq. 1), shape (n, side, side), in 0..255.
    """

    spectra: Any
    wavenumbers: Any
    labels: np.ndarray
    figures: Any

    def to_spectra_set(self) -> SpectraSet:
        """The spectra marked as synthetic, ready to `save`."""
        spectra, axis = (torch.as_tensor(x).cpu().numpy() for x in (self.spectra, self.wavenumbers))
        return SpectraSet(spectra, axis, self.labels, synthetic=np.ones(len(spectra), bool))


class DiffRamanPipeline(StoredPipeline):
    """Class-conditional generation of Raman spectra.

    Args:
        vqvae: Decodes latents to figures, and knows the axis and the classes.
        unet: Denoises latents.
        scheduler: `DDPMScheduler`, or one made from its config.
        inference_steps: The default number of denoising steps.
        training: How the model was trained, for its card.
    """

    model_cpu_offload_seq = "unet->vqvae"

    def __init__(
        self,
        vqvae: RamanVQModel,
        unet: RamanUNet2DModel,
        scheduler: DDPMScheduler,
        inference_steps: int | None = None,
        training: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        _check_components(vqvae, unet)
        self.register_modules(vqvae=vqvae, unet=unet, scheduler=scheduler)
        self.register_to_config(inference_steps=inference_steps, training=training)

    @property
    def labels(self) -> list[str]:
        """The class names, in the order of their ids."""
        return list(self.vqvae.config.domain["labels"])

    @property
    def wavenumbers(self) -> np.ndarray:
        return np.array(self.vqvae.config.domain["wavenumbers"])

    def preprocess(self, data: SpectraSet) -> SpectraSet:
        """Treat real spectra as the training spectra were, and put them on the model's axis."""
        return preprocess_for(self.vqvae, data)

    @torch.no_grad()
    def __call__(
        self,
        labels: str | int | Sequence[str | int] | np.ndarray | None = None,
        num_spectra_per_label: int = 1,
        num_inference_steps: int | None = None,
        guidance_scale: float = 1.0,
        diversity: float = 1.0,
        generator: Generators = None,
        batch_size: int = 1024,
        output_type: str = "np",
        return_dict: bool = True,
        jitter: float = 0.0,
        swap: float = 0.0,
    ) -> Any:
        """Generate spectra, in the order of `labels`.

        Args:
            labels: Class names or ids. The default is every class.
            num_spectra_per_label: How many spectra to make for each entry of `labels`.
            num_inference_steps: Denoising steps. A count that would distort the result is refused.
            guidance_scale: Multiplies each class's distance from the mean of all classes, which is
                what classifier-free guidance does to Gaussian classes. 1 is faithful.
            diversity: Multiplies each spectrum's distance from its class mean. 1 is faithful.
            generator: One `torch.Generator`, or a list with one for each spectrum.
            batch_size: How many spectra the UNet sees at once. It limits memory, and nothing else.
            output_type: "np" for NumPy arrays, or "pt" for tensors.
            return_dict: If False, return (spectra, wavenumbers, labels, figures).
            jitter: Adds random blur, gain, background and noise, which make spectra less real and
                better to train on. 0 is faithful, and `DiffRamanSampler` uses 1.
            swap: The share of spectra that vary about their class mean as a random class does. Ten
                spectra do not show all the ways in which a class varies. 0 is faithful.

        Returns:
            A `DiffRamanPipelineOutput`, or that tuple.
        """
        steps = num_inference_steps
        if steps is None:
            steps = self.config.inference_steps or self.scheduler.config.num_train_timesteps
        _check_counts(
            num_spectra_per_label=num_spectra_per_label,
            num_inference_steps=steps,
            batch_size=batch_size,
        )
        _check_factors(math.inf, guidance_scale=guidance_scale, diversity=diversity, jitter=jitter)
        _check_factors(1, swap=swap)
        if output_type not in ("np", "pt"):
            raise DiffRamanError(f"output_type must be 'np' or 'pt', not {output_type!r}.")
        classes = class_ids(self.labels if labels is None else labels, self.labels)
        count, axis = len(classes) * int(num_spectra_per_label), self.wavenumbers
        if not count:
            raise DiffRamanError("labels is empty. Name a class, or pass None for all of them.")
        if isinstance(generator, list) and len(generator) != count:
            raise DiffRamanError(f"There are {len(generator)} generators for {count} spectra.")
        check_size(count, len(axis))
        check_schedule(self.scheduler, self.unet.config.noise_schedule)
        check_steps(self.scheduler, int(steps), whitened=self.vqvae.config.factors is not None)

        classes, device = classes.repeat(num_spectra_per_label), self._execution_device
        ids = torch.from_numpy(classes).to(device)
        batches, everyone = _slices(count, batch_size), slice(None)

        def draw(rows: slice, *shape: int) -> Tensor:
            own = generator[rows] if isinstance(generator, list) else generator
            return randn_tensor((len(classes[rows]), *shape), own, device, torch.float32)

        def uniform(rows: slice, *shape: int) -> Tensor:
            return torch.special.ndtr(draw(rows, *shape).cpu())

        donors = ids  # the classes whose variation the spectra take
        if swap:
            chance, pick = uniform(everyone, 2).to(device).T
            others = (pick * len(self.labels)).long().clamp(max=len(self.labels) - 1)
            donors = torch.where(chance < swap, others, ids)

        self.scheduler.set_timesteps(int(steps))  # on the CPU, where reading one costs no wait
        latents = draw(everyone, *self.unet.latent_shape) * self.scheduler.init_noise_sigma
        for time in self.progress_bar(self.scheduler.timesteps):
            noisy = self.scheduler.scale_model_input(latents, time).to(self.unet.dtype)
            prediction = torch.cat([self.unet(noisy[b], time, donors[b]).sample for b in batches])
            latents = step(self.scheduler, prediction.float(), time, latents, generator)

        codec = codec_from_config(self.vqvae.config.domain["codec"])
        spectra = np.empty((count, len(axis)), np.float32)
        # In parts of a fixed size, so that `batch_size` cannot change who gets which random number.
        for b in _slices(count, max(1, PART_VALUES // len(axis))):
            detail, picks = draw(b, self.vqvae.coder.noise_size), uniform(b, 1).numpy()
            pixels = self._decode(latents[b], donors[b], detail, ids[b], guidance_scale, diversity)
            spectra[b] = codec.decode(pixels, classes[b], picks[:, 0])
            if jitter:
                shakes = draw(b, len(axis) + EXTRA_DRAWS).cpu().numpy()
                spectra[b] = jittered(spectra[b], jitter, shakes)
        if not np.isfinite(spectra).all():
            raise DiffRamanError("The spectra overflow: a weight is damaged, or a factor is huge.")
        pictures = codec.picture(spectra)
        self.maybe_free_model_hooks()

        # Figures run along the ascending axis, and the training columns may not have.
        spectra = spectra.take(axis.argsort().argsort(), axis=1)
        wrap: Any = torch.from_numpy if output_type == "pt" else np.asarray
        result = wrap(spectra), wrap(axis), np.array(self.labels)[classes], wrap(pictures)
        return DiffRamanPipelineOutput(*result) if return_dict else result

    def _decode(
        self,
        latents: Tensor,
        donors: Tensor,
        detail: Tensor,
        ids: Tensor,
        guidance: float,
        diversity: float,
    ) -> np.ndarray:
        vqvae, dtype = self.vqvae, self.vqvae.dtype
        # Algorithm 2 hands z_0 straight to D. Quantising it again would narrow the spread.
        figures = vqvae.decode(
            latents.to(dtype), force_not_quantize=True, class_labels=donors, noise=detail.to(dtype)
        ).sample
        overall = vqvae.centres(ids.new_tensor([len(self.labels)]))
        centres = overall.lerp(vqvae.centres(ids), guidance)
        figures = centres + diversity * (figures - vqvae.centres(donors))
        return ((figures[:, 0].float() + 1) * (WHITE / 2)).cpu().numpy()


def preprocess_for(vqvae: RamanVQModel, data: SpectraSet) -> SpectraSet:
    domain = vqvae.config.domain
    return Preprocessing.from_config(domain["preprocessing"]).onto(domain["wavenumbers"])(data)


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def _check_components(vqvae: RamanVQModel, unet: RamanUNet2DModel) -> None:
    classes = vqvae.config.num_class_embeds
    if (vqvae.latent_shape, classes) != (unet.latent_shape, unet.config.num_class_embeds):
        raise DiffRamanError("The VQ-VAE and the UNet differ in their latents or their classes.")
    try:
        domain = vqvae.config.domain
        points = codec_from_config(domain["codec"]).points
        whole = len(domain["labels"]) == classes and len(domain["wavenumbers"]) == points
    except (KeyError, TypeError):
        whole = False
    if not whole:
        raise DiffRamanError("The VQ-VAE's domain (axis, labels and codec) is missing or damaged.")


def _check_counts(**counts: int) -> None:
    for name, value in counts.items():
        if not isinstance(value, Integral) or value < 1:
            raise DiffRamanError(f"{name} must be a whole number from 1 up, not {value!r}.")


def _check_factors(most: float, **factors: float) -> None:
    for name, value in factors.items():
        if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most):
            end = "up" if most == math.inf else f"to {most}"
            raise DiffRamanError(f"{name} must be a number from 0 {end}, not {value!r}.")
