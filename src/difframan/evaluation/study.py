"""The spectra that can be trained and tested on, and what had to be left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import DiffRamanError
from ..labels import class_names
from ..preprocessing import Preprocessing, resample
from ..spectra import SpectraSet
from ..training.data import MIN_PER_CLASS, trainable
from .duplicates import originals

MIN_OVERLAP = 0.8
HeldOut = Literal["replicates", "spectra", "test set"]


@dataclass(frozen=True)
class Study:
    """Distinct real spectra on one axis.

    Attributes:
        spectra: Shape (n, points). The rows of a test set come last.
        classes: The names that `targets` index.
        replicates: The replicate of each row, or "" where none is known.
        units: Rows with one number go to one side of a split, and count as one observation.
        reserved: True for the rows of a test set.
        held_out: What the models are tested on.
        by_replicate: Whether the units are replicates, and not single spectra.
        notes: What was left out or changed, in words.
    """

    spectra: np.ndarray
    wavenumbers: np.ndarray
    classes: list[str]
    targets: np.ndarray
    replicates: np.ndarray
    units: np.ndarray
    reserved: np.ndarray
    held_out: HeldOut
    by_replicate: bool
    notes: list[str]

    @property
    def simulated(self) -> bool:
        return all(label.startswith("simulated-") for label in self.classes)

    def __getitem__(self, rows: np.ndarray) -> SpectraSet:
        labels = np.array(self.classes)[self.targets[rows]]
        return SpectraSet(self.spectra[rows], self.wavenumbers, labels, self.replicates[rows])


def prepare(
    data: SpectraSet, test: SpectraSet | None = None, preprocessing: Preprocessing | None = None
) -> Study:
    """Choose the rows and what to hold out. Nothing here learns from one row for another."""
    notes: list[str] = []
    sides = [_usable(data, "the data", notes)]
    if test is not None:
        sides.append(_usable(test, "the test set", notes))
    joined = _on_one_axis(sides, preprocessing, notes)
    labels = np.concatenate([_or_blank(side.labels, len(side)) for side in sides])
    groups = np.concatenate([_or_blank(side.groups, len(side)) for side in sides])
    reserved = np.arange(len(labels)) >= len(sides[0])

    rows = np.arange(len(labels))
    versions = [joined.spectra]
    if len({side.spectra.shape[1] for side in sides}) == 1 < len(sides):
        # The same intensities under a recalibrated axis no longer match once resampled.
        versions.insert(0, np.concatenate([side.spectra for side in sides]))
    for spectra in versions:
        rows = rows[_distinct(spectra[rows], labels[rows], reserved[rows], notes)]

    held_out: HeldOut = "test set"
    if test is None:
        held_out, keep = _for_splitting(labels[rows], groups[rows], notes)
    else:
        keep = _for_testing(labels[rows], groups[rows], reserved[rows], notes)
    rows = rows[keep]
    labels, groups, reserved = labels[rows], groups[rows], reserved[rows]

    treated = preprocessing(joined[rows]) if preprocessing else joined[rows]
    # Whatever the generator would refuse is refused now, and not minutes from now.
    trainable(SpectraSet(treated.spectra, treated.wavenumbers, labels)[~reserved])
    by_replicate = held_out == "replicates" or len(set(groups[reserved])) > 1
    units = np.unique(groups, return_inverse=True)[1] if by_replicate else np.arange(len(rows))
    ids = {name: index for index, name in enumerate(class_names(labels))}
    targets = np.array([ids[label] for label in labels])
    return Study(
        spectra=treated.spectra,
        wavenumbers=treated.wavenumbers,
        classes=list(ids),
        targets=targets,
        replicates=groups,
        units=units,
        reserved=reserved,
        held_out=held_out,
        by_replicate=by_replicate,
        notes=notes,
    )


def _usable(data: SpectraSet, name: str, notes: list[str]) -> SpectraSet:
    if data.labels is None:
        raise DiffRamanError(
            f"An evaluation needs labels, and {name} has none. Give it a label column, or one "
            "folder of files for each class."
        )
    keep = np.ones(len(data), bool)
    for unfit, reason in (
        (data.synthetic, "marked as synthetic"),
        (data.labels == "", "with no label"),
        (np.ptp(data.spectra, axis=1) == 0, "with the same intensity throughout"),
    ):
        if unfit is not None and (count := (unfit & keep).sum()):
            notes.append(f"Left out of {name}: {_spectra(count)} {reason}.")
            keep &= ~unfit
    if not keep.any():
        raise DiffRamanError(f"There are no real, labelled spectra in {name}.")
    return data[keep]


def _on_one_axis(
    sides: list[SpectraSet], preprocessing: Preprocessing | None, notes: list[str]
) -> SpectraSet:
    """All spectra on the part of the first side's axis that every side covers."""
    own, other = sides[0].wavenumbers, sides[-1].wavenumbers
    if own.shape == other.shape and np.allclose(own, other, rtol=1e-6, atol=0):
        return SpectraSet(np.concatenate([side.spectra for side in sides]), own)
    wanted = preprocessing(sides[0][0]).wavenumbers if preprocessing else own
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
    spectra: np.ndarray, labels: np.ndarray, reserved: np.ndarray, notes: list[str]
) -> np.ndarray:
    """One row of each spectrum, so that none can be on both sides of a split."""
    first = originals(spectra)
    repeat = first != np.arange(len(first))
    disputed = np.isin(first, first[labels != labels[first]])
    trained_on = reserved & ~reserved[first] & ~disputed
    for unfit, reason in (
        (disputed, "that are copies of one another under different labels"),
        (trained_on, "of the test set, found in the training data too"),
        (repeat & ~disputed & ~trained_on, "repeating an earlier one"),
    ):
        if unfit.any():
            notes.append(f"Left out: {_spectra(unfit.sum())} {reason}.")
    return ~repeat & ~disputed


