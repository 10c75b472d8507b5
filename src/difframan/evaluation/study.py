"""The spectra that can be trained and tested on, and what had to be left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..io.vocabulary import SAMPLES, find_name
from ..labels import class_names
from ..preprocessing import Preprocessing, resample
from ..preprocessing.duplicates import originals
from ..spectra import as_text

MIN_PER_CLASS = 2  # to train on
MIN_OVERLAP = 0.8
TestedOn = Literal["replicates", "spectra", "test set"]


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
    held_out: TestedOn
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
    given = {"the data": data} | ({} if test is None else {"the test set": test})
    usable = [
        _usable_rows(side, name, preprocessing, include_restored, notes)
        for name, side in given.items()
    ]
    sides = [side[rows] for side, rows in zip(given.values(), usable, strict=True)]
    if preprocessing:
        preprocessing.check_held_out(sides[-1])
    joined = _on_one_axis(sides, preprocessing, notes)
    labels = np.concatenate([_or_blank(side.labels, len(side)) for side in sides])
    groups = np.concatenate([_or_blank(side.groups, len(side)) for side in sides])
    samples = np.concatenate([_sample_names(side) for side in sides])
    in_test_set = np.arange(len(labels)) >= len(sides[0])

    rows, classes_given = np.arange(len(labels)), len(set(labels[~in_test_set]))
    versions = [joined.spectra]
    if len({side.spectra.shape[1] for side in sides}) == 1 < len(sides):
        # The same intensities under a recalibrated axis no longer match once resampled.
        versions.insert(0, np.concatenate([side.spectra for side in sides]))
    for spectra in versions:
        rows = rows[_distinct(spectra[rows], labels[rows], in_test_set[rows], notes)]

    tested = rows if test is None else rows[in_test_set[rows]]
    can_hold_out = _can_hold_out if test is None else lambda _, units: len(set(units)) > 1
    if not can_hold_out(labels[tested], groups[tested]) and can_hold_out(
        labels[tested], samples[tested]
    ):
        notes.append("There are no replicates to compare, so each sample counts as one.")
        groups = samples
    held_out: TestedOn = "test set"
    if test is None:
        held_out, keep = _for_splitting(labels[rows], groups[rows], notes)
    else:
        keep = _for_testing(labels[rows], groups[rows], in_test_set[rows], notes)
    rows = rows[keep]
    labels, groups, in_test_set = labels[rows], groups[rows], in_test_set[rows]

    treated = preprocessing.transform(joined[rows]) if preprocessing else joined[rows]
    by_replicate = held_out == "replicates" or len(set(groups[in_test_set])) > 1
    units = np.unique(groups, return_inverse=True)[1] if by_replicate else np.arange(len(rows))
    ids = {name: index for index, name in enumerate(class_names(labels))}
    targets = np.array([ids[label] for label in labels])
    return Study(
        spectra=treated.spectra,
        wavenumbers=treated.wavenumbers,
        classes=list(ids),
        targets=targets,
        replicates=groups,
        samples=samples[rows],
        units=units,
        in_test_set=in_test_set,
        input_rows=np.concatenate(usable)[rows],
        held_out=held_out,
        by_replicate=by_replicate,
        classes_given=classes_given,
        restored=any(side.restored is not None and side.restored.any() for side in sides),
        notes=notes,
    )


def _usable_rows(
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
            notes.append(f"Left out of {name}: {_spectra(count)} {reason}.")
            keep &= ~excluded
    if not keep.any():
        raise DiffRamanError(f"There are no real, labelled spectra in {name}.")
    return np.flatnonzero(keep)


def _on_one_axis(
    sides: list[SpectraSet], preprocessing: Preprocessing | None, notes: list[str]
) -> SpectraSet:
    """All spectra on the part of the first side's axis that every side covers."""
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


def _distinct(
    spectra: np.ndarray, labels: np.ndarray, in_test_set: np.ndarray, notes: list[str]
) -> np.ndarray:
    """One row of each spectrum, so that none can be on both sides of a split."""
    first = originals(spectra)
    repeat = first != np.arange(len(first))
    conflicting = np.isin(first, first[labels != labels[first]])
    trained_on = in_test_set & ~in_test_set[first] & ~conflicting
    for excluded, reason in (
        (conflicting, "that are copies of one another under different labels"),
        (trained_on, "of the test set, found in the training data too"),
        (repeat & ~conflicting & ~trained_on, "repeating an earlier one"),
    ):
        if excluded.any():
            notes.append(f"Left out: {_spectra(excluded.sum())} {reason}.")
    return ~repeat & ~conflicting


