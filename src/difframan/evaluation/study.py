"""The spectra that an evaluation uses, and what it holds out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..labels import class_ids
from ..preprocessing import Preprocessing
from ..spectra import class_names
from .cleaning import clean, count_spectra

MIN_PER_CLASS = 2  # to train on


@dataclass(frozen=True)
class Study:
    """Distinct real spectra on one axis.

    Attributes:
        spectra: Shape (n, points). The rows of a test set come last.
        classes: The names that `targets` index.
        replicates: The replicate of each row, or "" where none is known.
        samples: The name of its sample, likewise.
        units: Rows with one number go to one side of a split, and count as one observation.
        in_test_set: True for the rows of a test set.
        input_rows: The number of each row in the data or the test set, as they were given.
        held_out: What the models are tested on.
        by_replicate: Whether the units are replicates, and not single spectra.
        classes_given: How many classes the data had, with those that were left out.
        restored: Whether any row is a restored spectrum.
        notes: What was left out or changed, in words.
    """

    spectra: np.ndarray
    wavenumbers: np.ndarray
    classes: list[str]
    targets: np.ndarray
    replicates: np.ndarray
    samples: np.ndarray
    units: np.ndarray
    in_test_set: np.ndarray
    input_rows: np.ndarray
    held_out: Literal["replicates", "spectra", "test set"]
    by_replicate: bool
    classes_given: int
    restored: bool
    notes: list[str]

    @property
    def simulated(self) -> bool:
        return all(label.startswith("simulated-") for label in self.classes)

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.classes)[self.targets]

    def __getitem__(self, rows: np.ndarray) -> SpectraSet:
        labels, replicates = self.labels[rows], self.replicates[rows]
        return SpectraSet(self.spectra[rows], self.wavenumbers, labels, replicates)


def prepare(
    data: SpectraSet,
    test: SpectraSet | None = None,
    preprocessing: Preprocessing | None = None,
    include_restored: bool = False,
) -> Study:
    """Choose the rows and what to hold out. Each spectrum is preprocessed on its own."""
    notes: list[str] = []
    spectra, rows = clean(data, test, preprocessing, include_restored, notes)
    classes_given = rows["label"][~rows["in_test_set"]].nunique()
    if not _can_compare(rows, "replicate") and _can_compare(rows, "sample"):
        notes.append("There are no replicates to compare, so each sample counts as one.")
        rows = rows.assign(replicate=rows["sample"])
    classes = _classes_to_split(rows, notes) if test is None else _classes_to_test(rows, notes)
    rows = rows[rows["label"].isin(classes)]
    by_replicate = _can_compare(rows, "replicate")

    spectra = spectra[rows.index.to_numpy()]
    spectra = preprocessing.transform(spectra) if preprocessing else spectra
    labels, replicates = rows["label"].to_numpy(str), rows["replicate"].to_numpy(str)
    return Study(
        spectra=spectra.spectra,
        wavenumbers=spectra.wavenumbers,
        classes=class_names(labels),
        targets=class_ids(labels, class_names(labels)),
        replicates=replicates,
        samples=rows["sample"].to_numpy(str),
        units=np.unique(replicates if by_replicate else rows.index, return_inverse=True)[1],
        in_test_set=rows["in_test_set"].to_numpy(),
        input_rows=rows["input_row"].to_numpy(),
        held_out="test set" if test is not None else "replicates" if by_replicate else "spectra",
        by_replicate=by_replicate,
        classes_given=classes_given,
        restored=bool(rows["restored"].any()),
        notes=notes,
    )


def _can_compare(rows: pd.DataFrame, column: str) -> bool:
    """Whether a test set has several such groups, or else most classes can have one held out."""
    if rows["in_test_set"].any():
        return rows[column][rows["in_test_set"]].nunique() > 1
    return len(_splittable(rows, column)) >= max(2, len(_splittable(rows, "input_row")) / 2)


def _splittable(rows: pd.DataFrame, column: str) -> set[str]:
    """The classes that keep enough spectra to train on, whichever such group is held out."""
    sizes = rows.groupby(["label", column]).size().groupby("label")
    left = sizes.sum() - sizes.max()
    return set(left.index[left >= MIN_PER_CLASS])


def _classes_to_split(rows: pd.DataFrame, notes: list[str]) -> set[str]:
    classes, blank = _splittable(rows, "input_row"), (rows["replicate"] == "").sum()
    if len(classes) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS + 1} different "
            f"spectra each, and the data has {len(classes)}. " + " ".join(notes)
        )
    _note_left_out(set(rows["label"]) - classes, f"fewer than {MIN_PER_CLASS + 1} spectra", notes)
    if _can_compare(rows, "replicate"):
        replicated = _splittable(rows, "replicate")
        reason = f"fewer than {MIN_PER_CLASS} spectra outside their largest replicate"
        _note_left_out(classes - replicated, reason, notes)
        if blank:
            notes.append(f"The {count_spectra(blank)} with no replicate count as one replicate.")
        return replicated
    if blank < len(rows):
        notes.append(
            "Most classes have a single replicate, or too few spectra outside their largest, so no "
            "replicate could be held out. A model may be telling the runs apart, not the classes."
        )
    return classes


def _classes_to_test(rows: pd.DataFrame, notes: list[str]) -> set[str]:
    train, test = rows[~rows["in_test_set"]], rows[rows["in_test_set"]]
    counts = train["label"].value_counts()
    classes = set(counts.index[counts >= MIN_PER_CLASS])
    if len(classes) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS} different "
            f"spectra each to train on, and the data has {len(classes)}. " + " ".join(notes)
        )
    if test["label"].isin(classes).sum() < 2:
        raise DiffRamanError(
            "The test set needs two spectra or more that are not in the data, with the data's "
            f"labels ({_listed(classes)}). " + " ".join(notes)
        )
    reason = f"fewer than {MIN_PER_CLASS} spectra to train on"
    _note_left_out(set(rows["label"]) - classes, reason, notes)
    if untested := classes - set(test["label"]):
        notes.append(f"Trained on, but missing from the test set: {_listed(untested)}.")
    if shared := (set(train["replicate"]) & set(test["replicate"])) - {""}:
        notes.append(
            f"The data and the test set both have replicates named {_listed(shared)}. If those "
            "are the same patients, cultures or runs, new ones would score lower."
        )
    return classes


def _note_left_out(classes: set[str], reason: str, notes: list[str]) -> None:
    if classes:
        notes.append(f"Left out, for having {reason}: {_listed(classes)}.")


def _listed(names: Iterable[str], limit: int = 12) -> str:
    quoted = [f'"{name}"' for name in sorted(names)]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more
