"""Folders: labels, replicates, stray files and axes that differ."""

import gzip
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from lab_files import (
    AXIS,
    LABELS,
    SPECTRA,
    assert_spectra,
    band,
    lines,
    notices,
    pairs,
    read,
    refusal,
    wide,
    write,
)

from difframan import read_spectra
from difframan.io import DataWarning, archives, folders, formats, write_table

BY_CLASS = ["E. coli/2.txt", "E. coli/10.txt", "S. aureus/a.CSV", "S. aureus/b.txt"]
FLAT = ["ec_r1_01.txt", "ec_r2_01.txt", "sa_r1_01.txt", "sa_r2_01.txt"]


@pytest.fixture
def lab(tmp_path):
    def make(names=BY_CLASS):
        for name, spectrum in zip(names, SPECTRA, strict=True):
            write(tmp_path / "lab" / name, pairs(AXIS, spectrum))
        return tmp_path / "lab"

    return make


def test_a_folder_per_class(lab):
    data = read(lab())
    assert_spectra(data)
    assert (data.labels.tolist(), data.groups) == (LABELS, None)
    assert data.columns["file"].tolist() == BY_CLASS
    assert data.notices == ()


@pytest.mark.parametrize("wrapper", ["", "export/"])
def test_a_folder_per_replicate(lab, wrapper):
    names = ["007/day 1/a.txt", "007/day 2/a.txt", "NA/day 1/a.txt", "NA/day 2/a.txt"]
    data = read(lab([wrapper + name for name in names]))
    assert data.labels.tolist() == ["007", "007", "NA", "NA"]
    assert data.groups.tolist() == ["day 1", "day 2"] * 2


def test_one_class_with_replicates_is_no_wrapper(lab):
    data = read(lab([f"K-12/rep{i}/a.txt" for i in range(4)]))
    assert set(data.labels) == {"K-12"}


def test_stray_files_are_passed_over_and_listed(lab):
    root = lab()
    strays = [
        ".DS_Store",
        "README.txt",
        "E. coli/plate.png",
        "E. coli/._2.txt",
        "E. coli/2.l6s",
        "metadata.csv",
    ]
    for name in strays:
        write(root / name, "Measured on 3 days, at 532 nm.\n")
    with pytest.warns(DataWarning, match="passed over"):
        data = read_spectra(root)
    assert_spectra(data)
    assert all(name in notices(data) for name in strays)


def test_every_unreadable_spectrum_is_named(lab):
    root = lab()
    broken = {
        "E. coli/3.txt": "",
        "E. coli/4.csv": "no data\n",
        "S. aureus/c.l6s": "x",
        "log_1.txt": "",
    }
    for name, content in broken.items():
        write(root / name, content)
    assert all(name in refusal(root) for name in broken)
    assert_spectra(read(root, exclude=["3.txt", "E. coli/4.*", "*.l6s", "log*"]))


def test_second_exports_and_earlier_outputs_are_not_counted_twice(lab):
    root = lab(["a/1.txt", "a/1.csv", "b/1.txt", "b/2.txt"])
    write(root / "b/2.csv", lines(pairs(AXIS, SPECTRA[3].round()), ";"))
    # Alike in name alone: its noise is its own.
    write(root / "a/1.csv", pairs(AXIS, np.random.default_rng(0).normal(SPECTRA[1], 200)))
    read(root).save(root / "all.csv")
    assert read(root).columns["file"].tolist() == ["a/1.csv", "a/1.txt", "b/1.txt", "b/2.txt"]


@pytest.mark.parametrize("pattern", ["{label}_{replicate}_*", r"^(?P<label>\w\w)_(?P<rep>r\d)"])
def test_a_pattern(lab, pattern):
    data = read(lab(FLAT), pattern=pattern)
    assert (data.labels.tolist(), data.groups.tolist()) == (
        ["ec", "ec", "sa", "sa"],
        ["r1", "r2"] * 2,
    )


def test_a_name_that_does_not_fit_the_pattern(lab):
    assert "ec_r1_01.txt: the name does not fit" in refusal(lab(FLAT), pattern="{label}-{n}")