def _for_splitting(
    labels: np.ndarray, groups: np.ndarray, notes: list[str]
) -> tuple[TestedOn, np.ndarray]:
    """Hold out replicates if most classes allow it, and otherwise single spectra."""
    by_spectrum = _trainable_without_a_unit(labels, np.arange(len(labels)))
    if len(by_spectrum) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS + 1} different "
            f"spectra each, and the data has {len(by_spectrum)}. " + " ".join(notes)
        )
    _note_classes(set(labels) - by_spectrum, f"fewer than {MIN_PER_CLASS + 1} spectra", notes)
    if _can_hold_out(labels, groups):
        by_replicate = _trainable_without_a_unit(labels, groups)
        reason = (
            f"no second replicate (one held out must leave {MIN_PER_CLASS} spectra to train on)"
        )
        _note_classes(by_spectrum - by_replicate, reason, notes)
        if blank := (groups == "").sum():
            notes.append(f"The {_spectra(blank)} with no replicate named count as one replicate.")
        return "replicates", np.isin(labels, list(by_replicate))
    if (groups != "").any():
        notes.append(
            "Most classes have a single replicate, or too few spectra outside their largest, so no "
            "replicate could be held out. A model may be telling the runs apart, not the classes."
        )
    return "spectra", np.isin(labels, list(by_spectrum))


def _for_testing(
    labels: np.ndarray, groups: np.ndarray, in_test_set: np.ndarray, notes: list[str]
) -> np.ndarray:
    names, counts = np.unique(labels[~in_test_set], return_counts=True)
    known, tested = set(names[counts >= MIN_PER_CLASS]), set(labels[in_test_set])
    if len(known) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS} different "
            f"spectra each to train on, and the data has {len(known)}. " + " ".join(notes)
        )
    keep = np.isin(labels, list(known))
    if (keep & in_test_set).sum() < 2:
        raise DiffRamanError(
            "The test set needs two spectra or more that are not in the data, with the data's "
            f"labels ({_listed(known)}). " + " ".join(notes)
        )
    _note_classes(set(labels) - known, f"fewer than {MIN_PER_CLASS} spectra to train on", notes)
    if untested := known - tested:
        notes.append(f"Trained on, but missing from the test set: {_listed(untested)}.")
    if shared := (set(groups[in_test_set]) & set(groups[~in_test_set])) - {""}:
        notes.append(
            f"The data and the test set both have replicates named {_listed(shared)}. If those "
            "are the same cultures or runs, the scores are higher than new ones would get."
        )
    return keep


def _can_hold_out(labels: np.ndarray, groups: np.ndarray) -> bool:
    """Whether at least half of the classes can be tested on a group that they did not train on."""
    by_spectrum = _trainable_without_a_unit(labels, np.arange(len(labels)))
    return len(_trainable_without_a_unit(labels, groups)) >= max(2, len(by_spectrum) / 2)


def _trainable_without_a_unit(labels: np.ndarray, units: np.ndarray) -> set[str]:
    """The classes that keep enough spectra whichever unit is held out."""
    sizes = {name: np.unique(units[labels == name], return_counts=True)[1] for name in set(labels)}
    return {name for name, own in sizes.items() if own.sum() - own.max() >= MIN_PER_CLASS}


def _note_classes(names: set[str], reason: str, notes: list[str]) -> None:
    if names:
        notes.append(f"Left out, for having {reason}: {_listed(names)}.")


def _listed(names: Iterable[str], limit: int = 12) -> str:
    quoted = [f'"{name}"' for name in sorted(names)]
    return ", ".join(quoted[:limit]) + (
        f" and {len(quoted) - limit} more" if quoted[limit:] else ""
    )


def _spectra(count: int) -> str:
    return "1 spectrum" if count == 1 else f"{count:,} spectra"


def _sample_names(data: SpectraSet) -> np.ndarray:
    """Those of a column such as "Sample ID", unless it only numbers the spectra."""
    column = find_name(data.columns, SAMPLES)
    names = as_text(data.columns[column]) if column else None
    return _or_blank(
        names if names is not None and len(set(names)) < len(data) else None, len(data)
    )


def _or_blank(names: np.ndarray | None, count: int) -> np.ndarray:
    return np.full(count, "") if names is None else names
