"""Folders of files: which are spectra, and what their paths say."""

import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from ..errors import DiffRamanError
from .archives import MAX_FILES, unpack
from .axis_files import AxisFiles, read_with_axis
from .block import (
    AxisOnlyError,
    Block,
    NoAxisError,
    NoSpectraError,
    OtherContentError,
    Reading,
    SampleSheet,
    some,
)
from .copies import repeated_files
from .files import user_path
from .formats import (
    PREFER_EXPORT,
    READERS,
    is_spectrum_file,
    read_file,
    read_table,
    stem_of,
    suffix_of,
)
from .options import ReadOptions
from .sample_sheets import read_sample_sheet
from .tables.series import Template
from .vocabulary import natural_order, plain

_MOST_ERRORS = 10

# Files with such names are passed over if they turn out to hold no spectra.
_DOCUMENT_NAMES = re.compile(
    r"\b(read ?me|notes?|licen[cs]e|log txt|info|information|header|protocol|meta ?data|settings|"
    r"param(eter)?s|description|comments?|citation|requirements|methods?|manifest)\b"
)
_SAMPLE_SHEET = re.compile(
    r"(.*(meta.?data|sample.?(sheet|list|info|table))|samples?|labels)\.(csv|tsv|xlsx)", re.I
)
# A folder with one of these files is a saved model or a report.
_OWN_OUTPUT = {"difframan.json", "report.html"}
_SPLIT = re.compile(r"(?:^|/)(train|test|validation|val)(?:/|(?:-\d+-of-\d+[^/]*)?\.\w+$)")
_REPLICATE = re.compile(r"((bio|biological)? ?(r|rep|replicate|day|batch|run|plate) ?)?\d+")


def read_folder(root: Path, options: ReadOptions) -> Reading:
    root = root.resolve()
    names = _walk(root)
    archives = [n for n in names if suffix_of(n) == ".zip" and not _is_left_out(n, options)]
    # Beside loose spectra, an archive is likely to be their backup.
    if not archives or any(_could_be_spectra(name, options) for name in names):
        return _read_names(root, names, options, str(root))
    return read_archives({name: root / name for name in archives}, options, str(root))


def read_archives(archives: dict[str, Path], options: ReadOptions, origin: str) -> Reading:
    """Read .zip files as one folder, in which each is the subfolder that its key names."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        unpack({root / stem_of(name): path for name, path in archives.items()})
        reading = _read_names(root, _walk(root), options, origin)
    reading.sources = [path.resolve() for path in archives.values()]
    return reading


def _read_names(root: Path, names: list[str], options: ReadOptions, origin: str) -> Reading:
    reading = Reading([], is_folder=True)
    sheet = options.sample_sheet and user_path(options.sample_sheet).resolve()
    wanted, passed = [], []
    for name in names:
        if _is_left_out(name, options) or not is_spectrum_file(suffix_of(name)):
            passed.append(name)
        elif not sheet or root / name != sheet:
            wanted.append(name)
    files = _read_files(root, _choose_split(wanted, options, reading), options, reading, passed)
    for name in list(repeated_files(files)):
        del files[name]
        reading.notices.append(f"{name}: passed over, as it repeats spectra of other files here")
    if not files:
        others = f", only {some(passed)}" if passed else ""
        raise DiffRamanError(f"{origin}: it holds no spectrum files{others}")
    if passed:
        reading.notices.append(f"passed over files that are not spectra: {some(passed, 30)}")
    reading.blocks = [block for blocks in files.values() for block in blocks]
    reading.sources += [root / name for name in files]
    reading.folders = _folder_names(list(files), reading)
    return reading


def _is_left_out(name: str, options: ReadOptions) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))
    return hidden or any(_matches(name, pattern) for pattern in options.exclude)


def _could_be_spectra(name: str, options: ReadOptions) -> bool:
    document = _is_named_like_a_document(posixpath.basename(name))
    return is_spectrum_file(suffix_of(name)) and not (document or _is_left_out(name, options))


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
        if prefix and not _OWN_OUTPUT.isdisjoint(files):
            names.append(prefix)
            subfolders.clear()
            continue
        names += [prefix + file for file in files]
        names += [f"{prefix}{name}/" for name in subfolders if name.startswith(".")]
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if len(names) > MAX_FILES:
            raise DiffRamanError(f"{root}: the folder passes the limit of {MAX_FILES:,} files")
    return sorted(names, key=natural_order)


def _choose_split(names: list[str], options: ReadOptions, reading: Reading) -> list[str]:
    """Keep training and test spectra apart, in a folder that is laid out that way."""
    data = [name for name in names if not _DOCUMENT_NAMES.search(plain(name))]
    splits = {name: match[1] for name in names if (match := _SPLIT.search(name))}
    if len(set(splits.values())) > 1:  # a file beside the splits may be results, or the axis
        data = [name for name in data if "/" in name or name in splits]
    if not data or not splits.keys() >= set(data):
        return names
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
    """The blocks of each file of spectra. The others go to `reading` or to `passed`."""
    exported = {stem_of(name) for name in names if suffix_of(name) not in PREFER_EXPORT}
    replaced = {n for n in names if suffix_of(n) in PREFER_EXPORT and stem_of(n) in exported}
    passed += [name for name in names if name in replaced]
    files, errors, axes = {}, {}, AxisFiles()
    faulty = 0
    for name, outcome in _read_each(root, [n for n in names if n not in replaced], options):
        if sheet := _as_sample_sheet(root, name, outcome):
            reading.sample_sheets.append(sheet)
            reading.sources.append(root / name)
        elif isinstance(outcome, list):
            files[name] = outcome
        elif isinstance(outcome, AxisOnlyError):
            axes.add(name, outcome.found)
        elif _is_document(root / name, outcome):
            passed.append(name)
        else:
            errors[name] = outcome
            faulty += not isinstance(outcome, NoAxisError)  # its axis file may come later
            if faulty == _MOST_ERRORS:
                break
    if axes.names:
        for name in [*files, *errors]:
            if axis := axes.find(name):
                try:
                    files[name] = read_with_axis(root / name, axis, options, name)
                    errors.pop(name, None)
                except DiffRamanError as error:
                    errors[name] = error
        reading.sources += [root / name for name in axes.names]
        reading.notices.append(f"took these files as axes, not as spectra: {some(axes.names)}")
    if errors:
        messages = [str(error) for error in errors.values()][:_MOST_ERRORS]
        raise DiffRamanError("\n".join([*messages, "To pass a file over, use --exclude NAME."]))
    return {name: files[name] for name in names if name in files}


def _read_each(
    root: Path, names: list[str], options: ReadOptions
) -> Iterator[tuple[str, list[Block] | DiffRamanError]]:
    """Each file's blocks or its error. Text files like an earlier one take a shortcut."""
    template, misses = None, 0
    for name in names:
        text = READERS.get(suffix_of(name)) is read_table and not name.lower().endswith(".gz")
        if text and template and (block := template.read(f"{root}/{name}", name)):
            misses = 0
            yield name, [block]
            continue
        try:
            blocks = read_file(root / name, options, name)
        except DiffRamanError as error:
            yield name, error.with_traceback(None)  # which would keep the whole file in memory
            continue
        misses += text
        # After 1, 2, 4, 8, ... misses, so that little time is lost where no two files are alike.
        if text and misses.bit_count() == 1:
            template = Template.of(root / name, blocks) or template
        yield name, blocks