@pytest.mark.parametrize("name", ["metadata.csv", "../elsewhere.csv", "plan.csv"])
def test_a_sample_sheet(lab, name):
    root = lab(FLAT)
    rows = [
        [file.removesuffix(".txt"), label, "1", "0,5"]
        for file, label in zip(FLAT, ["007", "007", "NA", "NA"], strict=True)
    ]
    sheet = write(
        root / name, "Plan\n\n" + lines([["File", "Strain", "Batch", "OD"], *rows[::-1]], ";")
    )
    data = read(root) if name == "metadata.csv" else read(root, sample_sheet=sheet)
    assert_spectra(data)
    assert data.labels.tolist() == ["007", "007", "NA", "NA"]
    assert (data.groups.tolist(), data.columns["OD"].tolist()) == (["1"] * 4, [0.5] * 4)
    assert sheet.resolve() in data.sources


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["a/1.txt", "a/2.txt", "b/1.txt"], "no row for b/2.txt"),
        (["1.txt", "2.txt"], "may be a/1.txt or b/1.txt"),
        (["a/1.txt", "a/1.txt"], "two rows"),
        (["x", "y"], "no column"),
    ],
)
def test_a_sample_sheet_that_does_not_fit(lab, tmp_path, files, cause):
    sheet = write(
        tmp_path / "sheet.csv", [["file", "label"], *([f, f"c{i}"] for i, f in enumerate(files))]
    )
    assert cause in refusal(lab(["a/1.txt", "a/2.txt", "b/1.txt", "b/2.txt"]), sample_sheet=sheet)


def test_choosing_columns(tmp_path):
    rows = [
        [cell, *row] for cell, row in zip(["medium", "LB", "M9", "LB", "M9"], wide(), strict=True)
    ]
    path = write(tmp_path / "a.csv", rows)
    data = read(path, label_column="Medium")
    assert data.labels.tolist() == ["LB", "M9"] * 2
    assert data.columns["original_label"].tolist() == LABELS
    assert read(path, group_column="medium").groups.tolist() == ["LB", "M9"] * 2
    assert "no column 'day', only medium, label" in refusal(path, label_column="day")


def test_labels_that_differ_in_case_or_spaces(tmp_path):
    path = write(tmp_path / "a.csv", wide(["E. coli", "E. coli", "e.coli", "S. aureus"]))
    assert "'E. coli' (2 spectra" in refusal(path)
    assert read(path, similar_labels="merge").labels.tolist() == ["E. coli"] * 3 + ["S. aureus"]
    assert len(set(read(path, similar_labels="keep").labels)) == 3
    unseen = wide(["Bä c", "Ba\u0308 c", " Bä c ", "Bä\xa0c"])
    assert set(read(write(path, unseen)).labels) == {"Bä c"}


def test_train_and_test_folders_are_never_mixed(lab):
    root = lab(["train/a/1.txt", "train/b/1.txt", "test/a/1.txt", "test/b/1.txt"])
    write(root / "results.csv", [["row", "probability", "unknown"], [1, 0.9, "False"]])
    assert_spectra(read(root), SPECTRA[:2])
    assert_spectra(read(root, split="test"), SPECTRA[2:])
    assert read(root).labels.tolist() == ["a", "b"]


def test_axes_that_differ_a_little_meet_on_their_overlap(tmp_path):
    for index, shift in enumerate([0, 0, 12.3, -7.7]):
        write(tmp_path / f"{index}.txt", pairs(AXIS + shift, band(AXIS + shift, 1000, 300)))
    data = read(tmp_path)
    overlap = AXIS[(AXIS[0] + 12.3 <= AXIS) & (AXIS[-1] - 7.7 >= AXIS)]
    np.testing.assert_array_equal(data.wavenumbers, overlap)
    np.testing.assert_allclose(data.spectra, [band(overlap, 1000, 300)] * 4, atol=1e-3)
    assert "2.txt" in notices(data)


def test_axes_that_barely_overlap(lab):
    root = lab()
    write(root / "S. aureus/high.txt", pairs(AXIS + 1100))
    message = refusal(root)
    assert "overlap by only 21%" in message
    assert "high.txt" in message
    assert read(root, min_overlap=0.2).wavenumbers[0] >= AXIS[0] + 1100


def test_a_gap_between_windows_is_not_filled_in(lab):
    root = lab()
    write(root / "S. aureus/windows.txt", pairs()[:100] + pairs()[125:])
    np.testing.assert_array_equal(read(root).wavenumbers, np.delete(AXIS, range(100, 125)))


def test_a_truncated_file_does_not_cut_the_others(lab):
    root = lab()
    write(root / "E. coli/cut.txt", pairs()[:180])
    assert "cut.txt" in refusal(root)
    assert "truncated" in refusal(root)


