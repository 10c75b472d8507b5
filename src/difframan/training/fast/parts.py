"""Fitting the `fast` preset's closed-form statistics, and posing its two stages."""

from typing import Any

import numpy as np
import torch
from diffusers import DDPMScheduler
from torch import Tensor

from ...labels import balanced_rows, class_means, class_members
from ...models import RamanUNet2DModel, RamanVQModel
from ...models.factor import (
    GLOBAL_SIZE,
    KNOTS,
    LAST_KNOT,
    LOCAL_SIZE,
    MAX_FACTORS,
    TINY,
    FactorDecoder,
    Features,
    brightness,
    measure_envelope,
    to_grid,
)
from ...models.figures import LosslessCodec, fold
from ...models.filterbank import split_scales
from ..objectives import DenoisingLoss
from ..parts import Parts, Problem
from .cleaning import without_bright_outliers, without_rays
from .detail import EnvelopeLoss, fit_filters, fit_profile, local_energy
from .factors import cross_fitted, fit_factors
from .neighbours import moved_scores

MAX_ROWS, MIN_ROWS_PER_CLASS = 4000, 25  # more spectra change little, and only cost time
LATENT_ROWS = 2048  # the least that the UNet is trained on
CHUNK = 128  # spectra that are split into scales at a time
RIDGE = 0.02  # added to each variance, which is about 1
BLUR = torch.tensor([0.3, 0.3, 0.3, 0.05])[:, None]  # of the envelope's rows, and of the global one
# Weights in the UNet's loss, where each latent of the envelope has 1. The first is for the gain,
# the offset and the levels, and the second for the score that varies most.
GLOBAL_WEIGHT, SCORE_WEIGHT = 8, 24
CEILING = 1.1  # of the height of a class's tallest spectrum


