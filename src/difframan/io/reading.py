"""`read_spectra`: from any source to one checked SpectraSet."""

import os
import re
import warnings
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..spectra import SpectraSet, as_floats, as_text
from . import naming
from .arrays import load_array
from .block import Block, NoSpectraError, Reading, blaming, counted, some
from .files import user_path
from .joining import join, tidy
from .naming import Columns
from .options import ReadOptions
from .quality import review
from .sources import open_source
from .tables.delimited import read_utf8
from .tables.sheet import from_text
from .vocabulary import find_name


class DataWarning(UserWarning):
    """Reading changed, passed over or doubted something. `SpectraSet.notices` holds the same."""


def read_spectra(source: Any, **options: Any) -> SpectraSet:
    """Read Raman spectra, with their labels and replicates, onto one ascending axis.

    Args:
        source: A file, a list of files, a folder, "simulated", "wound-bacteria", a Hub data set
            ("owner/name"), a DataFrame, a `datasets.Dataset`, a dict of arrays, or an array
            together with `wavenumbers=`.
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


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308; the result is checked
def load(source: Any, options: ReadOptions) -> SpectraSet:
    """`read_spectra`, leaving it to the caller to show the notices."""
    helpers = [options.wavenumbers, options.sample_sheet]
    inputs = [user_path(path) for path in helpers if isinstance(path, str | os.PathLike)]
    options = replace(options, wavenumbers=_given_axis(options.wavenumbers))
    reading = open_source(source, options)
    _take_given_names(reading.blocks, options)
    reading.offered = [name for block in reading.blocks for name in block.columns]
    for block in reading.blocks:
        with blaming(block.origin):
            tidy(block, options)
        if block.columns:
            block.notices += naming.assign_roles(block.columns, options, block.native)
    notices = reading.notices + _block_notices(reading.blocks)
    if (options.split or options.task) and not reading.has_splits:
        notices.append("--split and --task were not used, as this data has no splits")
    blocks = [block for block in reading.blocks if len(block.spectra)]
    if not blocks:
        raise DiffRamanError(f"{reading.blocks[0].origin}: all its spectra are empty")

    spectra, axis, changes = join(blocks, options)
    origins = np.repeat(
        np.array([b.origin for b in blocks], object), [len(b.spectra) for b in blocks]
    )
    columns = _describe(reading, blocks, origins, options, notices)
    native = all(block.native for block in blocks)
    names = {}
    for role in ("label", "replicate"):
        if role in columns:
            choice = options.similar_labels or ("keep" if native else None)
            names[role], found = naming.settle_spellings(
                as_text(columns.pop(role)), f"{role}s", choice, origins
            )
            notices += found + _blanks(names[role], role, origins)
    with blaming(origins[0]):
        synthetic = naming.marks(columns.pop("synthetic")) if "synthetic" in columns else None
    data = SpectraSet(
        spectra,
        axis,
        names.get("label"),
        names.get("replicate"),
        synthetic,
        columns if native else {name: naming.typed(values) for name, values in columns.items()},
        (*reading.sources, *(path.resolve() for path in [*inputs, reading.sample_sheet] if path)),
        (*notices, *changes),
    )
    data = review(data, origins, tuple(options.drop))
    if not len(data):
        raise DiffRamanError(f"{origins[0]}: no spectra are left after --drop")
    return data


def _given_axis(given: Any) -> np.ndarray | None:
    if given is None:
        return None
    with blaming(str(given) if isinstance(given, str | os.PathLike) else "wavenumbers"):
        if isinstance(given, str | os.PathLike):
            if not (path := user_path(given)).is_file():
                raise DiffRamanError("no such file")
            if path.suffix.lower() == ".npy":
                given = load_array(path)
            else:
                numbers = from_text(read_utf8(path)).numbers
                known = ~np.isnan(numbers)
                given = numbers[known.any(axis=1)][:, known.any(axis=0)]
        axis = np.squeeze(as_floats(given, "the shifts")).astype(np.float64)
        if axis.ndim != 1 or len(axis) < 2 or not np.isfinite(axis).all():
            raise DiffRamanError("the shifts must be one row or one column of numbers")
    return axis


def _take_given_names(blocks: list[Block], options: ReadOptions) -> None:
    """Attach `labels=` and `groups=` before any spectrum is left out."""
    ends = np.cumsum([len(block.spectra) for block in blocks])
    for role, given in (("label", options.labels), ("replicate", options.groups)):
        if given is None:
            continue
        names = as_text(given)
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


def _describe(
    reading: Reading,
    blocks: list[Block],
    origins: np.ndarray,
    options: ReadOptions,
    notices: list[str],
) -> Columns:
    """Every column. A sample sheet outranks a pattern, that a column, and that the folders."""
    columns = naming.merged_columns(blocks)
    several = len(reading.sources) > 1 or bool(reading.folders)
    files = origins.astype(str) if several else np.full(len(origins), Path(origins[0]).name)
    if several or (
        reading.sources and not blocks[0].native and not {"label", "file"} & set(columns)
    ):
        listed = "file" in columns and (columns["file"] != "").all()
        if not listed:
            own = columns.get("file")
            columns["file"] = files if own is None else np.where(own == "", files, own)
    asked = {"label": options.label_column, "replicate": options.group_column}
    offered = list(reading.offered)

    if reading.folders:
        by_folder = np.array([reading.folders.get(origin, ("", "")) for origin in origins])
        for role, names in zip(asked, by_folder.T, strict=True):
            if asked[role] is None:
                own = as_text(columns.get(role, names))
                columns[role] = np.where(own == "", names, own)
    found: list[Columns] = []
    if options.pattern is not None:
        found.append(
            naming.from_pattern(options.pattern, columns.get("file", files), columns.get("name"))
        )
    if path := options.sample_sheet or reading.sample_sheet:
        keys = {"file": files} | columns
        try:
            table, unused = naming.from_sample_sheet(user_path(path), keys)
            found.append(table)
            notices += unused
            if not options.sample_sheet:
                notices.append(f"took {Path(path).name} as the sample sheet")
        except (naming.NoSampleSheetError, NoSpectraError) as error:
            if options.sample_sheet:
                raise
            notices.append(f"passed over {error}")
    for table in found:
        offered += table
        notices += naming.assign_roles(table, options)
        columns |= table

    for role, name in asked.items():
        if name == "file" and name in columns:
            columns[role] = columns[name]
        elif name is not None and name not in offered and not find_name(offered, [name]):
            listing = (
                f"only {some(list(dict.fromkeys(offered)), 12)}" if offered else "nor any other"
            )
            raise DiffRamanError(f"{origins[0]}: there is no column {name!r}, {listing}")
    if (
        "label" not in columns
        and not blocks[0].native
        and (name := naming.guess_label_column(columns))
    ):
        columns["label"] = columns.pop(name)
        notices.append(f"took the labels from the column {name!r}; see --label-column")
    return columns


def _blanks(names: np.ndarray, role: str, origins: np.ndarray) -> list[str]:
    blank = names == ""
    if blank.all() or not blank.any():
        return []
    return [f"no {role} for {counted(blank.sum())} in {some(list(dict.fromkeys(origins[blank])))}"]