def test_duplicate_saturated_and_flat_spectra(lab):
    root = lab()
    write(root / "S. aureus/copy.txt", pairs())
    write(root / "S. aureus/dark.txt", pairs(AXIS, [0] * 200))
    write(root / "S. aureus/hot.txt", pairs(AXIS, SPECTRA[1].clip(0, 2000)))
    data = read(root)
    assert len(data) == 7
    for finding in ("another label: S. aureus/copy.txt = E. coli/2.txt", "dark.txt", "hot.txt"):
        assert finding in notices(data)
    assert_spectra(read(root, drop=["duplicate", "saturated", "flat"]))


ODD_ONES = {
    "another axis": lines(pairs(AXIS + 0.5)),
    "descending": lines(pairs()[::-1]),
    "an empty cell": lines(pairs(AXIS, [1, "", *SPECTRA[0, 2:]])),
    "decimal commas": lines(pairs(), ";", ","),
    "columns swapped": lines(pairs(SPECTRA[0], AXIS)),
    "a bad number": lines(pairs(AXIS, [*SPECTRA[0, :50], "1-2", *SPECTRA[0, 51:]])),
    "cut off": lines(pairs())[:-8],
}


@pytest.mark.parametrize("text", ODD_ONES.values(), ids=ODD_ONES)
def test_the_shortcut_for_a_series_changes_nothing(lab, monkeypatch, text):
    root = lab()
    write(root / "S. aureus/odd.txt", text)

    def outcome():
        try:
            data = read(root)
        except ValueError as error:
            return str(error)
        return data.spectra.tolist(), data.wavenumbers.tolist(), data.notices

    opened = []
    monkeypatch.setattr(folders, "read_file", lambda *a: opened.append(a) or formats.read_file(*a))
    quick = outcome()
    assert len(opened) <= 2
    monkeypatch.setattr(folders.Template, "of", lambda *_: None)
    assert quick == outcome()


def test_headers_may_differ_in_remarks_but_each_laser_counts(tmp_path):
    lasers = [532, 532, 532, 785]
    for index, (laser, spectrum) in enumerate(zip(lasers, SPECTRA, strict=True)):
        header = f"#Date=\t{index} May\n#Laser=\t{laser}\n#AxisUnit[1]=nm\n"
        wavelengths = 1e7 / (1e7 / laser - AXIS)
        write(tmp_path / f"{index}.txt", header + lines(pairs(wavelengths, spectrum), "\t"))
    assert_spectra(read(tmp_path))


def test_limits_are_checked_before_reading(lab, monkeypatch):
    root = lab()
    monkeypatch.setitem(formats._LIMITS, formats.read_table, 100)
    assert "pass the limit" in refusal(root / BY_CLASS[0])
    monkeypatch.setattr(folders, "MAX_FILES", 3)
    assert "limit of 3 files" in refusal(root)


def test_a_wide_hole_in_one_file_is_named(lab):
    root = lab()
    write(root / "S. aureus/hole.txt", pairs()[:99] + pairs()[143:])
    assert "hole.txt: 156 points from 400.25 to 1800, with none between 1089" in refusal(root)


def test_saturation_counts_only_among_the_bands():
    axis, spectra = AXIS - 450, SPECTRA.copy()
    spectra[:, 5:9] = 65535  # the laser line
    spectra[1, 40:44] = spectra[2, 150:154] = 9000
    assert len(read(spectra, wavenumbers=axis, drop="saturated")) == 2
    assert len(read(spectra, wavenumbers=axis, drop="saturated", saturation_range=(400, 1300))) == 3


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("names", [["probability", "unknown"], ["fraction", "low", "high"]])
def test_results_in_the_folder_are_passed_over(lab, suffix, names):
    root, random = lab(), np.random.default_rng(0)
    results = pd.DataFrame(
        {"row": range(1, 201), "x": AXIS} | {n: random.random(200) for n in names}
    )
    path = write_table(results, root / f"out{suffix}")
    write(root / "model/difframan.json", "{}")
    write(root / "model/synthetic.csv", wide())
    assert_spectra(read(root))
    assert "results" in refusal(path)


def test_files_of_settings_are_passed_over(lab):
    root = lab()
    settings = "Cell 7\n\nGeneral:\nSystem ID:\t100-200-300\nStart:\t(0.0, 1.5, 3.0)\n"
    write(
        root / "E. coli/2 Spec.txt",
        settings + "Time [s]:\t0.5\nSize:\t1024 127\n",
    )
    assert_spectra(read(root))


def column(values):
    return [[value] for value in values]