def _for_splitting(
    labels: np.ndarray, groups: np.ndarray, notes: list[str]
) -> tuple[HeldOut, np.ndarray]:
    """Hold out replicates if most classes allow it, and otherwise single spectra."""
    by_spectrum = _trainable_without_a_unit(labels, np.arange(len(labels)))
    by_replicate = _trainable_without_a_unit(labels, groups)
    if len(by_spectrum) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS + 1} different "
            f"spectra each, and the data has {len(by_spectrum)}. " + " ".join(notes)
        )
    _note_classes(set(labels) - by_spectrum, f"fewer than {MIN_PER_CLASS + 1} spectra", notes)
    if len(by_replicate) >= max(2, len(by_spectrum) / 2):
        lack = f"no second replicate (one held out must leave {MIN_PER_CLASS} spectra to train on)"
        _note_classes(by_spectrum - by_replicate, lack, notes)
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
    labels: np.ndarray, groups: np.ndarray, reserved: np.ndarray, notes: list[str]
) -> np.ndarray:
    names, counts = np.unique(labels[~reserved], return_counts=True)
    known, tested = set(names[counts >= MIN_PER_CLASS]), set(labels[reserved])
    if len(known) < 2:
        raise DiffRamanError(
            f"An evaluation needs two classes or more with at least {MIN_PER_CLASS} different "
            f"spectra each to train on, and the data has {len(known)}. " + " ".join(notes)
        )
    keep = np.isin(labels, list(known))
    if (keep & reserved).sum() < 2:
        raise DiffRamanError(
            "The test set needs two spectra or more that are not in the data, with the data's "
            f"labels ({_listed(known)}). " + " ".join(notes)
        )
    _note_classes(set(labels) - known, f"fewer than {MIN_PER_CLASS} spectra to train on", notes)
    if untested := known - tested:
        notes.append(f"Trained on, but missing from the test set: {_listed(untested)}.")
    if shared := (set(groups[reserved]) & set(groups[~reserved])) - {""}:
        notes.append(
            f"The data and the test set both have replicates named {_listed(shared)}. If those "
            "are the same cultures or runs, the scores are higher than new ones would get."
        )
    return keep


def _trainable_without_a_unit(labels: np.ndarray, units: np.ndarray) -> set[str]:
    """The classes that keep enough spectra whichever unit is held out."""
    sizes = {name: np.unique(units[labels == name], return_counts=True)[1] for name in set(labels)}
    return {name for name, own in sizes.items() if own.sum() - own.max() >= MIN_PER_CLASS}


def _note_classes(names: set[str], lack: str, notes: list[str]) -> None:
    if names:
        notes.append(f"Left out, for having {lack}: {_listed(names)}.")


def _listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f'"{name}"' for name in sorted(names)]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def _spectra(count: int) -> str:
    return "1 spectrum" if count == 1 else f"{count:,} spectra"


def _or_blank(names: np.ndarray | None, count: int) -> np.ndarray:
    return np.full(count, "") if names is None else names
