"""Coarser classes from a small table, such as isolate → treatment."""

import unicodedata
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..io.block import blaming, some
from ..io.files import PathLike, user_path
from ..io.sample_sheets import open_plain_table
from ..spectra import as_text


def groupings_from(
    source: PathLike | Mapping[Any, str], classes: np.ndarray
) -> dict[str, np.ndarray]:
    """The group of each class, under each heading. A class that is given none stands for itself.

    A table has a column of classes and one or more of groups, with or without a header.
    """
    if isinstance(source, Mapping):
        pairs = [as_text(pair).tolist() for pair in source.items()]
        return {"group": _assign(pairs, 0, 1, classes)}
    path = user_path(source)
    with blaming(str(path)):
        sheet = open_plain_table(path)
        known = set(map(_folded, classes))
        rows, width = [sheet.row(row) for row in range(len(sheet.widths))], sheet.widths.max()
        rows = [row + [""] * (width - len(row)) for row in rows if any(row)]
        found = [len({_folded(row[column]) for row in rows} & known) for column in range(width)]
        if not any(found):
            raise DiffRamanError(f"no column names the classifier's classes, {some(list(classes))}")
        key = int(np.argmax(found))
        # Titles and notes fill one cell.
        rows = [row for row in rows if sum(map(bool, row)) > 1 or _folded(row[key]) in known]
        header = rows.pop(0) if _is_header(rows, key, known) else [""] * width
        columns = [
            column
            for column in range(width)
            if column != key and _holds_groups(header[column], [row[column] for row in rows])
        ]
        if not columns:
            raise DiffRamanError("beside the column of classes, a column of their groups is needed")
        groupings: dict[str, np.ndarray] = {}
        for column in columns:
            title = header[column] or "group"
            title = f"{title}_{column + 1}" if title in groupings else title
            groupings[title] = _assign(rows, key, column, classes)
        return groupings


def _is_header(rows: list[list[str]], key: int, known: set[str]) -> bool:
    """A misspelt class in the first row must not pass for a heading."""
    first, *rest = rows
    unlisted = known - {_folded(row[key]) for row in rest}
    name = _folded(first[key])
    like = [other for other in get_close_matches(name, unlisted, 1, 0.75) if name not in other]
    if name in known or like:
        return False
    return not any(
        cell and cell == other for row in rest for cell, other in zip(first, row, strict=True)
    )


def _holds_groups(heading: str, cells: list[str]) -> bool:
    """False for an empty column, and for the row numbers that pandas and R put first."""
    counted = any(cells == [str(start + row) for row in range(len(cells))] for start in (0, 1))
    return any(cells) and not (counted and not heading)


def _assign(
    rows: Sequence[Sequence[str]], key: int, column: int, classes: np.ndarray
) -> np.ndarray:
    exact, unlisted_rows = set(classes.tolist()), []
    groups: dict[str, str] = {}
    spellings: dict[str, str] = {}
    alike = {_folded(name): name for name in exact}
    for row in rows:
        name = row[key] if row[key] in exact else alike.get(_folded(row[key]))
        if name is None:
            unlisted_rows.append(row[key])
            continue
        group = spellings.setdefault(_folded(row[column]), row[column]) or name
        if groups.setdefault(name, group) != group:
            raise DiffRamanError(f"{name} is in two groups, {groups[name]} and {group}")
    # A table may list more classes than there are, or fewer. Both at once is a misspelling.
    if unlisted_rows and (missing := sorted(exact - set(groups))):
        raise DiffRamanError(
            f"the classifier has no class {some(unlisted_rows)}, and {some(missing)} got no group: "
            "correct the spelling, or remove those rows"
        )
    return np.array([groups.get(name, name) for name in classes.tolist()])


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
