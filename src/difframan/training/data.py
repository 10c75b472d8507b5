"""The checks and cleaning that come before any generator is trained."""

import numpy as np

from ..errors import DiffRamanError
from ..figures import class_members
from ..labels import class_names
from ..preprocessing import despike
from ..spectra import SpectraSet

MIN_POINTS, MAX_POINTS = 64, 16_384
MIN_PER_CLASS = 2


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


def without_rays(spectra: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Despike, but spare a narrow band that the other spectra of the class have too."""
    cleaned = despike(spectra)
    for members in class_members(classes):
        removed = spectra[members] - cleaned[members]
        rows, points = np.nonzero(removed)
        # The median spectrum has no rays, so whatever stands out of it is a band.
        typical = np.quantile(spectra[members], 0.5, axis=0, method="lower")
        around = np.stack([typical[(points + step).clip(0, len(typical) - 1)] for step in (-2, 2)])
        band = typical[points] - around.mean(axis=0) > 0.25 * removed[rows, points]
        spared = members[rows[band]], points[band]
        cleaned[spared] = spectra[spared]
    return cleaned
