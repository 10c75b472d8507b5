"""Finding each spectrum's label and replicate: in a sample sheet, names, columns or folders."""

import posixpath
import re
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_text
from . import vocabulary
from .block import Block, Columns, Reading, SampleSheet, blaming, some
from .columns import merged_columns, per_value
from .files import user_path
from .formats import stem_of
from .options import ReadOptions
from .sample_sheets import NoMatchError, join_sample_sheet, read_sample_sheet
from .vocabulary import MARKS, SAMPLES, SUBJECTS, find_name, is_running_number, named_subject
from .writing import VERSION_KEY

ROLES = ("label", "replicate")


def describe(
    reading: Reading, blocks: list[Block], origins: np.ndarray, options: ReadOptions
) -> tuple[Columns, list[str]]:
    """All columns of the blocks, with `label` and `replicate` among them, and notices.

    A sample sheet outranks a pattern, which outranks the files' columns, and these the folders.
    """
    notices: list[str] = []
    offered = [name for block in blocks for name in block.columns]
    versions = [block.columns.pop(VERSION_KEY, None) for block in blocks]
    chosen = any(block.native for block in blocks) or any(v is not None for v in versions)
    for block in blocks:
        if block.columns:
            block.notices += _assign_roles(block.columns, options, block.native)
    columns = merged_columns(blocks)
    files = _add_files(columns, reading, blocks, origins)
    asked = {"label": options.label_column, "replicate": options.group_column}

    if reading.folders:
        by_folder = np.array([reading.folders.get(origin, ("", "")) for origin in origins])
        for role, names in zip(ROLES, by_folder.T, strict=True):
            if asked[role] is None and (names != "").any():
                columns[role] = _filled(columns.get(role), names)
    if options.pattern is not None:
        table = _from_pattern(options.pattern, columns.get("file", files), columns.get("name"))
        offered += table
        notices += _assign_roles(table, options)
        columns |= table
    for sheet in _sample_sheets(reading, options):
        offered += sheet.table
        notices += _apply_sample_sheet(sheet, columns, files, origins, options)

    for role, name in asked.items():
        if name == "file" and name in columns:
            columns[role] = columns[name]
        elif name is not None and not _asked(offered, name):
            others = (
                f"only {some(list(dict.fromkeys(offered)), 12)}" if offered else "nor any other"
            )
            raise DiffRamanError(f"{origins[0]}: there is no column {name!r}, {others}")
    if options.group_column is None and options.groups is None:
        notices += _replicates_from_subjects(columns, options, chosen)
        if "label" in columns and "replicate" not in columns and not chosen:
            notices += _replicates_from_file_names(columns, files)
    if "label" not in columns and not all(block.native for block in blocks):
        notices += _guess_labels(columns, reading, origins)
    return columns, notices


def _filled(values: np.ndarray | None, others: np.ndarray) -> np.ndarray:
    """`values` as text, with `others` where they are empty."""
    return others if values is None else np.where((own := as_text(values)) == "", others, own)


def _assign_roles(columns: Columns, options: ReadOptions, native: bool = False) -> list[str]:
    """Rename the columns that hold the class, the replicate and the marks."""
    notices = []
    label, group = _asked(columns, options.label_column), _asked(columns, options.group_column)
    if not native:
        free = [name for name in columns if name not in (label, group)]
        usual = vocabulary.LABELS + (() if find_name(free, ["x"]) else ("y",))
        if label is None and (label := find_name(free, usual)):
            rival = find_name([name for name in free if name != label], vocabulary.LABELS)
            if rival and vocabulary.plain(label) not in ("label", "labels"):
                notices.append(f"took the labels from {label!r}, not {rival!r}; see --label-column")
        # In a table with no label column, `group` is more likely the class than the replicate.
        words = [word for word in vocabulary.REPLICATES if label or word != "group"]
        group = group or find_name([name for name in free if name != label], words)
    chosen = {"label": label, "replicate": group}
    chosen |= {mark: find_name(columns, [mark, f"is {mark}"]) for mark in MARKS}
    taken = {role: columns[name] for role, name in chosen.items() if name is not None}
    for role, name in chosen.items():
        if name not in (None, role) and role in columns and role not in chosen.values():
            columns[f"original_{role}"] = columns[role]
    for name in filter(None, chosen.values()):
        if name == label or not find_name([name], SAMPLES):  # a patient is also a sample
            columns.pop(name, None)
    columns.update(taken)
    return notices


