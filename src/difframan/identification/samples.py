"""Each spectrum's row number, sample and position, from the columns that were read with it."""

import posixpath
import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..io.formats import stem_of
from ..io.vocabulary import (
    SAMPLES,
    SOURCE_ROW,
    SUBJECTS,
    find_name,
    is_running_number,
    named_subject,
    plain,
)
from ..labels import class_members
from ..spectra import as_text

# A folder that is named like this says when spectra were measured, and not of what.
_DAY = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|day ?\d+|"
    r"20\d\d ?[01]\d ?[0-3]\d|[0-3]?\d [0-3]?\d 20\d\d"
)
_NUMBERED_SPECTRUM = re.compile(r"(spectrum|spec|scan|acquisition|frame) ?\d+")
_POSITION = re.compile(
    r"(?:pos(?:ition)?|stage|coord)? ?([xy]) ?(?:pos(?:ition)?|stage|coord(?:inate)?)?"
    r"(?: (?:um|μm|microns?|nm|mm|px))?"
)


def row_numbers(data: SpectraSet) -> np.ndarray:
    """Counted from 1, as in the files: a row that reading left out keeps its number."""
    return data.columns.get(SOURCE_ROW, np.arange(1, len(data) + 1))


def with_own_columns(verdicts: pd.DataFrame, data: SpectraSet) -> pd.DataFrame:
    """The row number and the data's own columns, and then the verdicts."""
    table = {"row": row_numbers(data)}
    for name, values in _columns(data).items():
        while name in table or name in verdicts:
            name = f"original_{name}"
        table[name] = values
    return pd.concat([pd.DataFrame(table), verdicts], axis=1)


def samples_of(data: SpectraSet, column: str = "") -> tuple[np.ndarray, str]:
    """The sample of each spectrum, and in words what a sample was taken to be.

    Without `column`, that is a sample or patient column; else a file, where files hold several
    spectra; else a folder, or a label and replicate; else all of the data.
    """
    columns = {name: as_text(values) for name, values in _columns(data).items()}
    if column:
        if (name := column if column in columns else find_name(columns, [column])) is None:
            raise DiffRamanError(f"There is no column {column!r}, only {list(columns)}.")
        return columns[name], f"a value of {name!r}"

    n_files = len(set(columns.get("file", [])))
    files = ["file"] if 1 < n_files < len(data) else []
    if name := _sample_column(columns):
        outer = [*files, "label", "replicate"] if _numbering_restarts(columns, name) else []
        keys = [*_splitting(columns, [name], outer), name]
    elif files:
        keys = [*files, *_splitting(columns, files, ["label", "replicate"])]
    elif n_files > 1 and (found := _samples_in_file_names(columns)):
        return found
    else:
        # Replicate names repeat from class to class, so only the pair names one culture.
        keys = [key for key in ("label", "replicate") if key in columns]
        keys = keys or ["file"] * (n_files > 0)
    if not keys:
        whole = data.sources[0].name if len(data.sources) == 1 else "all"
        return np.full(len(data), whole), "all the spectra"
    samples = _joined(columns, keys)
    if keys == ["file"]:
        return samples, "a file"
    if n_files > 1 and not name and _same_groups(samples, _folders(columns)):
        return samples, "a folder"
    return samples, f"a value of {' and '.join(map(repr, keys))}"


def sample_members(data: SpectraSet, samples: ArrayLike) -> tuple[np.ndarray, list[np.ndarray]]:
    """The samples in the order of their first spectra, and each one's row numbers.

    `samples` names the sample of each spectrum, or is a `column` for `samples_of`.
    """
    names = samples_of(data, samples)[0] if isinstance(samples, str) else as_text(samples)
    if names.shape != (len(data),):
        raise DiffRamanError(f"There are {len(data)} spectra, but {names.size} samples.")
    if (nameless := names == "").any():
        raise DiffRamanError(f"Spectrum {nameless.argmax() + 1} belongs to no sample.")
    index, distinct = pd.factorize(names)
    return distinct, class_members(index)


def positions_of(data: SpectraSet, rows: np.ndarray | slice = slice(None)) -> np.ndarray | None:
    """The x and y of these spectra, shape (n, 2), if the data has them. A line may lack one."""
    found = {}
    for name, values in reversed(data.columns.items()):
        if (match := _POSITION.fullmatch(plain(name))) and values.dtype.kind in "iuf":
            found[match[1]] = values[rows]
    if not found:
        return None
    positions = np.stack(np.broadcast_arrays(found.get("x", 0.0), found.get("y", 0.0)), 1) * 1.0
    return positions if np.isfinite(positions).all() and np.ptp(positions, axis=0).any() else None


def _sample_column(columns: dict[str, np.ndarray]) -> str | None:
    """A sample or patient column, unless it only counts spectra: "Spectrum 1", "Spectrum 2"."""
    name = find_name(columns, SAMPLES)
    if name and all(_NUMBERED_SPECTRUM.fullmatch(plain(value)) for value in set(columns[name])):
        return _sample_column({other: columns[other] for other in columns if other != name})
    return name


def _numbering_restarts(columns: dict[str, np.ndarray], name: str) -> bool:
    """Whether each file or class may count its samples from 1. A patient's number is their own."""
    if find_name([name], SUBJECTS):
        return False
    if np.char.isdecimal(columns[name]).all():
        return True
    # "S1" for whole files, as a sample sheet gives it, is the user's way to join those files.
    within_files = "file" not in columns or _splitting(columns, ["file"], [name])
    return bool(within_files) and is_running_number(set(columns[name].tolist()), any_word=True)


def _samples_in_file_names(columns: dict[str, np.ndarray]) -> tuple[np.ndarray, str] | None:
    """For files of one spectrum each, where a folder is not a sample but holds several."""
    files, folders = columns["file"], _folders(columns)
    subjects = np.array([named_subject(stem_of(posixpath.basename(file))) for file in files])
    if "" not in subjects and len(set(zip(folders, subjects, strict=True))) > len(set(folders)):
        samples = _joined({"folder": folders, "subject": subjects}, ["folder", "subject"])
        return samples, "a patient in the names of the files"
    # Below a class's folder, a day is one culture.
    if "replicate" not in columns and all(
        _DAY.fullmatch(plain(posixpath.basename(folder))) for folder in set(folders)
    ):
        return files, "a file"
    return None


def _same_groups(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


def _folders(columns: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([posixpath.dirname(file) for file in columns["file"].tolist()])


def _splitting(columns: dict[str, np.ndarray], keys: list[str], others: list[str]) -> list[str]:
    """Those of `others` that tell spectra apart which `keys` and the earlier ones do not."""
    found: list[str] = []
    for other in filter(columns.__contains__, others):
        before, after = (set(_joined(columns, [*keys, *found, *more])) for more in ([], [other]))
        found += [other] * (len(after) > len(before))
    return found


def _joined(columns: dict[str, np.ndarray], keys: list[str]) -> np.ndarray:
    rows = zip(*(columns[key].tolist() for key in keys), strict=True)
    return np.array([" / ".join(filter(None, row)) for row in rows])


def _columns(data: SpectraSet) -> dict[str, np.ndarray]:
    roles = {
        "label": data.labels,
        "replicate": data.groups,
        "synthetic": data.synthetic,
        "restored": data.restored,
    }
    own = {name: values for name, values in data.columns.items() if name != SOURCE_ROW}
    return own | {name: values for name, values in roles.items() if values is not None}
