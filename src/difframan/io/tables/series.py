"""Reading a long series of two-column files without working out each one's layout anew."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import vocabulary
from ..block import Block
from .regions import HEADER_ROWS

_NUMERALS = b"0123456789+-.eE "
# The characters of a number, and the table that leaves only numbers and spaces.
_STYLES = (
    (_NUMERALS, bytes.maketrans(b",;|", b"   ")),
    (_NUMERALS + b",", bytes.maketrans(b",;|", b".  ")),
)
_KEY = re.compile(r"[^\d,;\t]+?[:=]")  # the name of a setting


@dataclass(frozen=True)
class Template:
    """A file that the table reader has read, as the pattern for others.

    Another file fits if it has the same delimiters and line ends in the same order, a number in
    every cell and an axis in order. Its header may differ only in remarks, such as the date. Any
    other file goes to the table reader.

    Attributes:
        skeleton: The lines of numbers without their numerals.
        style: One of `_STYLES`.
    """

    block: Block
    header: bytes
    skeleton: bytes
    style: tuple[bytes, bytes]

    @classmethod
    def of(cls, path: Path, blocks: list[Block]) -> "Template | None":
        """A template, if the shortcut gives for this file just what the table reader gave."""
        block = blocks[0]
        if len(blocks) > 1 or len(block.spectra) > 1 or len(block.axis) < 150:
            return None
        content = path.read_bytes()
        start = sum(map(len, content.rstrip().splitlines(keepends=True)[: -len(block.axis)]))
        for style in _STYLES:
            template = cls(block, content[:start], content[start:].translate(None, style[0]), style)
            copy = template._parse(content, "")
            if copy and (copy.axis == block.axis).all() and (copy.spectra == block.spectra).all():
                return template
        return None

    def read(self, path: str, origin: str) -> Block | None:
        most = 2 * len(self.header) + 100 * len(self.block.axis)
        try:
            with open(path, "rb") as file:  # noqa: PTH123 (a Path is slow by the thousand)
                content = file.read(most)
        except OSError:
            return None
        return self._parse(content, origin) if len(content) < most else None

    def _body(self, content: bytes) -> bytes | None:
        """What follows the header, or None if the header would be read in another way."""
        if content.startswith(self.header):
            return content[len(self.header) :]
        own = self.header.split(b"\n")[:-1]
        *other, body = content.split(b"\n", len(own))
        if len(other) != len(own):
            return None
        for distance, pair in enumerate(zip(own[::-1], other[::-1], strict=True)):
            if pair[0] == pair[1]:
                continue
            old, new = (line.decode("latin-1") for line in pair)
            # The lines next to the numbers may name the columns, unless they are settings.
            key = _KEY.match(old)
            setting = key and new.startswith(key[0]) and not self.block.columns
            remark = distance >= HEADER_ROWS and re.search("[a-zA-Z]{2}", new)
            if not (setting or remark) or _settings(old) != _settings(new):
                return None
        return body

    def _parse(self, content: bytes, origin: str) -> Block | None:
        numerals, table = self.style
        body = self._body(content)
        if body is None or body.translate(None, numerals) != self.skeleton:
            return None
        text = pa.array([body.translate(table).strip()], pa.large_binary())
        cells = pc.ascii_split_whitespace(text.view(pa.large_string())).values
        if len(cells) != 2 * len(self.block.axis):
            return None
        if not body.endswith(b"\n") and len(cells[-1].as_buffer()) < len(cells[-3].as_buffer()):
            return None  # perhaps cut off
        try:
            axis, spectrum = cells.cast(pa.float64()).to_numpy().reshape(-1, 2).T
        except pa.ArrowInvalid:
            return None
        if (axis == self.block.axis).all():
            axis = self.block.axis
        elif not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()):
            return None
        return replace(
            self.block,
            axis=np.ascontiguousarray(axis),
            spectra=spectrum[None].copy(),
            columns=dict(self.block.columns),
            notices=list(self.block.notices),
            origin=origin,
        )


def _settings(line: str) -> tuple[object, ...]:
    """All that the table reader takes from a line above the table."""
    return (
        vocabulary.stated_laser(line),
        vocabulary.stated_unit(line),
        vocabulary.stated_points(line),
        vocabulary.stated_absorption(line),
    )
