"""Instruments' own formats, in files made here from their published layouts."""

import itertools
import json
import struct
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import (
    AXIS,
    SHARED,
    SPECTRA,
    assert_spectra,
    lines,
    needs_shared,
    pairs,
    read,
    refusal,
    write,
)


def jcamp(kind="RAMAN SPECTRUM", unit="1/CM", spectrum=SPECTRA[0], points=200):
    header = f"##TITLE=t\n##DATA TYPE={kind}\n##XUNITS={unit}\n##NPOINTS={points}\n"
    return f"{header}##XYPOINTS=(XY..XY)\n{lines(pairs(AXIS, spectrum))}##END=\n"


def test_jcamp(tmp_path):
    path = tmp_path / "a.jdx"
    assert_spectra(read(write(path, "".join(jcamp(spectrum=row) for row in SPECTRA))))
    assert_spectra(read(write(tmp_path / "a.txt", jcamp())), SPECTRA[0])
    assert "infrared" in refusal(write(path, jcamp("INFRARED SPECTRUM")))
    assert "axis is in PPM" in refusal(write(path, jcamp("NMR SPECTRUM", "PPM")))
    assert "truncated" in refusal(write(path, jcamp(points=400)))


def test_spc(tmp_path):
    from spc_io import SPC

    def saved(kinds):
        file = SPC(xarray=AXIS)
        for index, spectrum in enumerate(SPECTRA):
            file.add_subfile(yarray=spectrum, z=float(index))
        content = bytes(file.to_spc_raw().to_bytes())
        (tmp_path / "a.spc").write_bytes(content[:28] + bytes(kinds) + content[30:])
        return tmp_path / "a.spc"

    assert_spectra(read(saved([13, 4])))  # Raman shift, counts
    assert "infrared" in refusal(saved([1, 2]))  # wavenumber, absorbance
    assert_spectra(read(saved([1, 2]), axis_unit="cm-1"))


@pytest.mark.parametrize(
    "suffix",
    [
        "wdf",
        "spc",
        "spa",
        "jdx",
        "0",
        "mat",
        "npz",
        "npy",
        "parquet",
        "xlsx",
        "txt",
        "wip",
        "sif",
        "spe",
        "gz",
        "zip",
    ],
)
def test_a_damaged_file_is_named(tmp_path, suffix):
    path = tmp_path / f"noise.{suffix}"
    path.write_bytes(np.random.default_rng(0).bytes(3000))
    assert refusal(path).startswith(f"{path}: ")


def letter_form(number, positive, negative):
    digits = str(abs(number))
    return (positive if number >= 0 else negative)[int(digits[0])] + digits[1:]


def compressed(values, differences):
    """Lines of 50 values, in the forms SQZ or DIF, and DUP."""
    text = ""
    for start in range(0, len(values), 50):
        line = values[start : start + 50 + differences]
        tokens = [letter_form(value, "@ABCDEFGHI", "@abcdefghi") for value in line]
        if differences:
            tokens[1:] = [letter_form(step, "%JKLMNOPQR", "%jklmnopqr") for step in np.diff(line)]
        runs = [(token, len(list(run))) for token, run in itertools.groupby(tokens)]
        cells = (t + (letter_form(n, " STUVWXYZs", "") if n > 1 else "") for t, n in runs)
        text += f"{400 + 2 * start}{''.join(cells)}\n"
    return text


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(-99, 99), st.integers(1, 70)), min_size=3, max_size=8),
    st.booleans(),
    st.booleans(),
)
def test_compressed_jcamp(tmp_path_factory, runs, ramps, differences):
    values = np.repeat(*zip(*runs, (1, 20), strict=True))
    values = values.cumsum() if ramps else values
    axis = 400 + 2 * np.arange(len(values))
    header = f"##TITLE=t\n##XUNITS=1/CM\n##YFACTOR=0.5\n##FIRSTX=400\n##LASTX={axis[-1]}\n"
    text = f"{header}##NPOINTS={len(axis)}\n##XYDATA=(X++(Y..Y))\n{compressed(values, differences)}"
    path = write(tmp_path_factory.getbasetemp() / "a.jdx", text + "##END=\n\x1a")
    assert_spectra(read(path), values / 2, axis)


def test_jcamp_that_fails_its_own_check(tmp_path):
    text = jcamp().partition("##XYPOINTS")[0] + "##XYDATA=(X++(Y..Y))\n400A0JJ\n404A5JJ\n##END="
    assert "own check" in refusal(write(tmp_path / "a.jdx", text))


@pytest.mark.parametrize(("flags", "kind", "bits"), [(0, "<i4", 32), (1, "<i2", 16)])
def test_the_integers_of_an_spc_file_take_the_main_exponent(tmp_path, flags, kind, bits):
    header = struct.pack("<BcBbIddIBB", flags, b"K", 0, 13, 200, 400, 1800, 1, 13, 4)
    integers = (SPECTRA[0].round() * 2 ** (bits - 13)).astype(kind)
    (tmp_path / "a.spc").write_bytes(header.ljust(512 + 32, b"\0") + integers.tobytes())
    assert_spectra(read(tmp_path / "a.spc"), SPECTRA[0].round(), np.linspace(400, 1800, 200))


