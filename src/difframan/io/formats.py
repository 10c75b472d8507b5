"""From one file to its blocks: which reader takes it, and how large it may be."""

import re
from collections.abc import Callable
from pathlib import Path

from ..errors import DiffRamanError
from . import arrays, instruments
from .block import Block, NoSpectraError, blaming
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
    **dict.fromkeys((".wip", ".wid"), "WITec Project"),
    **dict.fromkeys((".srs", ".map"), "OMNIC"),
    ".wxd": "WiRE",
    ".spe": "LightField or WinSpec",
    ".sif": "Andor Solis",
    ".jws": "Spectra Manager",
    ".sp": "PerkinElmer Spectrum",
    ".ocv": "OceanView",
}
_JCAMP = re.compile(rb"^##(?:XYDATA|XYPOINTS|PEAK ?TABLE) ?=", re.MULTILINE | re.IGNORECASE)


def read_table(path: Path, options: ReadOptions) -> list[Block]:
    content = read_utf8(path)
    if content.startswith(b"##") and _JCAMP.search(content, 0, 20_000):
        return instruments.read_jcamp(path, options)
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
        except DiffRamanError:
            # Settings and sample lists hold a few numbers; a spectrum holds many.
            if (sheet.numbers == sheet.numbers).sum() > 200:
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
    ".wdf": instruments.read_wdf,
    **dict.fromkeys((".spa", ".spg"), instruments.read_omnic),
    ".npz": arrays.read_npz,
    ".parquet": arrays.read_parquet,
    ".arrow": arrays.read_arrow,
    ".npy": arrays.read_npy,
    ".mat": arrays.read_mat,
    **dict.fromkeys((".txt", ".csv", ".tsv", ".dat", ".asc", ".dpt", ".prn", ".xy"), read_table),
    **dict.fromkeys((".tab", ".rruf", ".rruff"), read_table),
    **dict.fromkeys(WORKBOOKS, _read_workbook),
    ".spc": instruments.read_spc,
    **dict.fromkeys((".jdx", ".dx", ".jcamp", ".jcm"), instruments.read_jcamp),
}
_LIMITS: dict[Reader, int] = {
    read_table: MAX_TEXT_BYTES,
    instruments.read_jcamp: MAX_WORKBOOK_BYTES,
    _read_workbook: MAX_WORKBOOK_BYTES,
    arrays.read_npz: 3 * MAX_INSTRUMENT_BYTES,
    arrays.read_npy: 3 * MAX_INSTRUMENT_BYTES,
    arrays.read_parquet: 3 * MAX_INSTRUMENT_BYTES,
}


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
    if suffix in (".zip", ".gz", ".tar", ".7z", ".rar"):
        raise DiffRamanError("this is an archive: unpack it first")
    with path.open("rb") as file:
        return instruments.read_opus if file.read(4) == b"\n\n\xfe\xfe" else read_table


def read_file(path: Path, options: ReadOptions, origin: str) -> list[Block]:
    """The blocks of a file. Whatever goes wrong, the error names `origin`."""
    with blaming(origin):
        try:
            reader, size = _reader(path), path.stat().st_size
            if size > (limit := _LIMITS.get(reader, MAX_INSTRUMENT_BYTES)):
                raise DiffRamanError(
                    f"{size >> 20:,} MiB pass the limit of {limit >> 20:,} MiB for this format"
                )
            if not size:
                raise NoSpectraError("the file is empty")
            blocks = reader(path, options)
        except (DiffRamanError, MemoryError):
            raise
        except Exception as error:
            # The libraries meet a damaged file with whatever error comes first.
            reason = getattr(error, "strerror", None) or "it may be truncated or damaged"
            raise DiffRamanError(f"cannot be read: {reason} ({error!r:.120})") from error
        if not blocks:
            raise NoSpectraError("it holds no spectra")
    for block in blocks:
        block.origin = origin
    return blocks
