"""Instruments' own formats, each through the library that knows it."""

import io
import logging
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from ..errors import DiffRamanError
from ..spectra import check_size
from . import vocabulary
from .axes import check_not_peak_list
from .block import Block, infrared
from .extras import require
from .options import ReadOptions
from .tables.delimited import read_utf8

logging.getLogger("spc_io").addHandler(logging.NullHandler())  # it reports the log as left over
_SPC_LOG = slice(248, 252)  # where the header says the log begins


def _unit(name: str, units: dict[str, str | None]) -> str | None:
    if name not in units:
        raise DiffRamanError(f"the axis is in {name}, not in Raman shift: export it in cm-1")
    return units[name]


def read_wdf(path: Path, options: ReadOptions) -> list[Block]:
    wdf = require("wdf", "reading .wdf")
    with path.open("rb") as stream:
        file = wdf.Wdf()
        file.open_fd(stream)
        header, axis = file.hdr, file.xlist()
        count, points = header.ncollected, header.npoints
        check_size(count, points)
        if len(axis) != points:
            raise DiffRamanError("it holds detector images or several tracks, not spectra")
        file.find_section(wdf.WdfBlockId.DATA)
        spectra = np.frombuffer(stream.read(4 * count * points), "<f4").reshape(count, points)
        units = {"RamanShift": "shift", "Wavenumber": "wavenumber", "Nanometre": "nm"}
        unit = _unit(axis.units.name, {**units, "Pixels": "pixel", "Arbitrary": None})
        block = Block(np.array(axis), spectra.copy(), unit)
        block.laser = 1e7 / header.laser_wavenumber if header.laser_wavenumber else None
        if count > 1:
            for kind, origin in wdf.origin.WdfOriginSet(file).items():
                if kind.name in ("Spatial_X", "Spatial_Y", "Spatial_Z"):
                    block.columns[kind.name[-1].lower()] = np.array(origin[0:count])
    if count < header.nspectra:
        block.notices.append(f"the measurement stopped after {count} of {header.nspectra} spectra")
    return [block]


def read_spc(path: Path, options: ReadOptions) -> list[Block]:
    content = path.read_bytes()
    if content[1:2] != b"K":
        raise DiffRamanError(
            "this is not the usual Galactic SPC format: export the spectra as text"
        )
    raw = require("spc_io.low_level.spc_raw", "reading .spc").SpcRaw
    # The library fails on many logs, so it is told that there is none.
    log = int.from_bytes(content[_SPC_LOG], "little")
    without_log = content[: _SPC_LOG.start] + bytes(4) + content[_SPC_LOG.stop :]
    file = raw.from_bytes_io(io.BytesIO(without_log))
    header = file.main_header
    across, up = str(header.fxtype), str(header.fytype)
    if up in ("YABSRB", "YTRANS", "YREFLEC", "YKMONK", "YLOGDR", "YIGRAM") and across != "XRAMANS":
        raise infrared(f"its intensities are of type {up}")
    units = {"XRAMANS": "shift", "XWAVEN": "wavenumber", "XNMETR": "nm", "XARB": None}
    unit = _unit(across, units | dict.fromkeys(("XDIODE", "XCHANL", "XPOINT"), "pixel"))
    laser = vocabulary.stated_laser(content[log:].decode("latin-1")) if log else None
    if header.ftflgs.TXYXYS:
        axes = [part.xarray for part in file.subs]
    elif header.ftflgs.TXVALS:
        axes = [file.xarray] * len(file.subs)
    else:
        axes = [np.linspace(header.ffirst, header.flast, header.fnpts)] * len(file.subs)
    return [
        Block(np.array(axis, float), np.array([part.yarray], float), unit, laser)
        for axis, part in zip(axes, file.subs, strict=True)
    ]


def read_jcamp(path: Path, options: ReadOptions) -> list[Block]:
    jcamp = require("jcamp", "reading JCAMP-DX")
    # The library knows several blocks only under a link block, and no comments after data.
    lines = [line.partition("$$")[0].strip() for line in read_utf8(path).decode().splitlines()]
    starts = [i for i, line in enumerate(lines) if line.upper().startswith("##TITLE")] or [0]
    blocks = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        with redirect_stdout(io.StringIO()) as printed:  # it prints the checks that fail
            record = jcamp.read(lines[start:end])
        kind = f"{record.get('data type', record.get('datatype', ''))} {record.get('yunits', '')}"
        if "peak table" in record and not {"xydata", "xypoints"} & set(record):
            continue
        if not len(record["y"]):
            continue
        if "raman" not in kind.lower() and vocabulary.ABSORPTION.search(vocabulary.plain(kind)):
            raise infrared(f"the header says {kind.strip()!r}")
        promised = int(record.get("npoints", len(record["y"])))
        if len(record["x"]) != len(record["y"]) or len(record["y"]) < 0.95 * promised:
            raise DiffRamanError(
                f"the header promises {promised} points, but there are {len(record['y'])}: "
                "the file is truncated, or its header needs mending"
            )
        name = str(record.get("xunits", ""))
        unit = vocabulary.axis_unit(name)
        if unit is None and name and "arbitrary" not in name.lower():
            _unit(name, {})
        check_not_peak_list(record["x"])
        laser = vocabulary.stated_laser("\n".join(lines[start:end][:200]))
        block = Block(record["x"], record["y"][None], unit, laser)
        if "Y-Check" in printed.getvalue():
            raise DiffRamanError("its compressed intensities fail their own check: it is damaged")
        if len(starts) > 1:
            block.describe("name", str(record.get("title", "")))
        blocks.append(block)
    if not blocks:
        raise DiffRamanError("it holds a peak list or no data, rather than a spectrum")
    return blocks


def read_opus(path: Path, options: ReadOptions) -> list[Block]:
    file = require("brukeropus", "reading OPUS").read_opus(str(path))
    keys = file.all_data_keys
    if "ra" not in keys:
        if not keys:
            raise DiffRamanError("it holds no spectrum, and may be truncated")
        raise infrared("it holds " + ", ".join(getattr(file, key).label.lower() for key in keys))
    data = file.ra
    unit = _unit(data.params.dxu, {"WN": "wavenumber", "NM": "nm", "PNT": "pixel"})
    return [Block(np.array(data.x, float), np.atleast_2d(data.y), unit)]


def read_omnic(path: Path, options: ReadOptions) -> list[Block]:
    file = require("spectrochempy_omnic", "reading OMNIC").OMNICReader(path)
    if file.title not in ("Raman intensity", "intensity") and file.x_title != "raman shift":
        raise infrared(f"it holds {file.title}")
    unit = "nm" if file.x_units == "nm" else vocabulary.axis_unit(file.x_title)
    block = Block(np.array(file.x, float), np.atleast_2d(np.asarray(file.data)), unit)
    if len(block.spectra) > 1:
        block.columns["name"] = np.array(file.y_labels[1], dtype=str)
    return [block]
