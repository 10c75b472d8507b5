"""`read_spectra`: from any source to one checked SpectraSet."""

import os
import re
import warnings
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_text
from .axis_files import given_axis
from .block import Block, Columns, blaming, counted, some
from .columns import as_mask, merge_spellings, typed
from .files import user_path
from .joining import clean_block, join, missing_points
from .labelling import ROLES, describe
from .options import ReadOptions
from .quality import review
from .sources import open_source
from .spectra_set import SpectraSet
from .vocabulary import MARKS, SOURCE_ROW


class DataWarning(UserWarning):
    """Reading changed, passed over or doubted something. `SpectraSet.notices` holds the same."""


def read_spectra(source: Any, **options: Any) -> SpectraSet:
    """Read Raman spectra, with their labels and replicates, onto one ascending axis.

    Args:
        source: A file, a folder, "simulated", "wound-bacteria", a Hub data set ("owner/name"), a
            DataFrame, a `datasets.Dataset`, a dict of arrays, a `SpectraSet`, a list of any of
            these, or an array together with `wavenumbers=`.
        options: Any of the fields of `ReadOptions`, such as `laser=532` or
            `pattern="{label}_{replicate}_*"`. Most data needs none.

    Raises:
        DiffRamanError: The data cannot be read with certainty. The message names file and cause.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        raise DiffRamanError(f"unknown option {unknown[0]!r}: choose from {', '.join(known)}")
    data = load(source, ReadOptions(**options))
    for notice in data.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return data


def load(source: Any, options: ReadOptions) -> SpectraSet:
    """`read_spectra`, leaving it to the caller to show the notices."""
    return _load(source, options)[0]


def load_with_gaps(source: Any, options: ReadOptions) -> tuple[SpectraSet, np.ndarray]:
    """The spectra with every gap bridged, and a mask of their shape that is True in the gaps."""
    data, blocks, kept = _load(source, replace(options, keep_gaps=True))
    return data, np.concatenate([missing_points(block, data.wavenumbers) for block in blocks])[kept]


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # a cell may hold 1e308
def _load(source: Any, options: ReadOptions) -> tuple[SpectraSet, list[Block], np.ndarray]:
    """The spectra, the blocks that they came from, and which of the blocks' spectra were kept."""
    named = [options.wavenumbers, options.sample_sheet]
    inputs = [user_path(path).resolve() for path in named if isinstance(path, str | os.PathLike)]
    options = replace(options, wavenumbers=given_axis(options.wavenumbers))
    reading = open_source(source, options)
    _number_rows(reading.blocks)
    _take_given_names(reading.blocks, options)
    for block in reading.blocks:
        with blaming(block.origin):
            clean_block(block, options)
    blocks = [block for block in reading.blocks if len(block.spectra)]
    if not blocks:
        raise DiffRamanError(f"{reading.blocks[0].origin}: all its spectra are empty")

    spectra, axis, changes = join(blocks, options)
    counts = [len(block.spectra) for block in blocks]
    origins = np.repeat(np.array([block.origin for block in blocks], object), counts)
    rows = np.concatenate([block.columns.pop(SOURCE_ROW) for block in blocks])
    columns, found = describe(reading, blocks, origins, options)
    notices = reading.notices + _block_notices(reading.blocks) + found
    if (options.split or options.task) and not reading.has_splits:
        notices.append("--split and --task were not used, as this data has no splits")
    native = all(block.native for block in blocks)
    choice = options.similar_labels or ("keep" if native else None)
    labels, groups = (_pop_names(columns, role, choice, origins, notices) for role in ROLES)
    with blaming(origins[0]):
        marks = _pop_marks(columns)
    data = SpectraSet(
        spectra,
        axis,
        labels,
        groups,
        columns=columns if native else {name: typed(values) for name, values in columns.items()},
        sources=tuple(dict.fromkeys([*reading.sources, *inputs])),
        **marks,
    )

    kept, faults = review(data, origins, options)
    if not kept.any():
        raise DiffRamanError(f"{origins[0]}: no spectra are left after --drop")
    data, rows = (data, rows) if kept.all() else (data[kept], rows[kept])
    numbers = {SOURCE_ROW: rows} if rows[-1] > len(rows) else {}
    all_notices = (*notices, *changes, *faults)
    return replace(data, columns=data.columns | numbers, notices=all_notices), blocks, kept


def _number_rows(blocks: list[Block]) -> None:
    """Number the spectra through all blocks, before any is left out."""
    before = 0
    for block in blocks:
        rows = np.arange(1, len(block.spectra) + 1) if block.rows is None else block.rows
        block.columns[SOURCE_ROW] = before + rows
        before += int(rows[-1]) if len(rows) else 0


def _take_given_names(blocks: list[Block], options: ReadOptions) -> None:
    """Attach `labels=` and `groups=` before any spectrum is left out."""
    ends = np.cumsum([len(block.spectra) for block in blocks])
    for role, given in zip(ROLES, (options.labels, options.groups), strict=True):
        if given is None:
            continue
        names = as_text(given)
        rows = np.concatenate([block.columns[SOURCE_ROW] for block in blocks])
        if names.shape == (rows.max(initial=0),):
            names = names[rows - 1]  # the empty rows of a table have names too
        if names.shape != (ends[-1],):
            raise DiffRamanError(f"there are {ends[-1]} spectra, but {names.size} {role}s")
        for block, part in zip(blocks, np.split(names, ends[:-1]), strict=True):
            block.columns = {role: part} | {k: v for k, v in block.columns.items() if k != role}


def _block_notices(blocks: list[Block]) -> list[str]:
    """Each kind of notice once, however many files it applies to."""
    kinds: dict[str, tuple[str, dict[str, None]]] = {}
    for block in blocks:
        for notice in block.notices:
            kinds.setdefault(re.sub(r"[\d.,]+", "", notice), (notice, {}))[1][block.origin] = None
    notices = []
    for notice, origins in kinds.values():
        first, *others = origins
        notices.append(f"{first}: {notice}" + (f" (likewise {some(others, 3)})" if others else ""))
    return notices


def _pop_names(
    columns: Columns, role: str, choice: str | None, origins: np.ndarray, notices: list[str]
) -> np.ndarray | None:
    """Take the labels or the replicates out of `columns`, and add to the `notices`."""
    if role not in columns:
        return None
    names, found = merge_spellings(as_text(columns.pop(role)), f"{role}s", choice, origins)
    notices += found
    if (blank := names == "").any() and not blank.all():
        files = some(list(dict.fromkeys(origins[blank])))
        notices.append(f"no {role} for {counted(blank.sum())} in {files}")
    return names


def _pop_marks(columns: Columns) -> dict[str, Any]:
    """Take the marks out of `columns`. A `restored` of dates, say, stays as the user's own."""
    marks = {name: as_mask(columns[name]) for name in MARKS if name in columns}
    if marks.get("synthetic", False) is None:
        values = some(np.unique(columns["synthetic"]).tolist())
        raise DiffRamanError(f"the synthetic column holds {values}, not true or false")
    for name, mask in marks.items():
        if mask is not None:
            del columns[name]
    return marks
