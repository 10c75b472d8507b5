"""Cutting text into cells.

CSV libraries want rows of one length, which instruments do not write. Here a cell is a pair of
places in the file's bytes, so that a large table is never copied.
"""

import csv
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes

from ...errors import DiffRamanError
from ..block import NoSpectraError

_NUMBER_LIKE = re.compile(
    r"\s*[−+-]?[.,]?\d(?:[\d.,'’\u00a0\u202f]| \d{3}\b)*(?<!,)(?:[eE][+-]?\d+)?\s*"
)
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_CHUNK = 2**19
T = TypeVar("T")


def on_all_cores(work: Callable[[int], T], starts: range) -> list[T]:
    """`map` in threads, for work in NumPy and Arrow, which release the GIL."""
    if len(starts) < 2:
        return list(map(work, starts))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, starts))


def read_utf8(path: Path) -> bytes:
    # The first encoding that fits. Guessing by statistics can take valid UTF-8 for cp1252.
    content = path.read_bytes()
    text = from_bytes(content, steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise DiffRamanError("this is not text in UTF-8, UTF-16 or Latin-1, nor a known format")
    return content if text.encoding == "utf_8" and not text.bom else str(text).encode()


@dataclass
class Cells:
    """Cell i is `content[starts[i]:ends[i]]`, and row j begins with cell `rows[j]`."""

    content: bytes
    starts: np.ndarray
    ends: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def with_gaps(self, chosen: np.ndarray | slice) -> pa.Array:
        """The `chosen` cells (in ascending order) alternating with the text between, uncopied."""
        bounds = np.column_stack([self.starts[chosen], self.ends[chosen]]).astype(np.int64).ravel()
        if not bounds.size:
            return pa.array([], pa.large_string())
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.content)]
        return pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)

    def take(self, indices: np.ndarray) -> pa.Array:
        return self.with_gaps(indices).take(np.arange(0, 2 * len(indices), 2))


def split(content: bytes, delimiters: str) -> Cells:
    """Cut UTF-8 text at its line ends and at whichever of `delimiters` it uses."""
    content = content.removesuffix(b"\x1a")  # the old DOS mark for the end of a file
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    if not content or content.isspace():
        raise NoSpectraError("the file is empty")
    if b"\0" in content:
        raise DiffRamanError(
            "it holds NUL bytes, so it is binary, damaged, or UTF-16 without a byte order mark: "
            "export it as text in UTF-8"
        )
    delimiter = _delimiter(content, delimiters)
    marks = b" \t" if delimiter == " " else delimiter.encode()
    text = np.frombuffer(content, np.uint8)

    ends, closing = _breaks(text, marks)
    quoted = _quoted(content, marks)
    if quoted.size:
        outside = np.searchsorted(quoted.ravel(), ends, side="right") % 2 == 0
        ends, closing = ends[outside], closing[outside]
    starts = np.zeros_like(ends)
    np.add(ends[:-1], 1, out=starts[1:])
    last = np.flatnonzero(closing)
    ends[last] -= (ends[last] > starts[last]) & (text[np.maximum(ends[last], 1) - 1] == ord("\r"))
    rows = np.append(0, last + 1)
    if quoted.size:
        holders = np.searchsorted(starts, quoted[:, 0], side="right") - 1
        starts[holders], ends[holders] = quoted[:, 0] + 1, quoted[:, 1] - 1
    if delimiter == " ":  # any number of spaces is one delimiter
        filled = ends > starts
        starts, ends, rows = starts[filled], ends[filled], np.append(0, filled.cumsum())[rows]
    return Cells(content, starts, ends, rows)


def _breaks(text: np.ndarray, marks: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell ends, and whether its line ends with it."""

    def search(start: int) -> tuple[np.ndarray, np.ndarray]:
        chunk = text[start : start + _CHUNK]
        found = chunk == ord("\n")
        for mark in marks:
            found |= chunk == mark
        found = np.flatnonzero(found)
        return (found + start).astype(np.uint32), chunk[found] == ord("\n")

    places, closing = map(
        list, zip(*on_all_cores(search, range(0, len(text), _CHUNK)), strict=True)
    )
    if text[-1] != ord("\n"):
        places.append(np.array([len(text)], np.uint32))
        closing.append(np.array([True]))
    return np.concatenate(places), np.concatenate(closing)


def _quoted(content: bytes, marks: bytes) -> np.ndarray:
    """The start and end of each cell in quotation marks. One within a cell, as in 5", is text."""
    if b'"' not in content:
        return np.empty((0, 2), np.uint32)
    edge = re.escape(marks) + rb"\r\n"
    # The quotation mark comes first in the pattern, as a literal is quick to look for.
    opening = rb'"(?<![^%b ]")' % edge + (b"" if b" " in marks else rb'(?<![^%b ] ")' % edge)
    spans = re.finditer(opening + rb'[^"]*+(?:""[^"]*+)*+"(?= *(?:[%b]|\Z))' % edge, content)
    return np.fromiter((match.span() for match in spans), (np.uint32, 2))


def _delimiter(content: bytes, delimiters: str) -> str:
    """The delimiter that yields the most numbers in a few sample lines.

    Sniffers go by the shape of the lines, which a long header or a decimal comma misleads.
    """
    starts = {content.rfind(b"\n", 0, len(content) * part // 8) + 1 for part in (1, 3, 5, 6, 7)}
    lines = [
        content[start : start + 600].splitlines()[0].decode(errors="ignore") for start in starts
    ]
    sample = "".join(lines)
    present = [delimiter for delimiter in delimiters if delimiter in sample] or [","]
    if len(present) == 1:
        return present[0]

    def digits(delimiter: str) -> int:
        spaced = [line.replace("\t", " ") for line in lines] if delimiter == " " else lines
        rows = (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            for line in spaced
        )
        numbers = ([cell for cell in row if _NUMBER_LIKE.fullmatch(cell)] for row in rows)
        return sum(len("".join(row).replace(" ", "")) for row in numbers if len(row) > 1)

    # A sample sheet has no numbers: there, the delimiter is the first that is in every line.
    return max(present, key=lambda mark: (digits(mark), all(mark in line for line in lines)))
