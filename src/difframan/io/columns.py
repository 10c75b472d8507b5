"""The columns that describe spectra: joining them, their types, and the spelling of names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from ..errors import DiffRamanError
from ..spectra import as_text
from .block import Block, Columns, check_text_size, counted

_TRUE, _FALSE = ("true", "1", "yes", "y", "wahr"), ("false", "0", "no", "n", "falsch", "")


def per_value(values: np.ndarray, describe: Callable[[str], dict[str, str]]) -> Columns:
    """Columns from a function that describes a value. It is called once for each distinct one."""
    distinct, inverse = np.unique(values, return_inverse=True)
    rows = [describe(value) for value in distinct.tolist()]
    return {name: np.array([row[name] for row in rows], dtype=str)[inverse] for name in rows[0]}


def as_mask(values: np.ndarray) -> np.ndarray | None:
    """A column of true or false as a mask, or None if it holds anything else."""
    if values.dtype == bool:
        return values
    words = np.char.lower(np.char.strip(as_text(values)))
    return np.isin(words, _TRUE) if np.isin(words, _TRUE + _FALSE).all() else None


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


def merge_spellings(
    names: np.ndarray, what: str, choice: str | None, origins: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Merge, keep or refuse names that differ only in letter case or spaces, as `choice` says."""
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
        # Outer spaces and the way an accent is encoded are invisible, so nobody intends them.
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
