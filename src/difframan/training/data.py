"""The checks and cleaning that come before any generator is trained."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.stats import iqr

from ..errors import DiffRamanError
from ..labels import class_members, class_names
from ..preprocessing.spikes import LASER_LINE, despike, noise_level
from ..spectra import SpectraSet

MIN_POINTS, MAX_POINTS = 64, 16_384
MIN_PER_CLASS = 2
RAY_WIDTH = 10  # in points


def trainable(data: SpectraSet) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The distinct real spectra, their class ids and the class names, or a clear refusal."""
    points = len(data.wavenumbers)
    if not MIN_POINTS <= points <= MAX_POINTS:
        raise DiffRamanError(
            f"Spectra must have {MIN_POINTS} to {MAX_POINTS:,} points, not {points:,}. "
            "Resample them first."
        )
    if data.labels is None:
        raise DiffRamanError(
            "Training needs labels: a label column, or one folder of files for each class."
        )
    real = np.ones(len(data), bool) if data.synthetic is None else ~data.synthetic
    if not real.any():
        raise DiffRamanError("There are no real spectra to train on. Synthetic ones are left out.")
    for broken, fault in (
        (data.labels == "", "has no label"),
        (np.ptp(data.spectra, axis=1) == 0, "is constant"),
    ):
        if (rows := np.flatnonzero(broken & real)).size:
            raise DiffRamanError(f"Spectrum {rows[0] + 1} {fault} ({rows.size} in all). Remove it.")

    # Repeats would pass for a class with no spread, and be copied.
    first: dict[tuple[str, int], int] = {}
    for row in np.flatnonzero(real).tolist():
        first.setdefault((data.labels[row], hash(data.spectra[row].tobytes())), row)
    rows = np.array(list(first.values()))
    names = class_names(data.labels[rows])
    ids = {name: index for index, name in enumerate(names)}
    classes = np.array([ids[label] for label in data.labels[rows]])
    if rare := [names[k] for k in np.flatnonzero(np.bincount(classes) < MIN_PER_CLASS)]:
        raise DiffRamanError(
            f"Too few spectra of {', '.join(map(repr, rare[:5]))}: each class needs at least "
            f"{MIN_PER_CLASS} that differ, and does much better with 5 or more."
        )
    return data.spectra if len(rows) == len(data) else data.spectra[rows], classes, names


def without_rays(spectra: np.ndarray, classes: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """Despike with the class as a witness: its spectra share their bands, but never a ray.

    So a band as narrow as a ray stays, and a ray that is shaped like a band goes.
    """
    cleaned = despike(spectra, wavenumbers)
    for members in class_members(classes):
        rows = spectra[members]
        padded = np.pad(rows, ((0, 0), (RAY_WIDTH, RAY_WIDTH)), "reflect")
        smooth = median_filter(padded.ravel(), 2 * RAY_WIDTH + 1).reshape(padded.shape)
        peaks = rows - smooth[:, RAY_WIDTH:-RAY_WIDTH]
        sizes = iqr(rows, axis=1, keepdims=True) + 1e-6 * np.ptp(rows, axis=1, keepdims=True)
        witness = -2 - len(rows) // 50  # the second highest, or lower where rays may coincide
        usual = np.partition(maximum_filter1d(peaks / sizes, 3), witness, axis=0)[witness] * sizes
        usual = usual.clip(min=0)
        unshared = peaks > 3 * usual
        tall = peaks > 3 * usual + 6 * noise_level(rows)[:, None]
        tall &= np.abs(wavenumbers) > LASER_LINE  # its height owes nothing to the rest
        rays = maximum_filter1d(tall, 3) & (peaks > 0)
        cleaned[members] = np.where(rays, rows - peaks, np.where(unshared, cleaned[members], rows))
    return cleaned
