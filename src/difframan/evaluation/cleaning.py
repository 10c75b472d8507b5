"""Gathering the distinct, measured, labelled spectra of the data and the test set on one axis."""

import numpy as np
import pandas as pd

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..io.vocabulary import SAMPLES, find_name
from ..preprocessing import Preprocessing, resample
from ..preprocessing.duplicates import originals
from ..spectra import as_text

MIN_OVERLAP = 0.8
_SIDES = ("the data", "the test set")


def clean(
    data: SpectraSet,
    test: SpectraSet | None,
    preprocessing: Preprocessing | None,
    include_restored: bool,
    notes: list[str],
) -> tuple[SpectraSet, pd.DataFrame]:
    """The spectra, and a table of those to use, whose index is their row. It adds to `notes`."""
    sides, tables = list[SpectraSet](), list[pd.DataFrame]()
    for side, name in zip([data] if test is None else [data, test], _SIDES, strict=False):
        keep = _usable(side, name, preprocessing, include_restored, notes)
        sides.append(side[keep])
        tables.append(_describe_rows(side)[keep].assign(in_test_set=name == _SIDES[1]))
    if preprocessing:
        preprocessing.check_held_out(sides[-1])
    joined, rows = _on_one_axis(sides, preprocessing, notes), pd.concat(tables, ignore_index=True)
    if len(sides) == 2 and len(sides[0].wavenumbers) == len(sides[1].wavenumbers):
        # The same intensities under a recalibrated axis no longer match once resampled.
        rows = _without_copies(np.concatenate([side.spectra for side in sides]), rows, notes)
    return joined, _without_copies(joined.spectra, rows, notes)


def count_spectra(count: int) -> str:
    return "1 spectrum" if count == 1 else f"{count:,} spectra"


def _describe_rows(data: SpectraSet) -> pd.DataFrame:
    column = find_name(data.columns, SAMPLES)
    # If no value of a sample column repeats, it only numbers the spectra.
    has_samples = column is not None and len(set(data.columns[column])) < len(data)
    return pd.DataFrame(
        {
            "label": data.labels,
            "replicate": "" if data.groups is None else data.groups,
            "sample": as_text(data.columns[column]) if column and has_samples else "",
            "restored": False if data.restored is None else data.restored,
            "input_row": np.arange(len(data)),
        }
    )


def _usable(
    data: SpectraSet,
    name: str,
    preprocessing: Preprocessing | None,
    include_restored: bool,
    notes: list[str],
) -> np.ndarray:
    if data.labels is None:
        raise DiffRamanError(
            f"An evaluation needs labels, and {name} has none. Give it a label column, or one "
            "folder of files for each class."
        )
    # A model that restores spectra has learnt from labelled ones, perhaps from these.
    restored = None if include_restored else data.restored
    if restored is not None and restored.all():
        raise DiffRamanError(
            f"The spectra of {name} are restored. If the model that restored them was trained on "
            "them, or on their replicates, the scores would be too high. Evaluate the measured "
            "spectra, or pass --include-restored if that model never saw them."
        )
    keep = np.ones(len(data), bool)
    for excluded, reason in (
        (data.synthetic, "marked as synthetic"),
        (restored, "marked as restored"),
        (data.labels == "", "with no label"),
        (np.ptp(data.spectra, axis=1) == 0, "with the same intensity throughout"),
        (~preprocessing.passes(data) if preprocessing else None, "with too little signal"),
    ):
        if excluded is not None and (count := (excluded & keep).sum()):
            notes.append(f"Left out of {name}: {count_spectra(count)} {reason}.")
            keep &= ~excluded
    if not keep.any():
        raise DiffRamanError(f"There are no real, labelled spectra in {name}.")
    return keep


def _on_one_axis(
    sides: list[SpectraSet], preprocessing: Preprocessing | None, notes: list[str]
) -> SpectraSet:
    """The data and any test set, on the part of the data's axis that both cover."""
    own, other = sides[0].wavenumbers, sides[-1].wavenumbers
    if own.shape == other.shape and np.allclose(own, other, rtol=1e-6, atol=0):
        return SpectraSet(np.concatenate([side.spectra for side in sides]), own)
    wanted = preprocessing.transform(sides[0][0]).wavenumbers if preprocessing else own
    if ((wanted >= other[0]) & (wanted <= other[-1])).mean() < MIN_OVERLAP:
        raise DiffRamanError(
            f"The data runs from {wanted[0]:g} to {wanted[-1]:g} cm-1, and the test set from "
            f"{other[0]:g} to {other[-1]:g}. They must share {MIN_OVERLAP:.0%} of the data's "
            "range: crop to the part that both cover."
        )
    axis = own[(own >= other[0]) & (own <= other[-1])]
    notes.append(
        "The test set has another axis. It was interpolated onto the data's, over the "
        f"{axis[0]:.0f} to {axis[-1]:.0f} cm-1 that both cover."
    )
    spectra = [resample(side.spectra, side.wavenumbers, axis) for side in sides]
    return SpectraSet(np.concatenate(spectra), axis)


def _without_copies(spectra: np.ndarray, rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """One row of each spectrum, so that none can be on both sides of a split."""
    labels, in_test_set = rows["label"].to_numpy(), rows["in_test_set"].to_numpy()
    first = originals(spectra[rows.index])
    repeat = first != np.arange(len(first))
    conflicting = np.isin(first, first[labels != labels[first]])
    trained_on = in_test_set & ~in_test_set[first] & ~conflicting
    for excluded, reason in (
        (conflicting, "that are copies of one another under different labels"),
        (trained_on, "of the test set, found in the training data too"),
        (repeat & ~conflicting & ~trained_on, "repeating an earlier one"),
    ):
        if excluded.any():
            notes.append(f"Left out: {count_spectra(excluded.sum())} {reason}.")
    return rows[~repeat & ~conflicting]
