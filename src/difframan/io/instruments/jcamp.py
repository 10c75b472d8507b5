"""JCAMP-DX (McDonald and Wilks, Appl. Spectrosc. 42:151, 1988)."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path

import numpy as np

from ...errors import DiffRamanError
from ...spectra import check_size
from .. import vocabulary
from ..axes import check_not_peak_list
from ..block import Block
from ..extras import require
from ..options import ReadOptions
from ..tables.delimited import read_utf8

# A letter stands for the sign and first digit of a value (SQZ), of its difference from the one
# before (DIF), or of the number of times that the one before occurs (DUP).
_SQZ = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIF = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_DUP = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_DIGITS = {letter: str(digit) for letter, digit in (_SQZ | _DIF | _DUP).items()}
_TOKEN = re.compile(r"([@%A-Za-s]|[+-]|(?=[\d.]))([\d.]*)")
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")  # E and e may be exponents


def read_jcamp(path: Path, options: ReadOptions) -> list[Block]:
    jcamp = require("jcamp", "reading JCAMP-DX")
    text = read_utf8(path).decode().replace("\x1a", "")  # the old DOS mark for the end of a file
    # The library knows several blocks only under a link block, and no comments after data.
    lines = [line.partition("$$")[0].strip() for line in text.splitlines()]
    starts = [i for i, line in enumerate(lines) if line.upper().startswith("##TITLE")] or [0]
    blocks = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        with redirect_stdout(io.StringIO()):  # it prints its doubts, and they are checked below
            record = jcamp.read(_decompressed(lines[start:end]))
        kind = f"{record.get('data type', record.get('datatype', ''))} {record.get('yunits', '')}"
        if "peak table" in record and not {"xydata", "xypoints"} & set(record):
            continue
        if not len(record["y"]):
            continue
        promised = int(record.get("npoints", len(record["y"])))
        if len(record["x"]) != len(record["y"]) or len(record["y"]) < 0.95 * promised:
            raise DiffRamanError(
                f"the header promises {promised} points, but there are {len(record['y'])}: "
                "the file is truncated, or its header needs mending"
            )
        name = str(record.get("xunits", ""))
        unit = vocabulary.axis_unit(name)
        if unit is None and name and "arbitrary" not in name.lower():
            raise DiffRamanError(f"the axis is in {name}, not in Raman shift: export it in cm-1")
        check_not_peak_list(record["x"])
        laser = vocabulary.stated_laser("\n".join(lines[start:end][:200]))
        block = Block(record["x"], record["y"][None], unit, laser)
        if "raman" not in kind.lower() and vocabulary.ABSORPTION.search(vocabulary.plain(kind)):
            block.absorption = f"the header says {kind.strip()!r}"
        if len(starts) > 1:
            block.describe("name", str(record.get("title", "")))
        blocks.append(block)
    if not blocks:
        raise DiffRamanError("it holds a peak list or no data, rather than a spectrum")
    return blocks


def _decompressed(lines: list[str]) -> Iterator[str]:
    """The lines with compressed intensities written out, as the library miscounts repeats."""
    label = ""
    for is_header, group in groupby(filter(None, lines), lambda line: line.startswith("##")):
        part = list(group)
        if is_header:
            label = part[-1].upper().replace(" ", "")
        elif label == "##XYDATA=(X++(Y..Y))" and any(map(_COMPRESSED.search, part)):
            # The library takes the shifts from the header, so the first number can be any.
            part = [f"0 {np.format_float_positional(value)}" for value in _intensities(part)]
        yield from part


def _intensities(lines: list[str]) -> list[float]:
    values: list[float] = []
    step = None  # the last difference, or None after a value that was written in full
    for line in lines:
        _, *tokens = _TOKEN.findall(line)  # the first is the shift
        for index, (letter, digits) in enumerate(tokens):
            number = float(_DIGITS.get(letter, letter) + digits)
            if letter in _DUP:
                check_size(1, len(values) + int(number))
                values += [values[-1] + (step or 0) * n for n in range(1, int(number))]
            elif letter in _DIF:
                step = number
                values.append(values[-1] + step)
            elif index == 0 and step is not None:
                # If a line ends in a difference, the next repeats its last value as a check.
                if not np.isclose(number, values[-1]):
                    raise DiffRamanError("its compressed intensities fail their own check")
                step = None
            else:
                step = None
                values.append(number)
    return values