def _asked(names: Columns | list[str], name: str | None) -> str | None:
    return None if name is None else name if name in names else find_name(names, [name])


def _add_files(
    columns: Columns, reading: Reading, blocks: list[Block], origins: np.ndarray
) -> np.ndarray:
    """Add the column `file` where it tells something, and return each spectrum's file."""
    several = len({block.origin for block in blocks}) > 1 or bool(reading.folders)
    files = origins.astype(str) if several else np.full(len(origins), Path(origins[0]).name)
    if several and reading.sources and "file" in columns:
        # Two tables may each list a scan1.txt, which are then different files.
        own = _filled(columns["file"], files)
        clash = len(set(zip(own, files, strict=True))) > len(set(own))
        columns["file"] = np.char.add(np.char.add(files, "/"), own) if clash else own
    elif reading.sources and (
        several or not (blocks[0].native or {"label", "file"} & set(columns))
    ):
        columns["file"] = files
    return files


def _from_pattern(pattern: str, files: np.ndarray, names: np.ndarray | None) -> Columns:
    """The fields of a pattern such as `{label}_{replicate}_*` in each file's or column's name."""
    source = pattern
    if "(?P<" not in pattern:
        pieces = re.split(r"(\{\w*\}|\*)", pattern)
        source = "".join(
            ("[^/]*" if piece in ("*", "{}") else f"(?P<{piece[1:-1]}>[^/]+?)")
            if odd % 2
            else re.escape(piece)
            for odd, piece in enumerate(pieces)
        )
        source = rf"(?:^|/){source}$"
    try:
        expression = re.compile(source, re.IGNORECASE)
    except re.error as error:
        raise DiffRamanError(f"the pattern {pattern!r} is not valid: {error.msg}") from None
    if not expression.groupindex:
        raise DiffRamanError(f"the pattern {pattern!r} has no field such as {{label}}")
    by_name = names is not None and len(set(files)) == 1 and all(map(expression.search, names))

    def fields(name: str) -> dict[str, str]:
        stem = name if by_name else stem_of(name)
        if not (match := expression.search(stem) or expression.search(name)):
            raise DiffRamanError(f"{name}: the name does not fit the pattern {pattern!r}")
        return match.groupdict("")

    return per_value(as_text(names if by_name and names is not None else files), fields)


def _sample_sheets(reading: Reading, options: ReadOptions) -> list[SampleSheet]:
    if not options.sample_sheet:
        return reading.sample_sheets
    path = user_path(options.sample_sheet)
    return [SampleSheet(str(path), read_sample_sheet(path))]


def _apply_sample_sheet(
    sheet: SampleSheet,
    columns: Columns,
    files: np.ndarray,
    origins: np.ndarray,
    options: ReadOptions,
) -> list[str]:
    """Add a sheet's columns to the spectra that it covers."""
    rows = np.array([origin.startswith(sheet.folder) for origin in origins])
    if not rows.any():
        return [f"passed over {sheet.name}, which has no spectra beside it"]
    keys = {name: values[rows] for name, values in ({"file": files} | columns).items()}
    folders = _folder_levels(files[rows])
    try:
        with blaming(sheet.name):
            table, matched, unused = join_sample_sheet(sheet.table, folders | keys)
    except NoMatchError as error:
        if options.sample_sheet:
            raise
        return [f"passed over {error}"]
    notices = [f"{sheet.name}: {notice}" for notice in unused] + _assign_roles(table, options)
    if not options.sample_sheet:
        notices.append(f"took {sheet.name} as the sample sheet")
    if matched in folders and "label" in table and "replicate" not in table | columns:
        names = np.array([posixpath.basename(path) for path in folders[matched]])
        # Several folders of one class are its replicates.
        if len(set(names)) > len(set(table["label"])):
            table["replicate"] = names
    for name, values in table.items():
        whole = as_text(columns.get(name, np.full(len(rows), ""))).astype(object)
        whole[rows] = values
        columns[name] = whole.astype(str)
    return notices


