"""The binary formats of Renishaw, Galactic, Bruker, Thermo, WITec, Andor and Princeton."""

import io
import logging
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...errors import DiffRamanError
from ...spectra import check_size
from .. import vocabulary
from ..axes import FEWEST_POINTS
from ..block import Block, Columns, some
from ..extras import require
from ..options import ReadOptions

logging.getLogger("spc_io").addHandler(logging.NullHandler())  # it reports the log as left over
_SPC_LOG = slice(248, 252)  # where the header says the log begins
_SPC_ABSORPTION = ("YABSRB", "YTRANS", "YREFLEC", "YKMONK", "YLOGDR", "YIGRAM")
_MOST_TRACKS = 32  # rows of a detector that are spectra of their own; more make a picture


def _unit(name: str, units: dict[str, str | None]) -> str | None:
    if name not in units:
        raise DiffRamanError(f"the axis is in {name}, not in Raman shift: export it in cm-1")
    return units[name]


def read_wdf(path: Path, options: ReadOptions) -> list[Block]:
    wdf = require("wdf", "reading .wdf")
    with path.open("rb") as stream:
        if not {b"DATA", b"XLST"} <= (sections := _wdf_sections(stream)):
            raise DiffRamanError("it lacks its intensities or its axis: it is truncated or damaged")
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
        if b"ORGN" in sections:
            block.columns = _wdf_columns(wdf, file, count)
    if count < header.nspectra:
        block.notices.append(f"the measurement stopped after {count} of {header.nspectra} spectra")
    return [block]


def _wdf_sections(stream: BinaryIO) -> set[bytes]:
    """The names of the sections. In a damaged file, the library would look for one for ever."""
    names = set()
    while len(head := stream.read(16)) == 16 and (size := int.from_bytes(head[8:], "little")) >= 16:
        names.add(head[:4])
        stream.seek(size - 16, io.SEEK_CUR)
    stream.seek(0)
    return names


def _wdf_columns(wdf: Any, file: Any, count: int) -> Columns:
    """The stage positions of a map, and the flags that WiRE set during the measurement."""
    columns = {}
    for kind, origin in wdf.origin.WdfOriginSet(file).items():
        if kind.name in ("Spatial_X", "Spatial_Y", "Spatial_Z") and count > 1:
            columns[kind.name[-1].lower()] = np.array(origin[0:count])
        elif kind.name == "Flags":
            flags, bits = np.array(origin[0:count], np.uint64), wdf.WdfSpectrumFlags
            columns["saturated"] = flags & np.uint64(bits.Saturated) > 0
            columns["cosmic_ray"] = flags & np.uint64(bits.CosmicRay) > 0
    return columns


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
    absorbs = up in _SPC_ABSORPTION and across != "XRAMANS"
    absorption = f"its intensities are of type {up}" if absorbs else None
    if not header.ftflgs.TMULTI:
        # Integers of a lone spectrum take the main header's exponent, which the library ignores.
        file.subs[0].header.subexp = header.fexp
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
        Block(
            np.array(axis, float),
            np.array([part.yarray], float),
            unit,
            laser,
            absorption=absorption,
        )
        for axis, part in zip(axes, file.subs, strict=True)
    ]


def read_opus(path: Path, options: ReadOptions) -> list[Block]:
    file = require("brukeropus", "reading OPUS").read_opus(str(path))
    keys = file.all_data_keys
    if "ra" not in keys:
        if not keys:
            raise DiffRamanError("it holds no spectrum, and may be truncated")
        kinds = ", ".join(getattr(file, key).label.lower() for key in keys)
        raise DiffRamanError(f"this is infrared data, not Raman (it holds {kinds})")
    data = file.ra
    unit = _unit(data.params.dxu, {"WN": "wavenumber", "NM": "nm", "PNT": "pixel"})
    return [Block(np.array(data.x, float), np.atleast_2d(data.y), unit)]


