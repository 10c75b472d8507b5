"""Choosing the rows that a classifier learns from and is tested on."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..labels import label_members
from ..preprocessing.duplicates import distinct_rows
from ..spectra import as_text
from .preprocessor import Preprocessor
from .views import MIN_POINTS

FLOATS = [np.float64, np.float32]


def usable_rows(
    spectra: np.ndarray,
    labels: np.ndarray,
    groups: ArrayLike | None,
    synthetic: np.ndarray | None,
    preprocessor: Preprocessor,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are not synthetic, flat, too noisy or copies; and their replicates as numbers.

    A copy on both sides of a fold would make every call look sure.
    """
    keep = np.ones(len(labels), bool) if synthetic is None else ~synthetic
    replicates = np.full(len(labels), "") if groups is None else as_text(groups)
    if (
        replicates.shape == (keep.sum(),) != keep.shape
    ):  # as given to a sampler before it added rows
        replicates = replicates[keep.cumsum() - 1]
    if replicates.shape != labels.shape:
        raise DiffRamanError(f"There are {len(labels)} spectra, but {replicates.size} groups.")

    flat = np.ptp(spectra, axis=1) <= 1e-6 * np.abs(spectra[:, 0])
    if spectra.shape[1] >= MIN_POINTS and (flat := flat & keep).any():
        warnings.warn(f"Flat spectra were left out of training: {flat.sum()}.", stacklevel=3)
        keep &= ~flat
    keep &= preprocessor.passes(spectra)
    members = [rows[keep[rows]] for rows in label_members(labels)]
    for label, rows in zip(np.unique(labels), members, strict=True):
        if not len(rows):
            raise DiffRamanError(f"The class {label} has only flat, noisy or synthetic spectra.")
    if len(members) < 2:
        raise DiffRamanError("A classifier needs spectra of two classes or more, not of one class.")
    used = np.sort(np.concatenate([rows[distinct_rows(spectra[rows])] for rows in members]))
    return used, np.unique_inverse(replicates[used]).inverse_indices


def usable_unlabelled(
    unlabelled: ArrayLike | SpectraSet | None, preprocessor: Preprocessor
) -> np.ndarray | None:
    """The treated spectra that are neither synthetic nor too noisy, or None if none is given."""
    if unlabelled is None:
        return None
    pool = unlabelled.real if isinstance(unlabelled, SpectraSet) else np.asarray(unlabelled)
    if not len(pool):
        return None
    if not isinstance(pool, SpectraSet):
        pool = check_array(pool, dtype=FLOATS, input_name="unlabelled")
    return preprocessor(pool)[preprocessor.passes(pool)]