def _folder_levels(files: np.ndarray) -> Columns:
    """The path of the folder that holds each file, of the folder above that, and so on."""
    depth = max(name.count("/") for name in set(files.tolist()))
    return per_value(
        files,
        lambda name: {f"folder {n}": name.rsplit("/", n)[0] for n in range(1, depth + 1)},
    )


def _replicates_from_subjects(columns: Columns, options: ReadOptions, chosen: bool) -> list[str]:
    """Make the patient the replicate, unless difframan saved others that were `chosen` before."""
    name = find_name(columns, SUBJECTS)
    if name is None or name == _asked(columns, options.label_column):
        return []
    subjects, before = as_text(columns[name]), columns.get("replicate")
    if before is not None and (np.array_equal(as_text(before), subjects) or len(set(subjects)) < 2):
        return []
    if chosen:
        return [f"the replicates are not the column {name!r}; see --group-column"]
    columns["replicate"] = subjects if before is None else _filled(subjects, as_text(before))
    if before is None:
        return []
    columns["original_replicate"] = before
    return [f"took the replicates from the column {name!r}; see --group-column"]


def _replicates_from_file_names(columns: Columns, files: np.ndarray) -> list[str]:
    """Make the patient the replicate, if every file is named after one, as in patient07.csv."""
    subjects = {}
    for file in set(files.tolist()):
        subjects[file] = named_subject(stem_of(Path(file).name))
        if not subjects[file]:
            return []
    if len(set(subjects.values())) < 2:
        return []
    columns["replicate"] = np.array([subjects[file] for file in files.tolist()])
    return ["took the replicates from the patients in the names of the files; see --pattern"]


def _guess_labels(columns: Columns, reading: Reading, origins: np.ndarray) -> list[str]:
    """Labels from a column of repeated words, or else from the names of the folders or files."""
    files = origins.astype(str)
    if notices := _guess_label_column(columns, files):
        return notices
    if not reading.sources:
        return []
    distinct, inverse, counts = np.unique(files, return_inverse=True, return_counts=True)
    stems = np.array([stem_of(Path(file).name) for file in distinct])
    parents = np.array([reading.parents.get(file, "") for file in distinct])
    by_file = np.median(counts) > 1 and len(set(stems)) > 1 and not is_running_number(stems)
    by_parent = len(set(parents)) > 1 and (parents != "").all()
    # Folders that hold files of the same names are days, say, with a file per class.
    if by_file and not (by_parent and len(set(stems)) == len(stems)):
        columns["label"] = stems[inverse]
        return ["took the labels from the names of the files; see --pattern"]
    if by_parent:
        columns["label"] = parents[inverse]
        return ["took the labels from the names of the folders"]
    return []


def _guess_label_column(columns: Columns, files: np.ndarray) -> list[str]:
    """Take the one column of words in which every value comes several times, and say so."""
    found = []
    for name, values in columns.items():
        known = name in (*ROLES, *MARKS, "saturated", "cosmic_ray") or find_name([name], SUBJECTS)
        if known or re.search(r"file|date|time|^heading", vocabulary.plain(name)):
            continue
        distinct, counts = np.unique(values, return_counts=True)
        worded = values.dtype.kind == "U" and all(re.search(r"[^\W\d]", v) for v in distinct)
        if worded and len(distinct) > 1 and counts.min() > 1:
            pairs = set(zip(files, values, strict=True))
            once_per_file = len(pairs) == len(values) > len(set(files))
            if not is_running_number(distinct, once_per_file):
                found.append(name)
    if len(found) != 1:
        return []
    columns["label"] = columns.pop(found[0])
    return [f"took the labels from the column {found[0]!r}; see --label-column"]
