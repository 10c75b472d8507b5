"""Denoising and filling in, under a Gaussian prior for each spectrum.

The detail and white noise are both diagonal in the cosine basis, so Woodbury's identity gives the
scores and the missing points exactly. The detail is then taken as a Gaussian scale mixture
(Portilla et al. 2003): where the measurement departs from the prior by more than noise, its
variance grows, and the measurement is kept. That is why a band that training never showed survives.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct, irfft
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from .prior import Gaussians

MULTIPLIERS = np.array([0.15, 0.5, 1.5, 5, 25, 250, 10_000], np.float32)[:, None]  # of the power
WINDOW = 11  # points, over which the evidence for a multiplier is gathered
NOISE_BAND = 0.75  # of the Nyquist frequency: above it, a spectrum is taken to be noise alone

to_cosines, from_cosines = partial(dct, norm="ortho"), partial(idct, norm="ortho")


class Gap(NamedTuple):
    """The posterior of one spectrum's missing points, noise included."""

    points: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray


class Posterior:
    """The noise-free spectra behind `rows`, whose `missing` points must come bridged by lines."""

    def __init__(self, rows: np.ndarray, missing: np.ndarray, prior: Gaussians) -> None:
        self.rows, self.prior, self.basis = rows, prior, to_cosines(prior.components)
        self.noise_variance, self.power = _noise_and_detail(rows, missing, prior)
        self.weights = 1 / (self.power + self.noise_variance)

        count = len(self.basis)
        products = (self.basis[:, None] * self.basis).reshape(count**2, -1)
        precision = (self.weights @ products.T).reshape(-1, count, count)
        precision += np.eye(count) / prior.score_variance[:, None]
        self.score_covariance = np.linalg.inv(precision)

        detail = self._detail(rows)
        gradients = from_cosines(detail * self.weights)
        self.gaps = {
            row: self._gap(row, np.flatnonzero(missing[row]), gradients[row])
            for row in np.flatnonzero(missing.any(axis=1)).tolist()
        }

    def mean_and_deviation(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self._completed()
        mean, variance = self._denoise(rows)
        scales = self._gap_scales(rows)
        for row, gap in self.gaps.items():
            unknown = (gap.covariance.diagonal() - self.noise_variance[row]) * scales[row] ** 2
            variance[row, gap.points] = np.maximum(variance[row, gap.points], unknown)
        return mean, np.sqrt(variance)

    def draw(self, normal: np.ndarray) -> np.ndarray:
        """One draw for each row, from standard normal numbers of shape (n, 2, points)."""
        rows = self._completed()
        scales = self._gap_scales(rows)
        for row, gap in self.gaps.items():
            values, vectors = np.linalg.eigh(gap.covariance)
            change = vectors @ (np.sqrt(values.clip(min=0)) * normal[row, 0, gap.points])
            rows[row, gap.points] += scales[row] * change
        mean, variance = self._denoise(rows)
        colour = self.power * self.weights  # what the filter lets through is what stays uncertain
        errors = from_cosines(normal[:, 1] * np.sqrt(colour / colour.mean(axis=1, keepdims=True)))
        return mean + np.sqrt(variance) * errors

    def _detail(self, rows: np.ndarray) -> np.ndarray:
        """The cosines of what the prior's mean and components do not explain."""
        deviations = to_cosines(rows - self.prior.mean)
        evidence = (deviations * self.weights) @ self.basis.T
        return deviations - (self.score_covariance @ evidence[..., None])[..., 0] @ self.basis

    def _gap(self, row: int, points: np.ndarray, gradient: np.ndarray) -> Gap:
        kernel = irfft(np.r_[self.weights[row], 0])  # a mirrored filter is Toeplitz plus Hankel
        precision = kernel[abs(points[:, None] - points)] + kernel[points[:, None] + points + 1]
        shared = from_cosines(self.basis * self.weights[row])[:, points]
        covariance = np.linalg.inv(precision - shared.T @ self.score_covariance[row] @ shared)
        return Gap(points, self.rows[row, points] - covariance @ gradient[points], covariance)

    def _completed(self) -> np.ndarray:
        rows = self.rows.copy()
        for row, gap in self.gaps.items():
            rows[row, gap.points] = gap.mean
        return rows

    def _gap_scales(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        """A gap is less sure where detail is usually large, and in a spectrum that fits badly."""
        if not self.gaps:
            return {}
        misfit = self._detail(rows) ** 2 * self.weights
        misfit = np.average(misfit, axis=1, weights=self.power * self.weights)
        return {
            row: np.sqrt(misfit[row] * np.exp(self.prior.detail_profile[row, gap.points]))
            for row, gap in self.gaps.items()
        }

    def _denoise(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of a Wiener filter for each multiplier, mixed by local evidence."""
        sigma = np.sqrt(self.noise_variance)  # in these units, single precision is enough
        detail, power, profile = (
            values.astype(np.float32)[:, None]
            for values in (
                self._detail(rows) / sigma,
                self.power / sigma**2,
                self.prior.detail_profile,
            )
        )
        total = 1 + MULTIPLIERS * power
        misfit = from_cosines(detail / np.sqrt(total)) ** 2 + np.log(total).mean(2, keepdims=True)
        log_likelihood = -WINDOW / 2 * uniform_filter1d(uniform_filter1d(misfit, WINDOW), WINDOW)
        log_prior = -np.log1p((np.log(MULTIPLIERS) - profile) ** 2)  # heavy tails, for new bands
        shares = softmax(log_likelihood + log_prior, axis=1)

        noises = from_cosines(detail / total)
        noise = (shares * noises).sum(axis=1)
        within = (1 - 1 / total).mean(2, keepdims=True) + len(self.basis) / rows.shape[1]
        variance = (shares * (within.clip(max=1) + (noises - noise[:, None]) ** 2)).sum(axis=1)
        return rows - sigma * noise, self.noise_variance * variance


def _noise_and_detail(
    rows: np.ndarray, missing: np.ndarray, prior: Gaussians
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's noise variance, and the power of its detail, which holds no noise."""
    frequency = np.linspace(0, 1, rows.shape[1])

    def finest(power: np.ndarray) -> np.ndarray:
        return power[:, frequency >= NOISE_BAND].mean(1, keepdims=True)

    measured, expected = to_cosines(rows), to_cosines(prior.mean)
    # Sharp bands are no noise if the prior has them too.
    noise = np.minimum(finest(measured**2), finest((measured - expected) ** 2))
    noise /= 1 - missing.mean(1, keepdims=True)
    noise = noise.clip(min=1e-9 * prior.detail_power.max(1, keepdims=True) + 1e-16)
    power = (prior.detail_power - finest(prior.detail_power)).clip(min=0)
    # What is left of the training spectra's noise in the prior must not pass for certain.
    leftover = (finest((measured - expected) ** 2) - finest(measured**2)).clip(min=0)
    # Raman bands have about this spectrum. With it, they are possible where training showed none.
    return noise, power + leftover + 0.3 * noise * np.exp(-15 * frequency)
