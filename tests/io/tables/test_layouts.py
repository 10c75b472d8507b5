"""Every layout, as instruments and people save it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import (
    AXIS,
    LABELS,
    NAMES,
    SPECTRA,
    assert_spectra,
    band,
    lines,
    long,
    notices,
    pairs,
    read,
    refusal,
    tall,
    wide,
    write,
)

NM = 1e7 / (1e7 / 532 - AXIS)
PIXELS = range(len(AXIS))
LAYOUTS = {"wide": wide, "tall": tall, "long": long, "pairs": pairs}


@pytest.fixture
def file(tmp_path):
    return lambda content, encoding="utf-8": write(tmp_path / "data.csv", content, encoding)


def columns(*values):
    return list(zip(*values, strict=True))


@settings(max_examples=80)
@given(
    layout=st.sampled_from(list(LAYOUTS)),
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Messung µ-Raman, Jänner\n\n", "# made by; someone\n", "sep=;\n"]),
    pad=st.sampled_from(["{}", " {}", '"{}"']),
    trailing=st.booleans(),
    gap=st.booleans(),
    final=st.booleans(),
)
def test_any_way_of_saving_gives_the_same_spectra(
    tmp_path_factory, layout, style, encoding, ending, title, pad, trailing, gap, final
):
    delimiter, decimal = style
    rows = [
        [pad.format(c if isinstance(c, str) else str(c).replace(".", decimal)) for c in row]
        + [""] * trailing
        for row in LAYOUTS[layout]()
    ]
    if gap:
        rows.insert(3, [""] * len(rows[0]))
    text = (title + lines(rows, delimiter))[: None if final else -1].replace("\n", ending)
    data = read(write(tmp_path_factory.getbasetemp() / "saved.txt", text, encoding))
    assert_spectra(data, SPECTRA[:1] if layout == "pairs" else SPECTRA)
    if layout in ("wide", "long"):
        assert data.labels.tolist() == LABELS


ONE = SPECTRA[0]
ZEROS = [0] * len(AXIS)
SINGLE = {
    "Renishaw": "#Wave\t\t#Intensity\n" + lines(pairs()[::-1], "\t"),
    "Horiba": "#Acq. time (s)=\t5\n#Laser=\t532nm\n#AxisUnit[1]=1/cm\n" + lines(pairs(), "\t"),
    "RRUFF": "##NAMES=Quartz\n##LOCALITY=Here, there\n" + lines(pairs(), ", ") + "##END=\n\n",
    "Thermo": "".join(f"{x:.6e},{y:.6e}\n".replace("e+0", "e+00") for x, y in pairs()),
    "Ocean": "Integration Time (sec): 4,0E0\nXAxis mode: Raman Shifts\n>>>>>Begin<<<<<\n"
    + lines(pairs(), "\t", ",")
    + ">>>>>End<<<<<\n",
    "WITec in nm": "[Header]\nExcitationWavelength = 532\nXAxisUnit = nm\n[Data]\n"
    + lines(pairs(NM), "\t"),
    "B&W Tek": "laser_wavelength;532,0\n"
    "Pixel;Wavelength;Wavenumber;Raman Shift;Dark;Raw data #1;Dark Subtracted #1;Absorbance #1;\n"
    + "0;   ;   ;   ;1,0;2,0;1,0;0,0;\n"
    + lines(
        columns(PIXELS, NM, 1e7 / NM, AXIS, ONE / 9, ONE + 5, ONE, ZEROS, [""] * 200), ";", ","
    ),
    "Wasatch": "Label,x\nLaser Wavelength,532\n\nPixel,Wavelength,Wavenumber,Processed,Raw,Dark\n"
    + lines(columns(PIXELS, NM, AXIS, ONE, ONE + 5, [""] * 200)),
    "settings below": lines(pairs(), "\t") + "\nExposure (s):\t5\nGrating\t600\n",
    "settings above": lines([["Serial", 11111], ["LaserWavelength_nm", 785], *pairs()], "\t"),
    "a count above": "200\n" + lines(pairs(), " "),
    "aligned with spaces": "  Raman shift     Counts\n"
    + "".join(f"{x:12.2f} {y:12.2f}\n" for x, y in pairs()),
    "spaces and decimal commas": lines(pairs(), " ", ","),
    "thousands commas": "".join(f"{x:,.2f}\t{y:,.2f}\n" for x, y in pairs()),
    "thousands points": "".join(f"{x:,.2f};{y:,.2f}\n" for x, y in pairs()).translate(
        str.maketrans(".,", ",.")
    ),
    "units row": lines([["X-Axis", "Spectrum"], ["rel. 1/cm", "CCD cts"], *pairs()]),
    "intensity first": lines([["Intensity", "Raman shift"], *pairs(ONE, AXIS)]),
    "intensity first, no header": lines(pairs(ONE, AXIS)),
    "pandas' column numbers": pd.DataFrame(pairs()).to_csv(index=False),
    "pandas' index": pd.DataFrame(pairs()).to_csv(),
    "R's row names": '"x" "y"\n'
    + "".join(f'"{i + 1}" {x} {y}\n' for i, (x, y) in enumerate(pairs())),
    "pixel, shift, intensity": lines(columns(PIXELS, AXIS, ONE)),
    "wavelength, shift, intensity": lines(columns(NM, AXIS, ONE)),
    "shifts headed wavelength": lines([["Wavelength", "Counts"], *pairs()]),
    "shifts headed pixel": lines([["Pixel", "Intensity"], *pairs()]),
    "absolute wavenumbers": "Laser: 532 nm\n" + lines([["Wavenumber", "I"], *pairs(1e7 / NM)]),
    "a concentration beside": lines([["shift", "mM", "I"], *columns(AXIS, [2.5] * 200, ONE)]),
    "an inch in the title": 'The 5" plate\n' + lines(pairs()) + 'and the 3"\n',
    "shuffled": lines(np.random.default_rng(0).permutation(pairs()).tolist()),
    "two rows": lines([AXIS, ONE]),
    "two named rows": lines([["Wavenumber", *AXIS], ["Intensity", *ONE]]),
    "a size above": lines([[1024, 1], *pairs()]),
    "a comment amid": lines(pairs()[:90]) + "# shutter check\n" + lines(pairs()[90:]),
}


@pytest.mark.parametrize("text", SINGLE.values(), ids=SINGLE)
def test_one_spectrum(file, text):
    assert_spectra(read(file(text)), ONE)


def points(*keys):
    return [
        [*key, x, y]
        for key, row in zip(columns(*keys), SPECTRA, strict=True)
        for x, y in pairs(AXIS, row)
    ]


def headed(header, *beside):
    return [header, *([*cells, *row] for *cells, row in zip(*beside, SPECTRA, strict=True))]


SEVERAL = {
    "Renishaw map": "#X\t\t#Y\t\t#Wave\t\t#Intensity\n"
    + lines(points([1, 2, 1, 2], [5, 5, 6, 6]), "\t"),
    "map without header": lines(points([1.5, 2.5, 1.5, 2.5], [5, 5, 6, 6]), "\t"),
    "time series": "#Time\t\t#Wave\t\t#Intensity\n" + lines(points([0, 1.5, 3, 4.5]), "\t"),
    "Horiba map": lines(headed(["", "", *AXIS], [1, 2, 1, 2], [5, 5, 6, 6]), "\t"),
    "Horiba series": lines(headed(["", *AXIS], [0, 5.8, 11.4, 17.1]), "\t"),
    "Ocean series": "Data from x\n>>>>>Begin<<<<<\n"
    + lines(headed(["", "", *AXIS], ["2024-01-02 10:00:01"] * 4, [1700, 1800, 1900, 2000]), "\t"),
    "axis row alone": lines([AXIS, *SPECTRA]),
    "axis column alone": lines(columns(AXIS, *SPECTRA)),
    "header without row names": lines(headed(list(AXIS), NAMES)),
    "R's names": lines(headed(["id", *(f"X{x}" for x in AXIS)], NAMES)),
    "names with units": lines(headed(["id", *(f"{x} cm-1" for x in AXIS)], NAMES)),
    "units row": lines([wide()[0], ["", *["counts"] * 200], *wide()[1:]]),
    "label last": lines([[*row[1:], row[0]] for row in wide()]),
    "totals": lines([*wide(), ["Mean", *SPECTRA.mean(axis=0)]]),
    "joined files": lines([*wide()[:3], wide()[0], *wide()[3:]]),
    "a mean column": lines([["shift", *NAMES, "Mean"], *columns(AXIS, *SPECTRA, SPECTRA.mean(0))]),
    "numbered columns": lines([["Raman shift", 1, 2, 3, 4], *tall()[1:]]),
    "columns headed by time": lines([["", 0.5, 10, 20, 30], *tall()[1:]]),
    "x, y, x, y": lines(columns(*(values for row in SPECTRA for values in (AXIS, row)))),
    "named x, y, x, y": lines(
        [["cm-1", "I"] * 4, *columns(*(v for row in SPECTRA for v in (AXIS, row)))]
    ),
    "Wasatch session": "Label,,,a,,b\nPixel,Wavelength,Wavenumber"
    + ",Processed,Raw" * 4
    + "\n"
    + lines(columns(PIXELS, NM, AXIS, *(v for row in SPECTRA for v in (row, row + 9)))),
    "Wasatch rows": lines([["Pixel", *PIXELS], ["Wavelength", *NM], ["Wavenumber", *AXIS]])
    + lines(headed([], NAMES)[1:]),
    "blocks": "".join(f"Spectrum {i}\n" + lines(pairs(AXIS, row)) for i, row in enumerate(SPECTRA)),
    "blocks with headers": "".join("x,y\n" + lines(pairs(AXIS, row)) for row in SPECTRA),
    "blocks between empty lines": "\n".join(lines(pairs(AXIS, row)) for row in SPECTRA),
    "long, by shift": lines([long()[0], *sorted(long()[1:], key=lambda row: row[2])]),
    "long, by shift, numbered": lines(
        [["n", "shift", "value"], *sorted(points([1, 2, 3, 4]), key=lambda row: row[1])]
    ),
    "long, with an index": pd.DataFrame(long()[1:], columns=long()[0]).to_csv(),
    "long, with a total": lines([*long(), ["Total", "", 9e5, 9e5]]),
    "long, under settings": lines(
        [*([f"setting {i}", i] for i in b"abcdefghij"), *(row[1:] for row in long())]
    ),
    "long, labels alone": lines([row[1:] for row in long()]),
}


@pytest.mark.parametrize("text", SEVERAL.values(), ids=SEVERAL)
def test_several_spectra(file, text):
    assert_spectra(read(file(text)))


def test_both_ways_a_long_series_is_told_by_its_bands(file):
    spectra = np.random.default_rng(1).normal(SPECTRA[0], 20, (150, 200)).round(1)
    table = [["", *AXIS], *([9 + 2.5 * i, *row] for i, row in enumerate(spectra))]
    assert_spectra(read(file(table)), spectra)
    assert_spectra(read(file(columns(*table))), spectra)
    noise = np.random.default_rng(1).normal(900, 20, (150, 200))
    path = file([["", *AXIS], *([9 + 2.5 * i, *row] for i, row in enumerate(noise))])
    assert "--layout" in refusal(path)
    assert_spectra(read(path, layout="rows"), noise)


@pytest.mark.parametrize("across", [20, 400])
def test_the_positions_of_a_large_map_are_no_axis(file, across):
    random = np.random.default_rng(2)
    spectra = (random.normal(SPECTRA[0], 20, (400, 200)) * random.uniform(1, 9, (400, 1))).round(1)
    places = [[2.5 + i % across / 2, 2.5 + i // across] for i in range(400)]
    rows = [[*place, *row] for place, row in zip(places, spectra, strict=True)]
    assert_spectra(read(file([["", "", *AXIS], *rows])), spectra)
    assert_spectra(
        read(file([[*row[:2], *p] for row in rows[:40] for p in pairs(AXIS, row[2:])])),
        spectra[:40],
    )


def test_other_columns_survive_and_the_index_does_not(file):
    frame = pd.DataFrame(
        {"Sample": ["007", "1.10", "1.1", "NA"], "Class": LABELS, "Rep": [1, 2, 1, 2]}
    )
    frame["concentration"] = [0.5, 1, 2, 4]
    data = read(file(frame.join(pd.DataFrame(SPECTRA, columns=AXIS)).to_csv()))
    assert_spectra(data)
    assert (data.labels.tolist(), data.groups.tolist()) == (LABELS, ["1", "2", "1", "2"])
    assert {name: values.tolist() for name, values in data.columns.items()} == {
        "Sample": ["007", "1.10", "1.1", "NA"],
        "concentration": [0.5, 1, 2, 4],
    }


@pytest.mark.parametrize("labels", [["007", "7", "07", "7.0"], ["NA", "α-hämolytisch", "nan", "-"]])
def test_labels_stay_as_typed(file, labels):
    assert read(file(wide(labels))).labels.tolist() == labels
    rows = [["class", "shift", "counts"], *points(labels)]
    assert read(file(rows)).labels.tolist() == labels


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_accents_survive_each_encoding(file, encoding):
    labels = ["hämolytisch", "µ", "São Tomé", "Æ"]
    assert read(file(wide(labels), encoding)).labels.tolist() == labels


@pytest.mark.parametrize(
    "header",
    [
        [["shift", *LABELS]],
        [["shift", *NAMES], ["label", *LABELS]],
        [["class", *LABELS], ["shift", *NAMES]],
    ],
)
def test_labels_above_columns(file, header):
    data = read(file([*header, *tall()[1:]]))
    assert_spectra(data)
    assert data.labels.tolist() == LABELS


def test_missing_cells_are_bridged_or_trimmed(file):
    rows = wide()
    rows[1][1], rows[2][51] = "NA", ""
    data = read(file(rows))
    expected = SPECTRA.copy()
    expected[1, 50] = np.interp(AXIS[50], AXIS[[49, 51]], SPECTRA[1, [49, 51]])
    assert_spectra(data, expected[:, 1:], AXIS[1:])
    assert "interpolated 1 missing value" in notices(data)


def test_an_empty_spectrum_is_left_out_with_its_label(file):
    rows = wide()
    rows[2][1:] = ["NA"] * 200
    data = read(file(rows))
    assert_spectra(data, SPECTRA[[0, 2, 3]])
    assert data.labels.tolist() == ["E. coli", "S. aureus", "S. aureus"]
    assert "empty spectra" in notices(data)


def test_a_smooth_spectrum_is_not_taken_for_a_second_axis(file):
    spectra = [band(AXIS, centre, 30) for centre in (500, 900, 1800)]
    assert_spectra(read(file(columns(AXIS, *spectra))), spectra)


@settings(max_examples=80)
@given(
    st.tuples(st.just("utf-8"), st.text(st.characters(categories=["L", "S"]), min_size=1))
    | st.tuples(
        st.just("cp1252"), st.from_regex(r"[a-z]{1,6}[äöüéèñçµß°][a-z ]{0,6}x", fullmatch=True)
    )
)
def test_any_label_is_decoded(tmp_path_factory, case):
    encoding, label = case[0], f"a{case[1]}"
    path = write(tmp_path_factory.getbasetemp() / "label.csv", wide([label] * 4), encoding)
    assert read(path).labels[0] == label
    assert (
        read(write(path, [["class", "shift", "I"], *points([label] * 4)], encoding)).labels[0]
        == label
    )


@pytest.mark.parametrize("label", ["°±²⁻¹℃№", "αБ父뭣✅", "µ°", "ß“x”"])
def test_valid_utf8_is_never_taken_for_something_else(file, label):
    assert read(file([[label, *AXIS], [label, *ONE]])).columns[label].tolist() == [label]


def test_a_header_in_another_encoding_does_no_harm(file):
    for encoding in ("gbk", "cp932"):
        assert_spectra(read(file("分光器、波数\n" + lines(pairs()), encoding)), ONE)
    assert "byte order mark" in refusal(file(pairs(), "utf-16-le"))


def test_repeated_shifts_are_averaged(file):
    data = read(file([*pairs()[:50], [AXIS[49], ONE[49] + 10], *pairs()[50:]]))
    assert_spectra(data, ONE + 5 * (np.arange(200) == 49))


def changed(rows, row, column, cell):
    rows[row][column] = cell
    return rows


REFUSED = {
    "laser": lines([["Wavelength (nm)", "I"], *pairs(NM)]),
    "seems to be in nm": lines(pairs(np.linspace(540, 600, 200))),
    "counts pixels": lines(pairs(PIXELS)),
    "axis counts pixels": lines(wide(axis=PIXELS)),
    "infrared": lines([["cm-1", "%T"], *pairs()]),
    "not Raman": "##DATA TYPE=INFRARED SPECTRUM\n" + lines(pairs()),
    "peak list": lines(pairs()[::25]),
    "a peak list": lines(pairs(np.sort(np.random.default_rng(0).uniform(400, 1800, 30)), ONE[:30])),
    "promises 400 points": "SpectrumSize = 400\n" + lines(pairs()),
    "line 5 stops short": lines(wide())[:-500],
    "line 200 stops short": lines(pairs()[:-1]) + "18",
    "stops short": "".join(f"{x:.4f},{y:.4f}\n" for x, y in pairs())[:-7],
    "200 stops short": lines(pairs(AXIS, SPECTRA[0] / 7))[:-1].rpartition(",")[0] + ",1",
    "truncated": lines(long()[:-30]),
    "line 3, column 9: 'x'": lines(changed(wide(), 2, 8, "x")),
    "line 1, column 9: '4o4.5'": lines(changed(wide(), 0, 8, "4o4.5")),
    "line 51, column 2": lines(changed(pairs(), 50, 1, "overflow")),
    "line 1, column 2": lines(changed(pairs(), 0, 1, "overflow")),
    "line 1, column 1": lines(changed(pairs(), 0, 0, "~400.25")),
    "line 200, column 2": lines(changed(pairs(), 199, 1, "overflow")),
    "line 181, column 1": lines(pairs()[:180] + [[f"({x})", y] for x, y in pairs()[180:]]),
    "line 3 has more cells": lines(changed(wide(), 2, 0, "E. coli, K12")),
    "changes within one spectrum": lines(changed(long(), 5, 1, "E. coil")),
    "too many to interpolate": lines([*wide(), ["x", *ONE[:50], *["NA"] * 20, *ONE[70:]]]),
    "split at its comma": "".join(f"{x:.2f},{y:.2f}\n" for x, y in pairs()).replace(".", ","),
    "decimals or thousands": "".join(f"{x:,.0f};{y:,.0f}\n" for x, y in pairs()),
    "tells the spectra apart": lines(sorted(pairs() + pairs(AXIS, SPECTRA[1]))),
    "axis of Raman shifts": lines(SPECTRA),
    "no spectra": lines(wide()[:1]),
    "this is XML": '<?xml version="1.0"?>\n<a>\n' + lines(pairs(), " ") + "</a>",
    "this is JSON": pd.DataFrame(pairs()).to_json(indent=1, orient="values"),
    "is JSON": pd.DataFrame(pairs()).to_json(),
    "web page": "<!DOCTYPE html>\n<html>Please log in</html>",
    "holds an axis of 200 points": lines([["shift"], *([x] for x in AXIS)]),
    "no table": "Dear colleague,\nthe spectra will follow.\n",
    "empty": "\n\n",
    "limit of 100,000": lines(pairs(np.arange(100_001) / 40, np.arange(100_001) % 7)),
}


@pytest.mark.parametrize(("cause", "text"), REFUSED.items(), ids=REFUSED)
def test_the_message_names_file_and_cause(file, cause, text):
    path = file(text)
    message = refusal(path)
    assert message.startswith(str(path))
    assert cause in message.removeprefix(str(path))


def test_options_answer_what_the_messages_ask(file, tmp_path):
    assert_spectra(read(file(REFUSED["laser"]), laser=532), ONE)
    assert_spectra(
        read(file(REFUSED["seems to be in nm"]), axis_unit="cm-1"), ONE, np.linspace(540, 600, 200)
    )
    assert_spectra(
        read(file(REFUSED["decimals or thousands"]), decimal="."), ONE.round(), AXIS.round()
    )
    axis = write(tmp_path / "axis.txt", [[x] for x in AXIS])
    assert_spectra(read(file(REFUSED["counts pixels"]), wavenumbers=axis), ONE)
    assert_spectra(read(file(SPECTRA), wavenumbers=axis))
    assert_spectra(read(file(SPECTRA.T), wavenumbers=axis))
    assert read(file(wide()[1:]), wavenumbers=axis).labels.tolist() == LABELS
    assert_spectra(read(file([[y] for y in ONE]), wavenumbers=axis), ONE)


def test_a_count_that_is_a_little_off_is_only_reported(file):
    data = read(file("Number of Pixels in Spectrum: 201\n" + lines(pairs())))
    assert_spectra(data, ONE)
    assert "promises 201 points, but there are 200" in notices(data)


def test_a_sheet_per_class_and_merged_labels(tmp_path):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write_row(0, 0, ["Laser power", 5])
        for label, rows in (("E. coli", SPECTRA[:2]), ("S. aureus", SPECTRA[2:])):
            sheet = book.add_worksheet(label)
            for column, values in enumerate([AXIS, *rows]):
                sheet.write_column(2, column + 1, values)
    data = read(tmp_path / "book.xlsx")
    assert_spectra(data)
    assert data.labels.tolist() == LABELS
    assert_spectra(read(tmp_path / "book.xlsx", sheet="S. aureus"), SPECTRA[2:])

    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(wide()):
            sheet.write_row(index, 0, row)
        sheet.merge_range(1, 0, 2, 0, "K-12")
    assert read(tmp_path / "merged.xlsx").labels.tolist() == ["K-12", "K-12", *LABELS[2:]]


@pytest.mark.parametrize(
    ("before", "after"),
    [(["X1"], []), (["X1", "X2", "X3"], []), ([], ["0"]), (["0"], ["1"]), (["532"], ["X2023"]),
     ([], [str(number) for number in range(12)])],
)  # fmt: skip
@pytest.mark.parametrize("axis", [AXIS + 400, AXIS[::-1] + 400, AXIS - 520], ids=range(3))
def test_a_column_named_like_a_number_is_no_shift(file, before, after, axis):
    prefix = "X" * "".join(before).startswith("X")
    header = [*before, *(f"{prefix}{x:.2f}" for x in axis), *after]
    rows = [[*[i] * len(before), *row, *[i] * len(after)] for i, row in enumerate(SPECTRA)]
    data, order = read(file([header, *rows])), np.argsort(axis)
    assert_spectra(data, SPECTRA[:, order], axis[order])
    assert [data.columns[name].tolist() for name in before + after] == [[0, 1, 2, 3]] * len(
        before + after
    )


def test_class_ids_that_pandas_named_0_stay_out_of_the_spectra(file):
    frame = pd.concat([pd.DataFrame(SPECTRA, columns=AXIS), pd.Series([7, 7, 8, 8])], axis=1)
    assert read(frame, label_column=np.int64(0)).labels.tolist() == ["7", "7", "8", "8"]
    assert_spectra(read(frame))
    assert_spectra(read(file(frame.T.to_csv(header=False))))


def test_two_windows_and_dead_pixels_are_all_shifts(file):
    axis = np.concatenate([AXIS[:3] - 60, AXIS[3:150], AXIS[150:] + 1000])
    assert_spectra(read(file(wide(axis=axis))), SPECTRA, axis)


@pytest.mark.parametrize("delimiter", [";", "\t", ","])
@pytest.mark.parametrize("rows", [pairs(AXIS, ONE / 7), pairs(AXIS.round(), ONE / 7), wide()])
def test_a_spreadsheet_that_split_the_decimal_commas(tmp_path, rows, delimiter):
    text = lines(
        [[c if isinstance(c, str) else f"{c:.4f}" for c in row] for row in rows], delimiter
    )
    cells = [line.split(",") for line in text.replace(".", ",").splitlines()]
    frame = pd.DataFrame([[int(c) if c.isdigit() else c for c in row] for row in cells])
    frame.to_excel(tmp_path / "split.xlsx", header=False, index=False, engine="xlsxwriter")
    assert "split at its comma" in refusal(tmp_path / "split.xlsx")


def test_whole_counts_are_not_taken_for_decimals(file):
    counts = np.random.default_rng(0).poisson(SPECTRA / 300)
    assert_spectra(read(file(columns(AXIS.round(), *counts))), counts, AXIS.round())


@pytest.mark.parametrize("form", ["{:.1f}", "{:.4f}", "{:.0f}", "{:.3e}", "{:.6g}", "{!r}"])
@pytest.mark.parametrize("layout", ["pairs", "wide"])
def test_a_cut_in_the_last_number_gives_no_false_value(file, form, layout):
    spectra = SPECTRA * 3 + np.random.default_rng(0).random(SPECTRA.shape)
    cells = [[form.format(value) for value in row] for row in spectra.tolist()]
    text = lines(pairs(AXIS, cells[-1]) if layout == "pairs" else wide(spectra=cells))[:-1]
    whole = float(cells[-1][-1])
    assert read(file(text)).spectra[-1, -1] == whole
    for lost in range(1, len(cells[-1][-1]) + 1):
        try:
            assert read(file(text[:-lost])).spectra[-1, -1] == pytest.approx(whole, abs=1)
        except ValueError as error:
            assert "truncated" in str(error) or "not a number" in str(error)


def test_a_raman_spectrum_that_calls_itself_absorbance(file):
    path = file([["cm-1", "Absorbance"], *pairs()])
    assert "--axis-unit cm-1" in refusal(path)
    assert_spectra(read(path, axis_unit="cm-1"), ONE)


def test_a_given_axis_that_does_not_fit_is_named(file):
    path = file(columns(*SPECTRA.T, [0, 0, 1, 1]))
    message = refusal(path, wavenumbers=AXIS)
    assert "200 points" in message and "201 numbers" in message and "classes" in message
    assert "--wavenumbers" not in message + refusal(path, wavenumbers=AXIS[:150])
    data = read(path, wavenumbers=AXIS, label_column="column 201")
    assert_spectra(data)
    assert data.labels.tolist() == ["0", "0", "1", "1"]
    header = [*(f"band_{chr(97 + i % 26)}" for i in range(200)), "class"]
    assert (
        read(file([header, *columns(*SPECTRA.T, LABELS)]), wavenumbers=AXIS).labels[0] == LABELS[0]
    )


@pytest.mark.parametrize("empty", [[], [""] * 201, ["x", *["NA"] * 200]], ids=range(3))
def test_spectra_keep_their_numbers_after_an_empty_row(file, tmp_path, empty):
    data = read(file([*wide()[:3], empty, *wide()[3:], []]))
    assert_spectra(data)
    assert data.columns["source_row"].tolist() == [1, 2, 4, 5]
    assert "empty" in notices(data)
    assert "source_row" not in read(data.save(tmp_path / "a.npz")).columns


def test_spectra_keep_their_numbers_in_memory_in_columns_and_after_drop(file):
    gappy = np.insert(SPECTRA, 1, np.nan, axis=0)
    names = list("abcde")
    for data in (
        read(gappy, wavenumbers=AXIS, labels=names),
        read(pd.DataFrame(gappy, columns=AXIS), labels=names),
        read(file([["shift", *names], *columns(AXIS, *gappy)]), label_column="name"),
        read(np.nan_to_num(gappy), wavenumbers=AXIS, labels=names, drop="flat"),
    ):
        assert data.columns["source_row"].tolist() == [1, 3, 4, 5]
        assert data.labels.tolist() == list("acde")
