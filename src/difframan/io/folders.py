"""Folders of files: which are spectra, and what their paths say."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import DiffRamanError
from .block import Block, Reading, some
from .files import user_path
from .formats import CLOSED, READERS, is_spectrum_file, read_file, read_table
from .options import ReadOptions
from .tables.series import Template
from .vocabulary import plain

MAX_FILES = 200_000
_MOST_ERRORS = 10

# Files with such names are passed over if they turn out to hold no spectra.
_PAPERWORK = re.compile(
    r"\b(read ?me|notes?|licen[cs]e|log txt|info|information|header|protocol|meta ?data|settings|"
    r"param(eter)?s|description|comments?|citation|requirements|methods?|manifest)\b"
)
_SAMPLE_SHEET = re.compile(r"(meta ?data|samples?( ?sheet| list)?|labels) (csv|tsv|xlsx)")
_SPLIT = re.compile(r"(?:^|/)(train|test|validation|val)(?:/|(?:-\d+-of-\d+[^/]*)?\.\w+$)")
_REPLICATE = re.compile(r"((bio|biological)? ?(r|rep|replicate|day|batch|run|plate) ?)?\d+")


def read_folder(root: Path, options: ReadOptions) -> Reading:
    reading, root = Reading([]), root.resolve()
    sheet = options.sample_sheet and user_path(options.sample_sheet).resolve()
    names, passed = [], []
    for name in _walk(root):
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))
        excluded = any(_matches(name, pattern) for pattern in options.exclude)
        if hidden or excluded or not is_spectrum_file(_suffix(name)):
            passed.append(name)
        elif not sheet or root / name != sheet:
            names.append(name)
    names = _choose_split(names, options, reading)
    files = _read_files(root, names, options, reading, passed)
    for name in list(_copies(files)):
        del files[name]
        reading.notices.append(f"{name}: passed over, as it repeats spectra of other files here")
    if not files:
        others = f", only {some(passed)}" if passed else ""
        raise DiffRamanError(f"{root}: the folder holds no spectrum files{others}")
    if passed:
        reading.notices.append(f"passed over files that are not spectra: {some(passed, 30)}")
    reading.blocks = [block for blocks in files.values() for block in blocks]
    reading.sources = [root / name for name in files]
    reading.folders = _folder_names(list(files), reading)
    return reading


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122 (a Path is slow by the thousand)


def _stem(name: str) -> str:
    return name[: len(name) - len(_suffix(name))]


def _matches(name: str, pattern: str) -> bool:
    return any(fnmatch(part, pattern) for part in (name, *name.split("/")))


def _walk(root: Path) -> list[str]:
    """Every file's path from the root, in the order in which people count: 2 before 10."""

    def refuse(error: OSError) -> None:
        raise DiffRamanError(f"{error.filename}: cannot be read: {error.strerror}")

    names: list[str] = []
    seen = set()
    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        if (place := Path(folder).resolve()) in seen:  # a link that leads back
            subfolders.clear()
            continue
        seen.add(place)
        names += [prefix + file for file in files]
        names += [f"{prefix}{name}/" for name in subfolders if name.startswith(".")]
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if len(names) > MAX_FILES:
            raise DiffRamanError(f"{root}: the folder passes the limit of {MAX_FILES:,} files")
    return sorted(names, key=natural_order)


def natural_order(name: str) -> tuple[str, str]:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
    return padded.replace("/", "\0"), name


def _choose_split(names: list[str], options: ReadOptions, reading: Reading) -> list[str]:
    """Keep training and test spectra apart, in a folder that is laid out that way."""
    data = [name for name in names if not _PAPERWORK.search(plain(name))]
    if not data or not all(map(_SPLIT.search, data)):
        return names
    splits = {name: match[1] for name in names if (match := _SPLIT.search(name))}
    present, reading.has_splits = sorted(set(splits.values())), True
    split = options.split or ("train" if "train" in present else present[0])
    if split not in present:
        raise DiffRamanError(f"there is no split {split!r}, only {', '.join(present)}")
    if len(present) > 1:
        reading.notices.append(f"read the split {split} of {', '.join(present)}; see --split")
    return [name for name in names if splits.get(name, split) == split]


