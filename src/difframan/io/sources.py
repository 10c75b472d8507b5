"""What DATA can be: a file, a folder, a built-in name, a Hub data set or an object in memory."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import DiffRamanError
from ..spectra import as_floats
from .arrays import from_variables
from .arrow import from_arrow
from .axis_files import find_beside, read_with_axis
from .block import AxisOnlyError, Block, NoAxisError, OtherContentError, Reading, blaming, some
from .downloads import REPO_ID, download, hub_id
from .files import user_path
from .folders import read_archives, read_folder
from .formats import is_spectrum_file, read_file
from .options import ReadOptions
from .public import bacteria_id, wound
from .public.simulated import simulate
from .spectra_set import SpectraSet
from .tables.layout import read_sheet
from .tables.sheet import from_frame
from .writing import descriptions

BUILT_IN = ("simulated", "wound-bacteria")


def open_source(source: Any, options: ReadOptions) -> Reading:
    if isinstance(source, str | os.PathLike):
        return _open_name(source, options)
    if _is_instance(source, "datasets", "DatasetDict"):
        if (split := options.split or "train") not in source:
            raise DiffRamanError(f"there is no split {split!r}, only {', '.join(source)}")
        return replace(open_source(source[split], options), has_splits=True)
    if isinstance(source, SpectraSet):
        return _from_set(source, "the spectra")
    if isinstance(source, list | tuple) and source and _is_source(source[0]):
        return open_source(source[0], options) if len(source) == 1 else _open_all(source, options)
    origin = f"the {type(source).__name__}"
    with blaming(origin):
        blocks = _from_memory(source, options)
    return Reading([replace(block, origin=origin) for block in blocks])


def _is_source(item: Any) -> bool:
    """Whether an item of a list is a source of its own, and not a row of intensities."""
    return (
        isinstance(item, str | os.PathLike | SpectraSet | Mapping)
        or _is_instance(item, "pandas", "DataFrame")
        or _is_instance(item, "datasets", "Dataset")
    )


def _open_all(sources: Sequence[Any], options: ReadOptions) -> Reading:
    """Several sources as one. The names of a folder's files begin with the folder."""
    whole, passed = Reading([]), []
    for number, source in enumerate(sources, 1):
        try:
            part = open_source(source, options)
        except (AxisOnlyError, OtherContentError):
            passed.append(str(source))  # as the shell's *.csv picks up
            continue
        if not isinstance(source, str | os.PathLike):
            name = str(part.sources[0]) if len(part.sources) == 1 else f"set {number}"
            part.blocks = [replace(block, origin=name) for block in part.blocks]
        elif part.is_folder:
            prefix = f"{Path(source).as_posix()}/"
            part.blocks = [replace(block, origin=prefix + block.origin) for block in part.blocks]
            name = user_path(source).resolve().name.removesuffix(".zip")
            whole.parents |= {block.origin: name for block in part.blocks}
            whole.folders |= {prefix + file: names for file, names in part.folders.items()}
            whole.sample_sheets += [
                replace(sheet, name=prefix + sheet.name, folder=prefix + sheet.folder)
                for sheet in part.sample_sheets
            ]
            part.notices = [f"{source}: {notice}" for notice in part.notices]
        whole.blocks += part.blocks
        whole.sources += part.sources
        whole.notices += part.notices
        whole.has_splits |= part.has_splits
    if not whole.blocks:
        raise DiffRamanError(f"none of these holds spectra: {some(passed)}")
    if passed:
        whole.notices.append(f"passed over files that are not spectra: {some(passed)}")
    return whole


def _from_set(data: SpectraSet, origin: str) -> Reading:
    columns = descriptions(data)
    block = Block(data.wavenumbers, data.spectra, "shift", None, columns, [], origin, native=True)
    return Reading([block], list(data.sources))


def _is_instance(source: Any, module: str, name: str) -> bool:
    """Without importing a library that the caller does not use."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _from_memory(source: Any, options: ReadOptions) -> list[Block]:
    if _is_instance(source, "datasets", "Dataset"):
        table = source.with_format("arrow")[:]
        return from_arrow(
            table.replace_schema_metadata(source.features.arrow_schema.metadata), options
        )
    if isinstance(source, pa.Table):
        return from_arrow(source, options)
    if _is_instance(source, "pandas", "Series"):
        source = source.to_frame()
    if _is_instance(source, "pandas", "DataFrame"):
        if len(source) and any(isinstance(cell, list | np.ndarray) for cell in source.iloc[0]):
            return from_arrow(pa.Table.from_pandas(source), options)
        return read_sheet(from_frame(source, options.decimal), options)
    if isinstance(source, Mapping):
        return from_variables(source, options)
    return from_variables({"spectra": as_floats(source, "spectra")}, options)


def _read_one(path: Path, options: ReadOptions) -> Reading:
    if path.suffix.lower() == ".zip":
        return read_archives({"": path}, options, str(path))
    try:
        return Reading(read_file(path, options, str(path)), [path.resolve()])
    except NoAxisError:
        if not (beside := find_beside(path)):
            raise
    axis_path, axis = beside
    blocks = read_with_axis(path, axis, options, str(path))
    blocks[0].notices.append(f"took the axis from {axis_path.name}")
    return Reading(blocks, [path.resolve(), axis_path.resolve()])


def _open_name(source: str | os.PathLike[str], options: ReadOptions) -> Reading:
    if source == "":
        raise DiffRamanError("the name of the data is empty")
    path = user_path(source)
    if path.is_file():
        return _read_one(path, options)
    # A built-in name wins over a folder of that name. Write ./name for the folder.
    if source == "simulated":
        return _from_set(simulate(), "simulated")
    if source == "wound-bacteria":
        return wound.read(options)
    if not path.is_dir():
        if not (repo := hub_id(source)):
            raise _not_found(path)
        path = _download(repo)
    if bacteria_id.is_folder(path):
        return bacteria_id.read(path, options)
    return read_folder(path, options)


def _not_found(path: Path) -> DiffRamanError:
    found = next(folder for folder in (*path.parents, Path()) if folder.is_dir())
    missing, *rest = path.relative_to(found).parts or ("",)
    names = [entry.name for entry in found.iterdir()] + list(BUILT_IN) * (found == Path())
    close = get_close_matches(missing, [name for name in names if name != missing], n=1)
    hint = f"; did you mean {found.joinpath(*close, *rest)}?" if close else ""
    if REPO_ID.fullmatch(path.as_posix()) and not is_spectrum_file(path.suffix.lower()):
        hint += f" (a Hub data set of that name is hf://datasets/{path.as_posix()})"
    return DiffRamanError(f"{path}: no such file or folder{hint}")


def _download(name: str) -> Path:
    # Files rather than `load_dataset`, which would turn the label 007 into 7.
    pictures = ["*.png", "*.jpg", "*.jpeg", "*.pdf", "*.md", ".*"]
    return download(name, repo_type="dataset", ignore_patterns=pictures)
