"""Algorithm 2: from class labels to spectra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from diffusers.utils import BaseOutput
from numpy.typing import ArrayLike
from torch import Tensor

from ..errors import DiffRamanError, check_integer
from ..io import SpectraSet
from ..models.devices import running_on
from ..models.figures import to_signed
from ..spectra import as_floats, check_size
from .base import Labels, RamanPipeline
from .decoding import Condition, decode_spectra, main_class, parts
from .random import Generators, RandomRows, drawing
from .scheduling import step
from .style import Style, check_factor

Callback = Callable[[Any, int, Tensor, dict[str, Tensor]], dict[str, Tensor] | None]


@dataclass
class DiffRamanPipelineOutput(BaseOutput):
    """
    Attributes:
        spectra: Shape (n, points), in the units of the training data. With
            `output_type="latent"`, the latents instead.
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
        if self.figures is None:
            raise DiffRamanError("These are latents. The pipeline's decode() makes them spectra.")
        spectra, axis = (torch.as_tensor(x).cpu().numpy() for x in (self.spectra, self.wavenumbers))
        return SpectraSet(spectra, axis, self.labels, synthetic=np.ones(len(spectra), bool))


class DiffRamanPipeline(RamanPipeline):
    """Class-conditional generation of Raman spectra. `RamanPipeline` describes its components."""

    num_timesteps = 0  # of the latest call, for callbacks

    @torch.no_grad()
    def __call__(
        self,
        labels: Labels | None = None,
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
        *,
        latents: Tensor | None = None,
        spectra: ArrayLike | SpectraSet | None = None,
        strength: float | None = None,
        blend_with: Labels | None = None,
        blend: ArrayLike | None = None,
        callback_on_step_end: Callback | None = None,
        callback_on_step_end_tensor_inputs: Sequence[str] = ("latents",),
    ) -> Any:
        """Generate spectra, in the order of `labels`.

        Args:
            labels: Class names or ids. The default is every class, or with `spectra` the nearest
                class of each.
            num_spectra_per_label: How many spectra to make for each entry of `labels`.
            num_inference_steps: Denoising steps. A count that would distort the result is refused.
            guidance_scale: Multiplies each class's distance from the mean of all classes. 1 is
                faithful. It is not classifier-free guidance, and costs no second pass.
            diversity: Multiplies each spectrum's distance from its class mean. 1 is faithful.
            generator: One `torch.Generator`, or one for each spectrum.
            batch_size: How many spectra the UNet sees at once. It limits memory, and nothing else.
            output_type: "np" for NumPy arrays, "pt" for tensors, or "latent" to skip `decode`.
            return_dict: If False, return (spectra, wavenumbers, labels, figures).
            jitter: Adds random blur, gain, background and noise, which make spectra less real and
                better to train on. 0 is faithful.
            swap: The share of spectra that vary about their class mean as a random class does. Ten
                spectra do not show all the ways in which a class varies. 0 is faithful.
            latents: The starting noise, shape (n, *unet.latent_shape).
            spectra: Make variations of these, one for each entry of `labels`: see `encode`.
            strength: How far a variation may go, from 0 (new detail only) to 1 (a new spectrum).
                The default is 0.5.
            blend_with: A second class, or one for each entry of `labels`.
            blend: Its share, from 0 to 1: one number (0.5 by default), or one for each spectrum.
            callback_on_step_end: Called as in diffusers, with the pipeline, the step, its timestep
                and {"latents": ...}. It may return other latents in such a dict.
            callback_on_step_end_tensor_inputs: Only "latents" is offered.

        Returns:
            A `DiffRamanPipelineOutput`, or that tuple.
        """
        style = Style(guidance_scale, diversity, swap, jitter)
        _check_inputs(style, batch_size, output_type, callback_on_step_end_tensor_inputs)
        if strength is not None and spectra is None:
            raise DiffRamanError("strength needs spectra, of which it makes variations.")
        if blend is not None and blend_with is None:
            raise DiffRamanError("blend needs blend_with, the second class.")
        strength, blend = (0.5 if strength is None else strength), (0.5 if blend is None else blend)
        scheduler = self._new_scheduler(num_inference_steps)
        each = check_integer(num_spectra_per_label, "num_spectra_per_label")
        if spectra is None:
            originals, ids = None, self._ids(self.labels if labels is None else labels)
        else:
            originals, ids = self._encode(spectra, labels)
        check_size(len(ids) * each, len(self.wavenumbers))

        with drawing(generator, len(ids) * each, self._execution_device) as random:
            conditions = self._prepare_conditions(ids, each, blend_with, blend, swap, random)
            latents, timesteps = self._prepare_latents(
                scheduler, latents, originals, strength, random
            )
            self.num_timesteps = len(timesteps)

            for index, time in enumerate(self.progress_bar(timesteps)):
                noisy = scheduler.scale_model_input(latents, time)
                prediction = sum(
                    weights * self._predict(noisy, time, sources, batch_size)
                    for _, sources, weights in conditions
                )
                latents = step(scheduler, prediction, time, latents, random.generator)
                if callback_on_step_end:
                    changed = callback_on_step_end(self, index, time, {"latents": latents})
                    if changed and "latents" in changed:
                        latents = self._checked_latents(changed["latents"], random.count)

            output = self._output(latents, conditions, style, random, output_type)
        if return_dict:
            return output
        return output.spectra, output.wavenumbers, output.labels, output.figures

    @torch.no_grad()
    def encode(
        self, spectra: ArrayLike | SpectraSet, labels: Labels | None = None
    ) -> tuple[Tensor, np.ndarray]:
        """The latents of spectra, and the labels that `decode` needs with them.

        An array must have the model's columns and units. A `SpectraSet` is preprocessed as the
        training spectra were. Without `labels`, each spectrum takes the class of the nearest mean.
        """
        latents, ids = self._encode(spectra, labels)
        return latents, np.array(self.labels)[ids.tolist()]

    @torch.no_grad()
    def decode(
        self, latents: Tensor, labels: Labels, generator: Generators = None, output_type: str = "np"
    ) -> DiffRamanPipelineOutput:
        """Spectra from clean latents. In `fast`, their noise and finest detail are drawn afresh."""
        _check_choice("output_type", [output_type], ("np", "pt"))
        latents = self._checked_latents(latents, len(latents))
        with drawing(generator, len(latents), self._execution_device) as random:
            ids = self._ids(labels, len(latents))
            conditions = self._prepare_conditions(ids, 1, None, 0, 0, random)
            return self._output(latents, conditions, Style(), random, output_type)

    def _encode(self, spectra: Any, labels: Labels | None) -> tuple[Tensor, Tensor]:
        rows = torch.from_numpy(self._ascending_rows(spectra))
        if not rows.isfinite().all():
            raise DiffRamanError("spectra holds NaN or infinity.")
        figures = to_signed(self.domain.codec.encode(rows))
        vqvae, device = self.vqvae, self._execution_device
        with running_on(device):
            figures = figures.to(device, vqvae.dtype)
            ids = vqvae.nearest_class(figures) if labels is None else self._ids(labels, len(rows))
            latents = [vqvae.encode(figures[p], False, ids[p])[0] for p in parts(*rows.shape)]
            return torch.cat(latents).float(), ids

    def _prepare_conditions(
        self,
        ids: Tensor,
        each: int,
        blend_with: Labels | None,
        blend: ArrayLike,
        swap: float,
        random: RandomRows,
    ) -> list[Condition]:
        classes, weights = [ids], [torch.ones(random.count, device=ids.device)]
        if blend_with is not None:
            share = torch.tensor(as_floats(blend, "blend")).float().flatten().to(ids.device)
            if len(share) not in (1, random.count) or not ((share >= 0) & (share <= 1)).all():
                raise DiffRamanError(f"blend must be 1 or {random.count} numbers from 0 to 1.")
            classes.append(self._ids(blend_with, len(ids)))
            weights = [weights[0] - share, weights[0] * share]
        sources = classes = [own.repeat_interleave(each) for own in classes]
        if swap:
            chance, pick = random.uniform(2).T
            others = (pick * len(self.labels)).long().clamp(max=len(self.labels) - 1)
            sources = [torch.where(chance < swap, others, own) for own in classes]
        return list(map(Condition, classes, sources, (w.view(-1, 1, 1, 1) for w in weights)))

    def _prepare_latents(
        self,
        scheduler: Any,
        noise: Tensor | None,
        originals: Tensor | None,
        strength: float,
        random: RandomRows,
    ) -> tuple[Tensor, Tensor]:
        """The noisy latents to start from, and the timesteps that remain from there."""
        if noise is None:
            noise = random.normal(*self.unet.latent_shape)
        noise = self._checked_latents(noise, random.count)
        if originals is None:
            return noise * scheduler.init_noise_sigma, scheduler.timesteps
        check_factor(strength, "strength", 1)
        if len(scheduler.timesteps) > scheduler.num_inference_steps * scheduler.order:
            raise DiffRamanError(
                f"{type(scheduler).__name__} has warm-up steps, so it cannot start part of the way "
                "for a variation. Use DDPM, DDIM or DPM-Solver."
            )
        originals = originals.repeat_interleave(random.count // len(originals), dim=0)
        skipped = round((1 - strength) * scheduler.num_inference_steps) * scheduler.order
        if hasattr(scheduler, "set_begin_index"):
            scheduler.set_begin_index(skipped)
        timesteps = scheduler.timesteps[skipped:]
        if not len(timesteps):
            return originals, timesteps
        return scheduler.add_noise(originals, noise, timesteps[:1].repeat(random.count)), timesteps

    def _checked_latents(self, latents: Tensor, count: int) -> Tensor:
        latents, shape = torch.as_tensor(latents), (count, *self.unet.latent_shape)
        if latents.shape != shape or not count:
            raise DiffRamanError(f"latents must have shape {shape}, not {tuple(latents.shape)}.")
        if not latents.isfinite().all():
            raise DiffRamanError("latents holds NaN or infinity.")
        return latents.to(self._execution_device, torch.float32)

    def _output(
        self,
        latents: Tensor,
        conditions: list[Condition],
        style: Style,
        random: RandomRows,
        output_type: str,
    ) -> DiffRamanPipelineOutput:
        names, axis = np.array(self.labels)[main_class(conditions).cpu().numpy()], self.wavenumbers
        if output_type == "latent":
            return DiffRamanPipelineOutput(latents, axis, names, None)
        device = latents.device if output_type == "pt" else "cpu"
        spectra, figures = decode_spectra(self.vqvae, latents, conditions, style, random, device)
        self.maybe_free_model_hooks()
        if output_type == "pt":
            return DiffRamanPipelineOutput(spectra, torch.from_numpy(axis), names, figures)
        return DiffRamanPipelineOutput(spectra.numpy(), axis, names, figures.numpy())


def _check_inputs(style: Style, batch_size: int, output_type: str, tensors: Sequence[str]) -> None:
    check_integer(batch_size, "batch_size")
    _check_choice("output_type", [output_type], ("np", "pt", "latent"))
    _check_choice("callback_on_step_end_tensor_inputs", tensors, ("latents",))
    if output_type == "latent" and style != Style():
        raise DiffRamanError(
            "guidance_scale, diversity, swap and jitter act in decoding, so they cannot be used "
            "with output_type='latent'."
        )


def _check_choice(name: str, values: Sequence[str], choices: tuple[str, ...]) -> None:
    if unknown := [value for value in values if value not in choices]:
        raise DiffRamanError(f"{name} takes {', '.join(map(repr, choices))}, not {unknown[0]!r}.")
