"""Labels and replicates: from columns, folders, file names or a sample sheet."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_text
from . import vocabulary
from .block import Block, blaming, check_text_size, counted, some
from .formats import WORKBOOKS
from .options import ReadOptions
from .tables.delimited import read_utf8
from .tables.sheet import Sheet, from_text, from_workbook
from .vocabulary import find_name

Columns = dict[str, np.ndarray]
ROLES = ("label", "replicate", "synthetic")
_TRUE, _FALSE = ("true", "1", "yes", "y", "wahr"), ("false", "0", "no", "n", "falsch", "")


def assign_roles(columns: Columns, options: ReadOptions, native: bool = False) -> list[str]:
    """Rename the columns that hold the class, the replicate and the synthetic mark."""
    notices = []
    label = _asked(columns, options.label_column)
    group = _asked(columns, options.group_column)
    if not native:
        free = [name for name in columns if name not in (label, group)]
        usual = vocabulary.LABELS + (() if find_name(free, ["x"]) else ("y",))
        if label is None and (label := find_name(free, usual)):
            rival = find_name([name for name in free if name != label], vocabulary.LABELS)
            if rival and vocabulary.plain(label) not in ("label", "labels"):
                notices.append(f"took the labels from {label!r}, not {rival!r}; see --label-column")
        # With no other class in sight, a `group` is more likely a class than a replicate.
        words = [word for word in vocabulary.REPLICATES if label or word != "group"]
        group = group or find_name([name for name in free if name != label], words)
    chosen = dict(
        zip(ROLES, (label, group, find_name(columns, ["synthetic", "is synthetic"])), strict=True)
    )
    taken = {role: columns[name] for role, name in chosen.items() if name is not None}
    for role, name in chosen.items():
        if name not in (None, role) and role in columns and role not in chosen.values():
            columns[f"original_{role}"] = columns[role]
    for name in filter(None, chosen.values()):
        columns.pop(name, None)
    columns.update(taken)
    return notices


def _asked(columns: Columns, name: str | None) -> str | None:
    return None if name is None else name if name in columns else find_name(columns, [name])


def marks(values: np.ndarray) -> np.ndarray:
    words = np.char.lower(np.char.strip(as_text(values)))
    if (unknown := ~np.isin(words, _TRUE + _FALSE)).any():
        raise DiffRamanError(
            f"the synthetic column holds {str(words[unknown][0])!r}, not true or false"
        )
    return np.isin(words, _TRUE)


def merged_columns(blocks: list[Block]) -> Columns:
    """Each column over all blocks, empty where a block lacks it."""
    columns: Columns = {}
    for name in dict.fromkeys(name for block in blocks for name in block.columns):
        parts = [block.columns.get(name, np.full(len(block.spectra), "")) for block in blocks]
        check_text_size(max(part.itemsize for part in parts) // 4, sum(map(len, parts)))
        numeric = all(part.dtype.kind in "biuf" for part in parts)
        columns[name] = np.concatenate(parts if numeric else [as_text(part) for part in parts])
    return columns


def typed(texts: np.ndarray) -> np.ndarray:
    """A column of text as numbers or truth values, if that loses nothing: 007 and 1.10 stay."""
    if texts.dtype.kind != "U":
        return texts
    distinct, inverse = np.unique(texts, return_inverse=True)
    cells = [cell.replace(",", ".") for cell in distinct.tolist()]
    if set(cells) <= {"True", "False"}:
        return texts == "True"
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", cell) for cell in cells):
        return texts.astype(np.int64)
    try:
        numbers = np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return texts
    exact = as_text(numbers).tolist() == [cell.removesuffix(".0") for cell in cells]
    fixed = len({len(cell.partition(".")[2]) for cell in cells}) == 1
    printed = fixed and all(re.fullmatch(r"-?(0|[1-9][0-9]*)\.[0-9]{3,6}", cell) for cell in cells)
    return numbers[inverse] if (exact or printed) and any(cells) else texts


def guess_label_column(columns: Columns) -> str | None:
    """The one column of words in which every value comes several times."""
    found = []
    for name, values in columns.items():
        if name in ROLES or re.search(r"file|date|time|^heading", vocabulary.plain(name)):
            continue
        distinct, counts = np.unique(values, return_counts=True)
        worded = values.dtype.kind == "U" and all(re.search(r"[^\W\d]", v) for v in distinct)
        if worded and len(distinct) > 1 and counts.min() > 1:
            found.append(name)
    return found[0] if len(found) == 1 else None


def _per_value(values: np.ndarray, describe: Callable[[str], dict[str, str]]) -> Columns:
    distinct, inverse = np.unique(values, return_inverse=True)
    rows = [describe(value) for value in distinct.tolist()]
    return {name: np.array([row[name] for row in rows], dtype=str)[inverse] for name in rows[0]}


def from_pattern(pattern: str, files: np.ndarray, names: np.ndarray | None) -> Columns:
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
        stem = name if by_name else name.removesuffix(PurePosixPath(name).suffix)
        if not (match := expression.search(stem) or expression.search(name)):
            raise DiffRamanError(f"{name}: the name does not fit the pattern {pattern!r}")
        return match.groupdict("")

    return _per_value(as_text(names if by_name and names is not None else files), fields)


class NoSampleSheetError(DiffRamanError):
    """The table is about something else, as opposed to a sample sheet with a fault."""


def from_sample_sheet(path: Path, columns: Columns) -> tuple[Columns, list[str]]:
    """Join a table with a row per file or sample, by the column whose values match best."""
    with blaming(str(path)):
        table = _read_plain_table(path)
        spellings = {
            name: [_spellings(v) for v in np.unique(as_text(values))]
            for name, values in columns.items()
            if name in ("file", "source_file") or values.dtype.kind != "f"
        }
        listed = {key: {_key(cell) for cell in cells} for key, cells in table.items()}

        def matched(pair: tuple[str, str]) -> tuple[float, int]:
            hits = [not listed[pair[0]].isdisjoint(forms) for forms in spellings[pair[1]]]
            return float(np.mean(hits)), len(hits)

        pairs = [(key, name) for key in table for name in spellings]
        key, name = max(pairs, key=lambda pair: matched(pair)[0] * matched(pair)[1])
        if not matched((key, name))[0]:
            raise NoSampleSheetError("no column of the sample sheet names the files or the samples")
        rows: dict[str, dict[str, str]] = {}
        for index, cell in enumerate(table[key]):
            row = {other: str(cells[index]) for other, cells in table.items() if other != key}
            if rows.setdefault(_key(cell), row) != row:
                raise DiffRamanError(f"{cell} has two rows in the sample sheet, and they differ")
        owners: dict[str, str] = {}

        def describe(value: str) -> dict[str, str]:
            form = next((form for form in _spellings(value) if form in rows), None)
            if form is None:
                raise DiffRamanError(f"the sample sheet has no row for {value} under {key!r}")
            if owners.setdefault(form, value) != value:
                raise DiffRamanError(
                    f"{form} may be {owners[form]} or {value}: give the whole path"
                )
            return rows[form]

        found = _per_value(as_text(columns[name]), describe)
    unused = [cell for cell in table[key] if _key(cell) not in owners]
    notice = f"{path.name}: no spectra were found for {some(unused)}"
    return found, [notice] * bool(unused)


def _key(name: str) -> str:
    return (
        unicodedata.normalize("NFC", name).strip().replace("\\", "/").removeprefix("./").casefold()
    )


def _spellings(name: str) -> list[str]:
    """A file as a sample sheet may name it: with or without its folders and its suffix."""
    path = PurePosixPath(key := _key(name))
    return [key, key.removesuffix(path.suffix), path.name, path.stem]


def open_plain_table(path: Path) -> Sheet:
    """The cells of a small table of names: a text file, or the first sheet of a workbook."""
    if path.suffix.lower() in WORKBOOKS:
        return next(iter(from_workbook(path).values()))
    return from_text(read_utf8(path), ".", delimiters="\t;,")


def _read_plain_table(path: Path) -> Columns:
    if not path.is_file():
        raise DiffRamanError("there is no such sample sheet")
    sheet = open_plain_table(path)
    filled = np.array([sum(map(bool, sheet.row(row))) for row in range(len(sheet.widths))])
    rows = np.flatnonzero(filled)
    top = int(np.argmax(filled >= max(2, np.median(filled[rows]))))
    header = sheet.row(top)
    table = {
        name: sheet.column(index, rows[rows > top]) for index, name in enumerate(header) if name
    }
    if len(table) < 2 or top == rows[-1]:
        raise NoSampleSheetError(
            "a sample sheet needs a header, a column of files and one of labels"
        )
    return table


def settle_spellings(
    names: np.ndarray, what: str, choice: str | None, origins: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Deal with names that differ only in letter case or spaces."""
    counts = Counter(names.tolist())
    alike = defaultdict(list)
    for name, _ in counts.most_common():
        alike["".join(unicodedata.normalize("NFC", name).casefold().split())].append(name)
    notices = []
    for spellings in (spellings for spellings in alike.values() if len(spellings) > 1):
        where = [
            f"{name!r} ({counted(counts[name])}, {origins[names == name][0]})" for name in spellings
        ]
        finding = f"the {what} {' and '.join(where)} differ only in letter case or spaces"
        # Outer spaces and the way an accent is encoded cannot be seen, so they cannot be meant.
        invisible = (
            len(
                {
                    unicodedata.normalize("NFC", name).replace("\xa0", " ").strip()
                    for name in spellings
                }
            )
            == 1
        )
        question = f"{finding}: correct them, or pass --similar-labels merge or keep"
        if choice == "merge" or (choice != "keep" and invisible):
            names = np.where(
                np.isin(names, spellings), spellings[0].replace("\xa0", " ").strip(), names
            )
            notices.append(f"{finding}, and were merged")
        elif choice:
            notices.append(finding if choice == "keep" else question)
        else:
            raise DiffRamanError(question)
    return names, notices
