"""How well are unseen real spectra denoised and filled in, without their labels?

Up to 100 test spectra get white noise, or lose a stretch of 80 cm-1. The error is the root mean
square distance from the spectrum as measured, in % of the strength of its bands. Each peer is
tried with many settings and keeps the best on the test spectra, which no user could do.

"New band kept" is how much of a band that training never showed is left after denoising.
"""

from dataclasses import dataclass

import numpy as np
import torch
from filters import band_strength, crop, remove_spikes
from scipy.ndimage import gaussian_filter1d
from scipy.signal import savgol_filter
from tables import Scores, by_task, collect, print_error_ratio, print_scores
from tasks import Task, all_tasks, fit_pipeline, make_parser

import difframan

MAX_SPECTRA = 100
NOISE_LEVEL, NEW_BAND_HEIGHT = 0.5, 3  # in units of the band strength
GAP_WIDTH, NEW_BAND_SIGMA = 80, 6  # cm⁻¹
COMPONENTS = (3, 6, 12, 25, 50, 100)
SMOOTHING = (1, 2, 4, 8, 16)  # points


@dataclass(frozen=True)
class Degraded:
    """Test spectra, and what is done to them. All but `strength` have shape (n, points)."""

    clean: np.ndarray
    strength: np.ndarray
    noisy: np.ndarray
    missing: np.ndarray
    new_band: np.ndarray

    def error(self, estimate: np.ndarray, only_missing: bool = False) -> float:
        squares = np.square((estimate - self.clean) / self.strength)
        means = squares.mean(axis=1, where=self.missing if only_missing else True)
        return 100 * np.sqrt(means).mean()


def degrade(task: Task) -> Degraded:
    rng, axis = np.random.default_rng(task.seed), task.wavenumbers
    clean = remove_spikes(task.test.spectra[rng.permutation(len(task.test))[:MAX_SPECTRA]])
    strength = band_strength(clean, axis)
    noisy = rng.normal(clean, NOISE_LEVEL * strength)
    low, high = axis[0] + GAP_WIDTH, min(axis[-1], 1800) - GAP_WIDTH
    distance = np.abs(axis - rng.uniform(low, high, len(clean))[:, None])
    new_band = NEW_BAND_HEIGHT * strength * np.exp(-((distance / NEW_BAND_SIGMA) ** 2) / 2)
    return Degraded(clean, strength, noisy, distance < GAP_WIDTH / 2, new_band)


def score_peers(task: Task, test: Degraded) -> Scores:
    axis, train = task.wavenumbers, remove_spikes(task.train.spectra)
    components = np.linalg.svd(train / band_strength(train, axis), full_matrices=False)[2]
    bases = [components[:count] for count in COMPONENTS]

    def fill(basis: np.ndarray) -> np.ndarray:
        """Fit the basis to the known points, and draw a line across what it leaves unexplained."""
        filled = np.empty_like(test.clean)
        for row, (spectrum, known) in enumerate(zip(test.clean, ~test.missing, strict=True)):
            fit = np.linalg.lstsq(basis.T[known], spectrum[known])[0] @ basis
            filled[row] = fit + np.interp(axis, axis[known], (spectrum - fit)[known])
        return filled

    projections = [test.noisy @ basis.T @ basis for basis in bases]
    candidates = {
        "noise: Savitzky-Golay": (savgol_filter(test.noisy, 4 * n + 1, 2) for n in SMOOTHING),
        "noise: PCA": projections,
        "noise: PCA and smoothed residual": (
            own + gaussian_filter1d(test.noisy - own, n) for own in projections for n in SMOOTHING
        ),
        "gap: straight line": [fill(components[:0])],
        "gap: PCA": map(fill, bases),
    }
    return {
        name: min(test.error(estimate, name.startswith("gap")) for estimate in estimates)
        for name, estimates in candidates.items()
    }


def score_difframan(task: Task, test: Degraded) -> Scores:
    pipeline = difframan.DiffRamanRestorePipeline.from_pipe(fit_pipeline(task.train, task.seed))

    def restore(spectra: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        return pipeline(spectra, mask=mask, generator=torch.Generator().manual_seed(0)).spectra

    denoised = restore(test.noisy)
    filled = restore(test.clean * ~test.missing, test.missing)
    response = restore(test.noisy + test.new_band) - denoised
    kept = np.vecdot(response, test.new_band) / np.vecdot(test.new_band, test.new_band)
    return {
        "noise: difframan": test.error(denoised),
        "gap: difframan": test.error(filled, only_missing=True),
        "new band kept": 100 * np.median(kept),
    }


def score(task: Task) -> Scores:
    test = degrade(task)
    return score_difframan(task, test) | score_peers(task, test)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--replicates", action="store_true", help="test on held-out replicates")
    options = parser.parse_args()
    scores = collect(score, all_tasks(options, crop, options.replicates))
    for job, title in (("noise", "Error after denoising"), ("gap", "Error in a filled gap")):
        errors = scores.filter(like=f"{job}: ").rename(columns=lambda name: name.split(": ")[1])
        print_scores(f"{title}, in % of the band strength", errors)
        print_error_ratio(errors)
    print_scores("A band that training never showed, in % of its height", scores[["new band kept"]])
    print(f"\nWorst task: {by_task(scores)['new band kept'].min():.1f}")