def _as_sample_sheet(
    root: Path, name: str, outcome: list[Block] | DiffRamanError
) -> SampleSheet | None:
    """The file as a sample sheet, if it is named like one and does not clearly hold spectra."""
    folder, _, file = name.rpartition("/")
    if not _SAMPLE_SHEET.fullmatch(file) or isinstance(outcome, OtherContentError):
        return None
    # A column of ids can pass for an axis, but it has no unit and rises in whole numbers.
    if isinstance(outcome, list):
        block = outcome[0]
        if block.unit not in (None, "pixel") or (len(block.axis) >= 150 and (block.axis % 1).any()):
            return None
    with suppress(NoSpectraError):
        table = read_sample_sheet(root / name)
        numbered = [column for column in table if re.search(r"\d", column)]
        if len(numbered) < min(len(table), 16):  # or the header is a row of shifts
            return SampleSheet(name, table, folder and f"{folder}/")
    return None


def _is_document(path: Path, error: DiffRamanError) -> bool:
    """Whether a file that could not be read was never meant to hold spectra."""
    if isinstance(error, OtherContentError):
        return True
    named = _is_named_like_a_document(path.name)
    return named and (isinstance(error, NoSpectraError) or _is_prose(path))


def _is_named_like_a_document(file: str) -> bool:
    return bool(_DOCUMENT_NAMES.search(plain(file)) or _SAMPLE_SHEET.fullmatch(file))


def _is_prose(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(20_000)
    return len(re.findall(rb"[0-9]", start)) <= len(re.findall(rb"[A-Za-z]", start))


def _folder_names(names: list[str], reading: Reading) -> dict[str, tuple[str, str]]:
    """The label and replicate of each file, from class/file or class/replicate/file."""
    paths, parent = [name.split("/")[:-1] for name in names], ""
    while len(tops := {tuple(path[:1]) for path in paths}) == 1 and (top := "".join(*tops)):
        below = {path[1] for path in paths if len(path) > 1}
        one_class = all(_REPLICATE.fullmatch(plain(name)) for name in below)
        if one_class and top != "data" and not _SPLIT.search(f"{top}/"):
            break
        paths, parent = [path[1:] for path in paths], top if below else parent
    if parent:
        reading.notices.append(f"took the folders inside {parent} as the classes")
    return {
        name: (path[0], "/".join(path[1:])) for name, path in zip(names, paths, strict=True) if path
    }