AXIS_FILES = {
    "in each folder": {
        "a/shift.csv": column(AXIS), "a/cells.csv": SPECTRA[:2],
        "b/shift.csv": [AXIS[::-1]], "b/cells.csv": SPECTRA[2:, ::-1].T,
    },
    "on top": {"z.txt": column(["cm-1", *AXIS]), "a/1.csv": SPECTRA[:2], "b/1.csv": SPECTRA[2:]},
    "WITec's pairs": {
        "a/m1-x.dat": column(AXIS), "a/m1-y.dat": column(SPECTRA[0]),
        "a/m2-x.dat": column(AXIS[::-1]), "a/m2-y.dat": column(SPECTRA[1, ::-1]),
        "b/m (X-Axis).txt": column(1e7 / (1e7 / 532 - AXIS)),
        "b/m (Y-Axis).txt": column(SPECTRA[2:].ravel()),
        "b/m (Header).txt": "[Header]\nXAxisUnit = nm\nExcitationWavelength = 532\n",
    },
    "saved by pandas": {
        "shifts.csv": pd.Series(AXIS).to_csv(),
        "a/1.csv": pd.DataFrame(SPECTRA[:2]).to_csv(),
        "b/1.csv": pd.DataFrame(SPECTRA[2:].T).to_csv(index=False),
    },
    "repeated, and with wavelengths": {
        "a/x.csv": [AXIS, AXIS], "a/y.csv": SPECTRA[:2],
        "b/x.csv": pairs(1e7 / (1e7 / 532 - AXIS), AXIS), "b/y.csv": SPECTRA[2:],
    },
    "beside pixels": {
        "axis.csv": [["pixel", "shift"], *enumerate(AXIS)],
        **{f"{'aabb'[i]}/{i}.csv": list(enumerate(row)) for i, row in enumerate(SPECTRA)},
    },
}  # fmt: skip


@pytest.mark.parametrize("files", AXIS_FILES.values(), ids=AXIS_FILES)
def test_an_axis_file_is_the_axis_and_no_spectrum(tmp_path, files):
    for name, content in files.items():
        write(tmp_path / name, content)
    for options in ({}, {"wavenumbers": tmp_path / next(iter(files))}):
        data = read(tmp_path, **options)
        assert_spectra(data)
        assert data.labels.tolist() == list("aabb")


def test_an_uneven_axis_file_is_no_spectrum_once_it_is_given(tmp_path):
    axis = np.sort(np.random.default_rng(0).uniform(400, 1800, 200))
    write(tmp_path / "a/cells.csv", SPECTRA)
    assert_spectra(read(tmp_path, wavenumbers=write(tmp_path / "a/x.csv", [axis])), SPECTRA, axis)


def test_a_file_that_is_named_alone_finds_its_axis_file(tmp_path):
    for name, content in AXIS_FILES["WITec's pairs"].items():
        write(tmp_path / name, content)
    assert_spectra(read(tmp_path / "a/m2-y.dat"), SPECTRA[1])
    assert_spectra(read(sorted(tmp_path.glob("*/*"))))
    np.save(tmp_path / "wavenumbers.npy", AXIS)
    np.save(tmp_path / "cells.npy", SPECTRA)
    assert_spectra(read(tmp_path / "cells.npy"))


def test_compressed_files_and_archives(lab, tmp_path):
    root = lab()
    whole = shutil.make_archive(tmp_path / "lab", "zip", tmp_path, "lab")
    for label in set(LABELS):
        shutil.make_archive(tmp_path / "zipped" / label, "zip", root / label)
    shutil.copy(whole, root / "backup.zip")
    for name in BY_CLASS:
        (root / f"{name}.gz").write_bytes(gzip.compress((root / name).read_bytes()))
    (root / BY_CLASS[0]).unlink()
    for source in (whole, tmp_path / "zipped", root):
        data = read(source)
        assert_spectra(data)
        assert data.labels.tolist() == LABELS


def test_archives_keep_to_the_limits_and_to_their_folder(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"../../..{tmp_path}/escaped.csv", lines(wide()))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(lines(wide()).encode()))
    assert_spectra(read(tmp_path / "a.zip"))
    assert not (tmp_path / "escaped.csv").exists()
    monkeypatch.setitem(formats._LIMITS, formats.read_table, 5000)
    assert "pass the limit" in refusal(tmp_path / "a.zip")
    assert "pass the limit" in refusal(tmp_path / "a.csv.gz")
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 100)
    assert "passes the limit" in refusal(tmp_path / "a.zip")