def read_omnic(path: Path, options: ReadOptions) -> list[Block]:
    file = require("spectrochempy_omnic", "reading OMNIC").OMNICReader(path)
    unit = "nm" if file.x_units == "nm" else vocabulary.axis_unit(file.x_title)
    block = Block(np.array(file.x, float), np.atleast_2d(np.asarray(file.data)), unit)
    if file.title not in ("Raman intensity", "intensity") and file.x_title != "raman shift":
        block.absorption = f"it holds {file.title}"
    if len(block.spectra) > 1:
        block.columns["name"] = np.array(file.y_labels[1], dtype=str)
    return [block]


def read_wip(path: Path, options: ReadOptions) -> list[Block]:
    """Every spectrum, series and map of a WITec project, named by its caption."""
    project = require("witio", "reading WITec projects").read(path)
    blocks, passed = [], []
    for graph in project.find(class_name="TDGraph"):
        axis, unit = graph.x_axis()
        if len(axis) < FEWEST_POINTS or not (kind := vocabulary.axis_unit(unit or "")):
            passed.append(graph.caption)  # such as a cross-section or a histogram
            continue
        if kind != "shift" and not options.laser:
            # The graph is shown in another unit, but the project knows its laser line.
            (axis, _), kind = graph.x_axis("rel. 1/cm"), "shift"
        cube = graph.array()  # x, y, points
        spectra = cube.swapaxes(0, 1).reshape(-1, len(axis))
        block = Block(np.asarray(axis, float), spectra, kind)
        block.describe("name", graph.caption or "")
        if min(cube.shape[:2]) > 1:
            x, y = graph.position_grid("um")
            block.columns |= {"x": x.T.ravel(), "y": y.T.ravel()}
        blocks.append(block)
    if blocks and passed:
        blocks[0].notices.append(f"passed over graphs that are not spectra: {some(passed)}")
    return blocks


class _FileThatEnds(io.BufferedReader):
    """Raises an error at the end of the file, where sif-parser would try again for ever."""

    def read(self, size: int | None = -1, /) -> bytes:
        if not (content := super().read(size)) and size:
            raise EOFError
        return content


def read_sif(path: Path, options: ReadOptions) -> list[Block]:
    sif = require("sif_parser", "reading .sif")
    with _FileThatEnds(io.FileIO(path)) as file:
        frames, info = sif.np_open(file)
    axes = sif.utils.extract_calibration(info)
    if axes is None or axes.ndim == 1:
        blocks = [_from_frames(frames, axes)]
    else:
        blocks = [_from_frames(frame[None], axis) for frame, axis in zip(frames, axes, strict=True)]
    # Solis saves its Raman setting with every file, whichever laser was used, so it is only a hint.
    setting = info.get("RamanExWavelength", np.nan)
    if blocks[0].unit != "pixel" and setting > 0 and not (options.laser or options.axis_unit):
        raise DiffRamanError(
            f"the axis is in nm, and the laser is not certain: if Solis' setting of {setting:g} nm "
            f"is right, pass --laser {setting:g}"
        )
    return blocks


def read_spe(path: Path, options: ReadOptions) -> list[Block]:
    blocks = []
    for region in require("spexread", "reading .spe").read_spe_file(path, as_dataset=False):
        wavelengths = region.coords.get("wavelength")
        frames = region.transpose(..., "x" if wavelengths is None else wavelengths.dims[0]).values
        blocks.append(_from_frames(frames, None if wavelengths is None else wavelengths.values))
    if not blocks:
        raise DiffRamanError("its header lists no region of the detector: export it as text")
    return blocks


def _from_frames(frames: np.ndarray, wavelengths: np.ndarray | None) -> Block:
    """A camera's frames, of shape (frames, rows, points), with their calibration if any."""
    _, tracks, points = frames.shape
    if tracks > _MOST_TRACKS:
        raise DiffRamanError(f"it holds detector images of {tracks} rows: bin them into spectra")
    spectra = frames.reshape(-1, points)
    # Without a calibration, the software saves zeros or the numbers of the pixels.
    if wavelengths is None or np.isin(np.diff(wavelengths), (0, 1)).all():
        return Block(np.arange(points, dtype=float), spectra, "pixel")
    return Block(np.asarray(wavelengths, float), spectra, "wavelength")
