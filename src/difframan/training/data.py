"""The checks that come before any generator is trained."""

import warnings

import numpy as np

from ..errors import DiffRamanError
from ..io import DataWarning, SpectraSet
from ..labels import class_ids, label_members
from ..preprocessing import Preprocessing
from ..preprocessing.duplicates import distinct_rows

MIN_POINTS, MAX_POINTS = 64, 16_384
MIN_PER_CLASS = 2


def trainable(
    data: SpectraSet, preprocessing: Preprocessing | None = None
) -> tuple[SpectraSet, np.ndarray, list[str]]:
    """The distinct real spectra, preprocessed, with class ids and class names; or a refusal."""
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

    # Copies would pass for a class with little spread, and for spectra that were held out.
    members = [rows[real[rows]] for rows in label_members(data.labels) if real[rows].any()]
    rows = np.sort(np.concatenate([own[distinct_rows(data.spectra[own])] for own in members]))
    data = data if len(rows) == len(data) else data[rows]
    names = list(map(str, data.classes))
    if preprocessing and preprocessing.to_config():
        known, data = len(data.notices), preprocessing(data)
        for notice in data.notices[known:]:
            warnings.warn(notice, DataWarning, stacklevel=2)

    points = len(data.wavenumbers)
    if not MIN_POINTS <= points <= MAX_POINTS:
        raise DiffRamanError(
            f"Spectra must have {MIN_POINTS} to {MAX_POINTS:,} points, not {points:,}. "
            "Resample them first."
        )
    if not np.ptp(data.spectra, axis=1).all():
        raise DiffRamanError("A spectrum is constant after preprocessing. Remove it.")
    classes = class_ids(data.labels, names)
    counts = np.bincount(classes, minlength=len(names))
    if rare := [names[k] for k in np.flatnonzero(counts < MIN_PER_CLASS)]:
        raise DiffRamanError(
            f"Too few spectra of {', '.join(map(repr, rare[:5]))}: each class needs at least "
            f"{MIN_PER_CLASS} that are not copies of each other, and does better with 5 or more."
        )
    return data, classes, names