class FastParts(Parts):
    codec, decoder = LosslessCodec, FactorDecoder

    def __init__(self, figures: Tensor, labels: Tensor, points: int) -> None:
        super().__init__(figures, labels, points)
        self.rows = figures.flatten(1)[:, :points]
        self.offset, self.gain = brightness(self.rows)
        self.shapes = (self.rows - self.offset) / self.gain
        freedom = len(labels) - len(labels.unique())
        self.factors = min(MAX_FACTORS, freedom // 3, points // 4)
        fits = cross_fitted(self.shapes.double().numpy(), labels.numpy(), self.factors)
        self.fits = torch.from_numpy(fits).float()
        self.detail = self.shapes - self.fits

    @staticmethod
    def clean(
        spectra: np.ndarray, classes: np.ndarray, wavenumbers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        members, rng = class_members(classes), np.random.default_rng(0)
        most = max(MIN_ROWS_PER_CLASS, MAX_ROWS // len(members))
        rows = np.sort(np.concatenate([rng.permutation(own)[:most] for own in members]))
        despiked = without_rays(spectra[rows], classes[rows], wavenumbers)
        return without_bright_outliers(despiked, classes[rows]), classes[rows]

    def new_vqvae(self, settings: dict[str, Any]) -> RamanVQModel:
        vqvae = RamanVQModel(factors=self.factors, **settings)
        encoder, decoder = vqvae.encoder, vqvae.decoder
        fitted = fit_factors(self.shapes.double().numpy(), self.labels.numpy(), self.factors)
        encoder.shapes, encoder.loadings = (
            torch.from_numpy(x).float().contiguous() for x in fitted
        )
        encoder.profile = fit_profile(self.detail)

        features = self._features(vqvae)
        vectors = features.to_vectors()
        # The outer knots are the smallest and the largest value, unless there are very many.
        shares = torch.special.ndtr(torch.linspace(-LAST_KNOT, LAST_KNOT, KNOTS))
        shares = ((shares * len(vectors) - 0.5) / (len(vectors) - 1)).clamp(0, 1)
        encoder.quantiles = vectors.quantile(shares, dim=0).T.contiguous()
        normal = encoder.normal_scores(features)
        encoder.class_means = self._class_means(normal)
        variances = (normal - encoder.class_means[self.labels]).square().mean(0)
        encoder.deviations = (variances + RIDGE).sqrt()

        decoder.load_state_dict(encoder.state_dict(), strict=False)
        decoder.filters = fit_filters(self.detail, decoder.filters.shape[1])
        heights = (self.rows.amax(1) - self.rows.amin(1)).numpy()
        tallest = [heights[rows].max() for rows in class_members(self.labels.numpy())]
        decoder.ceiling[:, 0] = CEILING * torch.tensor(tallest)
        vqvae.class_embedding.weight.copy_(self._mean_figures(vqvae, features).flatten(1))
        self.fill_codebook(vqvae, encoder.standardise(features, self.labels))
        return vqvae

    def stage_one(self, vqvae: RamanVQModel) -> Problem:
        encoder, features = vqvae.encoder, self._features(vqvae)
        smooth = encoder.shapes[self.labels] + features.scores @ encoder.loadings
        energies = [
            torch.cat([local_energy(chunk, encoder.profile) for chunk in rows.split(CHUNK)])
            for rows in (self.detail, smooth, self.shapes)
        ]
        latents = encoder.standardise(features, self.labels)
        return EnvelopeLoss(vqvae), (latents, self.labels, *energies)

    def stage_two(
        self, vqvae: RamanVQModel, unet: RamanUNet2DModel, scheduler: DDPMScheduler
    ) -> Problem:
        encoder, features = vqvae.encoder, self._features(vqvae)
        rows = torch.from_numpy(balanced_rows(self.labels.numpy(), LATENT_ROWS, 2 * MAX_ROWS))
        scores = moved_scores(
            self.shapes, self.labels, features.scores, encoder.loadings, self.detail, rows
        )
        # New spectra lie further from a class's mean than those that it was taken from.
        counts = self.labels.bincount()[self.labels[rows], None]
        scores *= ((counts + 1) / (counts - 1)).clamp(max=1.5).sqrt()
        moved = Features(*(values[rows] for values in features))._replace(scores=scores)
        latents = encoder.standardise(moved, self.labels[rows])
        latents = torch.cat([vqvae.quantize(chunk)[0] for chunk in latents.split(CHUNK)])
        latents = (1 - BLUR**2).sqrt() * latents + BLUR * torch.randn_like(latents)

        # The UNet also starts out most sensitive to what matters most, and so learns it sooner.
        weights = _importance(features)
        inputs = weights[:, -1].flatten()
        unet.mid_block.global_in.weight *= 1.5 * inputs / inputs.square().mean().sqrt()
        loss = DenoisingLoss(unet, scheduler, weights)
        return loss, (latents, self.labels[rows])

    def _features(self, vqvae: RamanVQModel) -> Features:
        """What the encoder would find if these spectra were new to it."""
        encoder = vqvae.encoder
        scores = (self.fits - encoder.shapes[self.labels]) @ encoder.loadings.T
        envelopes = [
            measure_envelope(split_scales(chunk) / encoder.profile)
            for chunk in self.detail.split(CHUNK)
        ]
        return Features(self.offset, self.gain, scores, torch.cat(envelopes))

    def _class_means(self, rows: Tensor) -> Tensor:
        return torch.from_numpy(class_means(rows.numpy(), self.labels.numpy()))

    def _mean_figures(self, vqvae: RamanVQModel, features: Features) -> Tensor:
        """The mean figure of each class, and then the mean of those.

        Unlike the class shapes, they give noisy and quiet spectra the same weight.
        """
        shapes = vqvae.encoder.shapes + self._class_means(features.scores @ vqvae.encoder.loadings)
        means = self._class_means(self.offset), self._class_means(self.gain.log()), shapes
        offset, log_gain, shapes = (torch.cat([x, x.mean(0, keepdim=True)]) for x in means)
        return fold(offset + log_gain.exp() * shapes)


def _importance(features: Features) -> Tensor:
    """How much each latent matters. A score matters as much as it moves the spectrum."""
    spreads = features.scores.norm(dim=0)
    weights = torch.zeros(LOCAL_SIZE + GLOBAL_SIZE)
    first = len(weights) - MAX_FACTORS
    weights[:LOCAL_SIZE], weights[LOCAL_SIZE:first] = 1, GLOBAL_WEIGHT
    weights[first : first + len(spreads)] = SCORE_WEIGHT * spreads / (spreads[:1] + TINY)
    return to_grid(weights[None] / weights.mean())[0]