def wdf(path, flags=None):
    def block(name, content):
        return struct.pack("<4sIQ", name, 0, 16 + len(content)) + content

    header = bytearray(496)
    struct.pack_into("<IQQIII", header, 44, 200, 4, 4, 1, 1, 200)  # points, spectra, axes
    content = block(b"WDF1", bytes(header)) + block(b"DATA", SPECTRA.astype("<f4").tobytes())
    content += block(b"XLST", struct.pack("<II", 19, 1) + AXIS.astype("<f4").tobytes())
    if flags:
        content += block(b"ORGN", struct.pack("<III16s4Q", 1, 17, 0, b"Flags", *flags))
    path.write_bytes(content)
    return path


def test_wdf_with_and_without_flags(tmp_path):
    assert_spectra(read(wdf(tmp_path / "a.wdf")))
    path = wdf(tmp_path / "a.wdf", [0, 1, 4, 5])
    assert read(path).columns["saturated"].tolist() == [False, True, False, True]
    assert read(path).columns["cosmic_ray"].tolist() == [False, False, True, True]
    assert_spectra(read(path, drop="saturated"), SPECTRA[[0, 2]])
    path.write_bytes(path.read_bytes()[:600].ljust(9000, b"\0"))
    assert "damaged" in refusal(path)


def cell_array(*rows):
    cells = np.empty((len(rows), 2), object)
    for index, row in enumerate(rows):
        cells[index, 0], cells[index, 1] = row
    return cells


def test_witec_matlab_export(tmp_path):
    scale = cell_array(([], ""), (AXIS, "rel. 1/cm"))
    grid = cell_array(([0.0, 5], "µm"), ([0.0, 1, 2], "µm"))
    spectra = np.vstack([SPECTRA, SPECTRA[:2] + 1])
    scan = {"data": spectra, "axisscale": scale, "imagesize": [2, 3], "imageaxisscale": grid}
    scipy.io.savemat(tmp_path / "map.mat", {"Scan_1": scan})
    data = read(tmp_path / "map.mat")
    assert_spectra(data, spectra)
    assert (data.columns["x"].tolist(), data.columns["y"].tolist()) == (
        [0, 0, 1, 1, 2, 2],
        [0, 5] * 3,
    )
    singles = {f"Spectrum_{i}": {"data": row, "axisscale": scale} for i, row in enumerate(SPECTRA)}
    scipy.io.savemat(tmp_path / "singles.mat", singles)
    assert_spectra(read(tmp_path / "singles.mat"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # within the library
def test_spe(tmp_path):
    from spexread.structdef import ROIInfo, SPEInfoHeader

    header = SPEInfoHeader()
    header.xdim, header.ydim, header.NumFrames, header.file_header_ver = 200, 1, 4, 2.5
    header.xDimDet, header.yDimDet, header.date = 200, 1, b"04Jan2021"
    header.ExperimentTimeLocal = header.ExperimentTimeUTC = b"120000"
    header.NumROI, header.ROIinfblk[0] = 1, ROIInfo(1, 200, 1, 1, 1, 1)
    header.xcalibration.calib_valid = header.xcalibration.polynom_order = 1
    header.xcalibration.polynom_coeff[:2] = 550, 0.2
    (tmp_path / "a.spe").write_bytes(bytes(header) + SPECTRA.astype("<f4").tobytes())
    assert "--laser" in refusal(tmp_path / "a.spe")
    data = read(tmp_path / "a.spe", laser=532)
    np.testing.assert_allclose(data.spectra, SPECTRA, rtol=1e-6)
    np.testing.assert_allclose(np.diff(1e7 / (1e7 / 532 - data.wavenumbers)), 0.2, rtol=1e-4)


@needs_shared
def test_real_instrument_files():
    script = SHARED / "formats" / "check.py"
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


@needs_shared
def test_real_files_that_are_cut_short(tmp_path):
    cases = json.loads((SHARED / "formats" / "expected.json").read_text(encoding="utf-8"))
    binary = [c["file"] for c in cases if not c["file"].lower().endswith((".txt", ".csv"))]
    binary = [name for name in binary if (SHARED / "formats" / name).is_file()]
    for name in binary:
        content = (SHARED / "formats" / name).read_bytes()
        path = tmp_path / name.replace("/", "_")
        path.write_bytes(content[: len(content) // (100 if "single.wdf" in name else 5)])
        assert refusal(path).startswith(str(path))


@needs_shared
def test_a_sif_file_with_its_laser():
    data = read(SHARED / "formats/other/andor_no_laser.sif", laser=785)
    assert data.wavenumbers[[0, -1]] == pytest.approx(
        1e7 / 785 - 1e7 / np.array([789.8, 894.8]), abs=1
    )
