"""Verdicts beside what the files said of each spectrum, and as files of their own."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import DiffRamanError
from ..io.escaping import escape
from ..io.extras import require
from ..io.files import PathLike, atomic_file, user_path
from ..io.vocabulary import find_name
from ..io.writing import check_not_input
from ..spectra import SpectraSet, as_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_SAMPLE_COLUMNS = ("sample", "sample id", "sample name", "specimen", "patient", "patient id")


def described(verdicts: pd.DataFrame, data: SpectraSet) -> pd.DataFrame:
    """The row number and the data's own columns, and then the verdicts."""
    table = {"row": np.arange(1, len(data) + 1)}
    for name, values in _columns(data).items():
        while name in table or name in verdicts:
            name = f"original_{name}"
        table[name] = values
    return pd.concat([pd.DataFrame(table), verdicts], axis=1)


def samples_of(data: SpectraSet, column: str = "") -> np.ndarray:
    """The sample of each spectrum: from `column`, or else from whatever names one."""
    columns = _columns(data)
    if column:
        if (name := column if column in columns else find_name(columns, [column])) is None:
            raise DiffRamanError(f"There is no column {column!r}, only {list(columns)}.")
        return as_text(columns[name])
    if name := find_name(columns, _SAMPLE_COLUMNS):
        return as_text(columns[name])
    # Replicate names repeat from class to class, so only the pair names one culture.
    if parts := [columns[name] for name in ("label", "replicate") if name in columns]:
        return np.array([" / ".join(filter(None, pair)) for pair in zip(*parts, strict=True)])
    if "file" in columns:
        return columns["file"]
    if len(data.sources) == 1:
        return np.full(len(data), data.sources[0].name)
    raise DiffRamanError(f"Name the column that holds the sample: one of {list(columns)}.")


def check_output(path: PathLike, inputs: Iterable[Path]) -> Path:
    target = user_path(path)
    if target.suffix.lower() not in SUFFIXES:
        raise DiffRamanError(f"{target}: the name must end in one of {', '.join(SUFFIXES)}")
    if target.suffix.lower() == ".xlsx":
        require("xlsxwriter", f"{target}: writing .xlsx")
    check_not_input(target, inputs)
    return target


def as_csv(table: pd.DataFrame, delimiter: str = ",") -> str:
    """Text that a spreadsheet will not run."""

    def cell(text: str) -> str:
        text = escape(text)
        return '"{}"'.format(text.replace('"', '""')) if special.search(text) else text

    def cells(column: pd.Series) -> list[str]:
        """Each distinct value is spelt once, which makes this thrice as quick as `to_csv`."""
        which, distinct = pd.factorize(column)
        spell: Callable[[str], str] = str if column.dtype.kind in "biuf" else cell
        return np.array([*map(spell, np.asarray(distinct)), ""], object)[which].tolist()

    special = re.compile(f'["\r\n{delimiter}]')
    rows = zip(*(cells(column) for _, column in table.items()), strict=True)
    return "\n".join(map(delimiter.join, [map(cell, table), *rows])) + "\n"


def write(table: pd.DataFrame, target: Path) -> None:
    suffix = target.suffix.lower()
    with atomic_file(target) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix == ".xlsx":
            _write_workbook(table, draft)
        else:
            text = as_csv(table, "\t" if suffix == ".tsv" else ",")
            # Excel needs the byte order mark to show α or ä.
            draft.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file, pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("verdicts")
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        table.to_excel(writer, sheet_name="verdicts", index=False, freeze_panes=(1, 0))


def _columns(data: SpectraSet) -> dict[str, np.ndarray]:
    roles = {"label": data.labels, "replicate": data.groups, "synthetic": data.synthetic}
    return data.columns | {name: values for name, values in roles.items() if values is not None}
