"""From one file to its blocks: which reader takes it, and how large it may be."""

import gzip
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError
from . import arrays, arrow, matlab
from .block import Block, NoSpectraError, OtherContentError, axis_only, blaming
from .instruments import jcamp, vendors
from .options import ReadOptions
from .tables.delimited import read_utf8
from .tables.layout import read_sheet
from .tables.sheet import from_text, from_workbook

MAX_TEXT_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 256 * 2**20
MAX_INSTRUMENT_BYTES = 8 * 2**30

Reader = Callable[[Path, ReadOptions], list[Block]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Formats that none of the libraries reads, and the program that can export them.
CLOSED = {
    **dict.fromkeys((".l6s", ".l6m", ".l6v", ".ngs", ".ngc"), "LabSpec"),
    **dict.fromkeys((".srs", ".map"), "OMNIC"),
    ".wxd": "WiRE",
    ".jws": "Spectra Manager",
    ".sp": "PerkinElmer Spectrum",
    ".ocv": "OceanView",
}
_JCAMP = re.compile(rb"^##(?:XYDATA|XYPOINTS|PEAK ?TABLE) ?=", re.MULTILINE | re.IGNORECASE)
# How text that is not a table begins.
_DOCUMENTS = {
    "a web page (HTML)": re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE),
    "XML": re.compile(rb"\s*<(\?xml|!--|[\w:]+( [^>]*)?>\s*<)"),
    "JSON": re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{"]|\[\s*-?[\d.]+\s*,)'),
}


def read_table(path: Path, options: ReadOptions) -> list[Block]:
    content = read_utf8(path)
    for kind, start in _DOCUMENTS.items():
        if start.match(content):
            raise NoSpectraError(
                f"this is {kind}, which is not read: export the spectra as a table"
            )
    if content.startswith(b"##") and _JCAMP.search(content, 0, 20_000):
        return jcamp.read_jcamp(path, options)
    return read_sheet(from_text(content, options.decimal), options)


def _read_workbook(path: Path, options: ReadOptions) -> list[Block]:
    sheets = from_workbook(path, options.decimal, options.sheet)
    if len(sheets) == 1:
        return read_sheet(sheets.popitem()[1], options)
    found, passed = {}, []
    for name, sheet in sheets.items():
        try:
            with blaming(f"sheet {name!r} (choose one sheet with --sheet NAME)"):
                found[name] = read_sheet(sheet, options)
        except DiffRamanError as error:
            # Settings and sample lists hold a few numbers; a spectrum holds many.
            if (
                not isinstance(error, OtherContentError)
                and (sheet.numbers == sheet.numbers).sum() > 200
            ):
                raise
            passed += [name] * bool(sheet.words.any())
    blocks = [block for blocks in found.values() for block in blocks]
    if not blocks:
        raise NoSpectraError("no sheet holds a table of spectra")
    if len(found) > 1:
        blocks[0].notices.append(f"read the sheets {', '.join(found)}; --sheet NAME reads one")
        for name, own in found.items():
            for block in own:
                block.describe("sheet", name)
    if passed:
        blocks[0].notices.append(f"passed over sheets without spectra: {', '.join(passed)}")
    return blocks


# In the order of preference, for a measurement that was saved in several formats.
READERS: dict[str, Reader] = {
    ".wdf": vendors.read_wdf,
    **dict.fromkeys((".spa", ".spg"), vendors.read_omnic),
    ".npz": arrays.read_npz,
    ".parquet": arrow.read_parquet,
    ".arrow": arrow.read_arrow,
    ".npy": arrays.read_npy,
    ".mat": matlab.read_mat,
    **dict.fromkeys((".txt", ".csv", ".tsv", ".dat", ".asc", ".dpt", ".prn", ".xy"), read_table),
    **dict.fromkeys((".tab", ".rruf", ".rruff"), read_table),
    **dict.fromkeys(WORKBOOKS, _read_workbook),
    ".spc": vendors.read_spc,
    **dict.fromkeys((".jdx", ".dx", ".jcamp", ".jcm"), jcamp.read_jcamp),
    **dict.fromkeys((".wip", ".wid"), vendors.read_wip),
    ".sif": vendors.read_sif,
    ".spe": vendors.read_spe,
}
# An export of the same name is read in place of these, which may hold more or lack the laser.
PREFER_EXPORT = (*CLOSED, ".wip", ".wid", ".sif", ".spe")
_LIMITS: dict[Reader, int] = {
    read_table: MAX_TEXT_BYTES,
    jcamp.read_jcamp: MAX_WORKBOOK_BYTES,
    _read_workbook: MAX_WORKBOOK_BYTES,
    arrays.read_npz: 3 * MAX_INSTRUMENT_BYTES,
    arrays.read_npy: 3 * MAX_INSTRUMENT_BYTES,
    arrow.read_parquet: 3 * MAX_INSTRUMENT_BYTES,
}


def suffix_of(name: str) -> str:
    """The suffix that tells a file's format, in lower case: ".txt" for both a.TXT and a.txt.gz."""
    # With `os.path`, since making a Path of each of thousands of names is slow.
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def stem_of(name: str) -> str:
    name = name[:-3] if name.lower().endswith(".gz") else name
    return name[: len(name) - len(suffix_of(name))]


def check_file_size(name: str, size: int) -> None:
    reader = READERS.get(suffix_of(name), read_table)
    if size > (limit := _LIMITS.get(reader, MAX_INSTRUMENT_BYTES)):
        raise DiffRamanError(
            f"{size >> 20:,} MiB pass the limit of {limit >> 20:,} MiB for this format"
        )


def is_spectrum_file(suffix: str) -> bool:
    """OPUS numbers its files: sample.0, sample.1, ..."""
    return suffix in READERS or suffix in CLOSED or suffix[1:].isdigit()


def _reader(path: Path) -> Reader:
    suffix = path.suffix.lower()
    if suffix in READERS:
        return READERS[suffix]
    if suffix in CLOSED:
        raise DiffRamanError(
            f"{suffix} files are not read: export the spectra from {CLOSED[suffix]} as text"
        )
    if suffix in (".zip", ".gz", ".tar", ".tgz", ".7z", ".rar"):
        raise DiffRamanError("this kind of archive is not read: unpack it first")
    with path.open("rb") as file:
        return vendors.read_opus if file.read(4) == b"\n\n\xfe\xfe" else read_table


def read_file(path: Path, options: ReadOptions, origin: str) -> list[Block]:
    """The blocks of a file. Whatever goes wrong, the error names `origin`."""
    with blaming(origin), reporting_damage(), _decompressed(path) as file:
        reader, size = _reader(file), file.stat().st_size
        check_file_size(file.name, size)
        if not size:
            raise NoSpectraError("the file is empty")
        if not (blocks := reader(file, options)):
            raise NoSpectraError("it holds no spectra")
        first = blocks[0]
        if np.array_equal(first.spectra, [first.axis]):  # this is the file of --wavenumbers
            raise axis_only(first.axis, first.unit)
    for block in blocks:
        block.origin = origin
    return blocks


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Libraries raise errors of any kind for a damaged file. Turn them into one message."""
    try:
        yield
    except (DiffRamanError, MemoryError):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or "it may be truncated or damaged"
        raise DiffRamanError(f"cannot be read: {reason} ({error!r:.120})") from error


@contextmanager
def _decompressed(path: Path) -> Iterator[Path]:
    """`path` itself, or a temporary copy of what a .gz file holds."""
    if path.suffix.lower() != ".gz":
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch, gzip.open(path) as packed:
        with (target := Path(scratch, path.stem)).open("wb") as file:
            # The size that a .gz file states cannot be relied on, so the bytes are counted.
            while chunk := packed.read(2**20):
                check_file_size(target.name, file.tell() + len(chunk))
                file.write(chunk)
        yield target