def _read_files(
    root: Path, names: list[str], options: ReadOptions, reading: Reading, passed: list[str]
) -> dict[str, list[Block]]:
    exported = {_stem(name) for name in names if _suffix(name) not in CLOSED}
    files, errors = {}, []
    template, misses = None, 0
    for name in names:
        if _suffix(name) in CLOSED and _stem(name) in exported:
            passed.append(name)
            continue
        text = READERS.get(_suffix(name)) is read_table
        if text and template and (block := template.read(f"{root}/{name}", name)):
            files[name], misses = [block], 0
            continue
        try:
            files[name] = read_file(root / name, options, name)
            misses += text
            if text and misses.bit_count() == 1:  # ever more seldom, where no two files are alike
                template = Template.of(root / name, files[name]) or template
        except DiffRamanError as error:
            words = plain(PurePosixPath(name).name)
            if _SAMPLE_SHEET.fullmatch(words) and "/" not in name and not reading.sample_sheet:
                reading.sample_sheet = root / name
            elif _PAPERWORK.search(words) and _is_prose(root / name):
                passed.append(name)
            else:
                errors.append(str(error))
        if len(errors) == _MOST_ERRORS:
            break
    if errors:
        raise DiffRamanError("\n".join([*errors, "To pass a file over, use --exclude NAME."]))
    return files


def _is_prose(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(20_000)
    return len(re.findall(rb"[0-9]", start)) <= len(re.findall(rb"[A-Za-z]", start))


def _copies(files: dict[str, list[Block]]) -> Iterator[str]:
    """Files that would count spectra twice: a second export, or an earlier `convert` of these."""
    order = {suffix: rank for rank, suffix in enumerate(READERS)}
    first: dict[str, str] = {}
    for name in sorted(files, key=lambda name: order.get(_suffix(name), -1)):
        original = first.setdefault(_stem(name), name)
        listed = set(files[name][0].columns.get("file", ()))
        exported = original != name and not _suffix(name)[1:].isdigit()
        if (listed and name not in listed and listed <= files.keys()) or (
            exported and _same_measurement(files[original], files[name])
        ):
            yield name


def _same_measurement(one: list[Block], other: list[Block]) -> bool:
    if sum(len(block.spectra) for block in one) != sum(len(block.spectra) for block in other):
        return False
    (x, y), (u, v) = ((blocks[0].axis, blocks[0].spectra[0]) for blocks in (one, other))
    known, inside = ~np.isnan(v), (x >= u.min()) & (x <= u.max()) & ~np.isnan(y)
    if inside.sum() < 16 or not known.any():
        return False
    order = np.argsort(u[known])
    # Slopes, since any two spectra of one strain share their broad shape. Only a copy shares noise.
    a, b = np.diff(y[inside]), np.diff(np.interp(x[inside], u[known][order], v[known][order]))
    return bool(a @ b > 0.9 * np.linalg.norm(a) * np.linalg.norm(b))


def _folder_names(names: list[str], reading: Reading) -> dict[str, tuple[str, str]]:
    """The label and replicate of each file, from class/file or class/replicate/file."""
    paths = [name.split("/")[:-1] for name in names]
    while len(tops := {tuple(path[:1]) for path in paths}) == 1 and (top := "".join(*tops)):
        below = {path[1] for path in paths if len(path) > 1}
        one_class = all(_REPLICATE.fullmatch(plain(name)) for name in below)
        if one_class and top != "data" and not _SPLIT.search(f"{top}/"):
            break
        if below:
            reading.notices.append(f"took the folders inside {top} as the classes")
        paths = [path[1:] for path in paths]
    return {
        name: (path[0], "/".join(path[1:])) for name, path in zip(names, paths, strict=True) if path
    }
