"""From measured spectra to cleaner ones."""

from dataclasses import dataclass, replace
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
import torch
from diffusers.utils import BaseOutput
from numpy.typing import ArrayLike

from ...errors import DiffRamanError, check_integer
from ...io import SpectraSet
from ...models.devices import running_on
from ...models.factor import FactorDecoder
from ...spectra import check_size
from ..base import Labels, RamanPipeline
from ..random import Generators, RandomRows, drawing
from ..scheduling import step
from .inputs import Measurements, checked_mask, masked, onto_model_axis
from .posterior import Posterior
from .prior import NEIGHBOURS, Gaussians, Prior

PRIOR_DRAWS = 384
PART_VALUES = 2**16  # the intensities that are restored at a time


@dataclass
class DiffRamanRestoreOutput(BaseOutput):
    """Arrays have the model's columns and units.

    Attributes:
        spectra: The posterior mean of each noise-free spectrum, shape (n, points).
        low, high: The band of uncertainty at each point, likewise.
        noise: The estimated standard deviation of each spectrum's noise, shape (n,).
        mask: True where a point was filled in, shape (n, points).
        measured: The spectra as they came, on this axis and with NaN where the mask was given.
        wavenumbers: The model's axis, shape (points,).
        draws: Spectra from the posterior, shape (num_draws, n, points).
    """

    spectra: np.ndarray
    low: np.ndarray
    high: np.ndarray
    noise: np.ndarray
    mask: np.ndarray
    measured: np.ndarray
    wavenumbers: np.ndarray
    draws: np.ndarray

    def to_spectra_set(self, measured: SpectraSet | None = None) -> SpectraSet:
        """The spectra marked as restored, with the labels and other columns of `measured`."""
        own: dict[str, Any] = {"spectra": self.spectra, "wavenumbers": self.wavenumbers}
        own["restored"] = np.ones(len(self.spectra), bool)
        return SpectraSet(**own) if measured is None else replace(measured, **own)


class DiffRamanRestorePipeline(RamanPipeline):
    """Denoises measured spectra and fills in their missing points, with a generator as the prior.

    Make one with `from_pipe(pipe)`, or with `from_pretrained` on the folder of a generator.
    """

    @torch.no_grad()
    def __call__(
        self,
        spectra: ArrayLike | SpectraSet,
        mask: ArrayLike | None = None,
        labels: Labels | None = None,
        generator: Generators = None,
        *,
        num_draws: int = 0,
        coverage: float = 0.95,
        find_faults: bool = False,
        return_dict: bool = True,
    ) -> Any:
        """Restore each spectrum on its own.

        Args:
            spectra: An array in the model's columns and units, or a `SpectraSet`, which is
                preprocessed as the training spectra were. NaN counts as missing.
            mask: True where a point is missing, with the shape of the spectra or of one.
            labels: The class of each spectrum, if it is known. It is not needed.
            generator: For the draws. The mean and its band do not depend on it.
            num_draws: How many spectra to draw from each posterior.
            coverage: The share of points at which the band should hold the noise-free spectrum.
            find_faults: Also mask cosmic rays, saturated stretches and runs of zeros.
            return_dict: If False, return the fields of the output as a tuple.

        Returns:
            A `DiffRamanRestoreOutput`, or that tuple.
        """
        if not isinstance(self.vqvae.decoder, FactorDecoder):
            raise DiffRamanError(
                "Restoring needs a model of the preset 'fast' from difframan 0.2 or later. "
                "Train one with `difframan train`, which takes seconds."
            )
        num_draws = check_integer(num_draws, "num_draws", minimum=0)
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise DiffRamanError(f"coverage must lie between 0 and 1, not {coverage!r}.")
        rows, missing, saturated, measured = self._prepare(spectra, mask, find_faults)
        check_size((num_draws + 1) * len(rows), rows.shape[1])
        with running_on(self._execution_device):
            ids = None if labels is None else self._ids(labels, len(rows)).cpu()
        prior = self._draw_prior()

        codec: Any = self.domain.codec
        unit = (codec.high - codec.low) / 2  # of the decoder's pixels
        mean, deviation, noise = np.empty_like(rows), np.empty_like(rows), np.empty(len(rows))
        draws = np.empty((num_draws, *rows.shape), np.float32)
        size = max(1, PART_VALUES // rows.shape[1])
        with drawing(generator, len(rows), torch.device("cpu")) as random:
            for start in range(0, len(rows), size):
                part = slice(start, start + size)
                own = rows[part] / unit
                gaussians = prior.near(own, None if ids is None else ids[part])
                results = _restore(own, missing[part], gaussians, num_draws, random[part])
                mean[part], deviation[part], noise[part], draws[:, part] = (
                    unit * x for x in results
                )

        reach = NormalDist().inv_cdf((1 + coverage) / 2) * deviation
        least = np.where(saturated, rows, -np.inf)  # a full detector saw at least that much
        order = self.domain.column_order
        mean, low, high, draws = (
            np.maximum(x, least)[..., order] for x in (mean, mean - reach, mean + reach, draws)
        )
        output = DiffRamanRestoreOutput(
            mean, low, high, noise, missing[:, order], measured[:, order], self.wavenumbers, draws
        )
        return output if return_dict else output.to_tuple()

    def _prepare(self, spectra: Any, mask: ArrayLike | None, find_faults: bool) -> Measurements:
        domain = self.domain
        if isinstance(spectra, SpectraSet) and len(spectra):
            if spectra.restored is not None:
                raise DiffRamanError(
                    f"Spectrum {spectra.restored.argmax() + 1} is already restored "
                    f"({spectra.restored.sum():,} in all). A second pass would understate the "
                    "noise and the uncertainty, so give the spectra as they were measured."
                )
            marks = checked_mask(mask, spectra.spectra.shape)
            raw = masked(spectra.spectra, spectra.wavenumbers, marks, find_faults)
            return onto_model_axis(raw, spectra.wavenumbers, domain).checked()
        rows = self._ascending_rows(spectra)
        marks = checked_mask(mask, rows.shape)[:, domain.column_order.argsort()]
        return masked(rows, domain.wavenumbers, marks, find_faults).checked()

    def _draw_prior(self) -> Prior:
        """Run the diffusion model, always from the same noise, so that results can be repeated."""
        classes, device = len(self.labels), self._execution_device
        ids = torch.arange(classes, device=device).repeat(max(NEIGHBOURS, PRIOR_DRAWS // classes))
        scheduler = self._new_scheduler(None)
        with drawing(torch.Generator().manual_seed(0), len(ids), device) as random:
            latents = random.normal(*self.unet.latent_shape) * scheduler.init_noise_sigma
            for time in scheduler.timesteps:
                prediction = self._predict(scheduler.scale_model_input(latents, time), time, ids)
                latents = step(scheduler, prediction, time, latents, random.generator)
            return Prior.from_latents(self.vqvae.decoder, latents, ids)


def _restore(
    rows: np.ndarray, missing: np.ndarray, prior: Gaussians, num_draws: int, random: RandomRows
) -> tuple[np.ndarray, ...]:
    """The mean, the standard deviation, the noise level and the draws."""
    posterior = Posterior(rows, missing, prior)
    draws = [posterior.draw(random.normal(2, rows.shape[1]).numpy()) for _ in range(num_draws)]
    noise = np.sqrt(posterior.noise_variance[:, 0])
    return *posterior.mean_and_deviation(), noise, np.reshape(draws, (num_draws, *rows.shape))
