"""Where labels, replicates and samples come from."""

import pandas as pd
import pytest
from lab_files import (
    AXIS,
    LABELS,
    SPECTRA,
    assert_spectra,
    notices,
    pairs,
    read,
    refusal,
    wide,
    write,
)

from difframan.io.vocabulary import SAMPLES, find_name


def table(**columns):
    return pd.DataFrame(columns).join(pd.DataFrame(SPECTRA, columns=AXIS))


@pytest.mark.parametrize("heading", ["Spectrum {}", "s{}", "{}", "Intensity.{}", "cell_{}"])
@pytest.mark.parametrize("layout", ["columns", "rows"])
def test_a_file_per_class_is_named_after_the_file(tmp_path, heading, layout):
    names = [heading.format(number) for number in (1, 2)]
    for label, spectra in (("E. coli", SPECTRA[:2]), ("S. aureus", SPECTRA[2:])):
        rows = [
            ["Raman shift" if layout == "columns" else "id", *AXIS],
            *wide(names, AXIS, spectra)[1:],
        ]
        write(tmp_path / f"{label}.csv", rows if layout == "rows" else zip(*rows, strict=True))
    for source in (tmp_path, sorted(tmp_path.iterdir())):
        data = read(source)
        assert_spectra(data)
        assert data.labels.tolist() == LABELS


def test_numbered_maps_and_numbered_columns_are_no_classes(tmp_path):
    for number in (1, 2):
        rows = zip(
            ["shift", *AXIS], *([f"Scan {i}", *SPECTRA[i] + number] for i in (1, 2)), strict=True
        )
        write(tmp_path / f"map_{number}.csv", rows)
    assert read(tmp_path).labels is None
    assert read(table(scan=["Spectrum 1", "Spectrum 2"] * 2)).labels is None
    assert read(table(kind=["type 1", "type 2"] * 2)).labels.tolist() == ["type 1", "type 2"] * 2


@pytest.mark.parametrize("name", ["Sample No", "sample_nr", "SampleID", "Sample #", "Specimen"])
def test_a_numeric_sample_column(name):
    data = read(table(**{name: [7, 7, 8, 8]}))
    assert data.columns[find_name(data.columns, SAMPLES)].tolist() == [7, 7, 8, 8]


@pytest.mark.parametrize("name", ["patient", "Subject ID", "DonorID", "animal_no", "Mouse"])
@pytest.mark.parametrize("others", [{}, {"batch": [1] * 4}, {"Replicate": [1, 2, 1, 2]}])
def test_a_person_or_animal_is_the_replicate(tmp_path, name, others):
    frame = table(**others, **{name: ["p1", "p1", "p2", "p2"]}, Diagnosis=["PD", "PD", "AD", "AD"])
    data = read(frame)
    for found in (data, read(data.save(tmp_path / "a.csv"))):
        assert found.groups.tolist() == found.columns[name].tolist() == ["p1", "p1", "p2", "p2"]
        assert found.labels.tolist() == ["PD", "PD", "AD", "AD"]


def test_an_id_does_not_outrank_the_class():
    data = read(table(isolate_id=[1, 2, 3, 4], species=LABELS, rates=[0.5] * 4))
    assert (data.labels.tolist(), data.groups) == (LABELS, None)


def test_numbered_strains_in_the_file_of_each_day_are_classes(tmp_path):
    for day, spectra in (("mon", SPECTRA[:2]), ("tue", SPECTRA[2:])):
        rows = zip(AXIS, *spectra, strict=True)
        write(tmp_path / f"{day}.csv", [["shift", "Strain 1", "Strain 2"], *rows])
    assert read(tmp_path).labels.tolist() == ["Strain 1", "Strain 2"] * 2


def test_technical_replicates_give_way_to_the_patient_in_any_order_of_columns():
    data = read(table(label=LABELS, replicate=[1, 2, 1, 2], patient=list("aabb")))
    assert data.groups.tolist() == list("aabb")
    assert data.columns["original_replicate"].tolist() == [1, 2, 1, 2]


def test_what_the_user_chose_outranks_the_patient(tmp_path):
    frame = table(patient=list("aabb"), day=list("xyxy"), label=LABELS)
    for data in (read(frame, group_column="day"), read(frame, groups=list("xyxy"))):
        assert data.groups.tolist() == list("xyxy")
        assert read(data.save(tmp_path / "a.csv")).groups.tolist() == list("xyxy")
    data = read(frame, label_column="patient")
    assert (data.labels.tolist(), data.groups) == (list("aabb"), None)
    assert read(table(patient=list("aabb"))).labels is None


@pytest.fixture
def patients(tmp_path):
    for index, spectrum in enumerate(SPECTRA):
        for name in ("1.txt", "2.txt"):
            write(tmp_path / f"P{index}" / name, pairs(AXIS, spectrum + len(name) + int(name[0])))
    return tmp_path


@pytest.mark.parametrize("key", ["code", "Patient", "Probe", ""])
@pytest.mark.parametrize(
    ("column", "options"), [("diagnosis", {}), ("outcome", {"label_column": "outcome"})]
)
def test_a_sample_sheet_of_folders(patients, key, column, options):
    rows = [[f"P{index}", 61.5 + index, index % 2 + 1, label] for index, label in enumerate(LABELS)]
    write(patients / "metadata.csv", [[key, "age", "visit", column], *rows])
    data = read(patients, **options)
    assert data.labels[::2].tolist() == LABELS
    assert data.groups[::2].tolist() == ["P0", "P1", "P2", "P3"]


@pytest.mark.parametrize("name", ["metadata.csv", "P1/metadata.csv", "sample_info.csv"])
def test_a_table_of_other_samples_does_not_stop_the_folder(patients, name):
    rows = [[1000 + 3 * index, 20 + index * 7 % 50, 0.25 * (index % 7)] for index in range(40)]
    write(patients / name, [["id", "age", "dose"], *rows])
    data = read(patients)
    assert len(data) == 8
    assert name in notices(data)


def test_a_list_of_cultures_is_no_sample_sheet_but_a_missing_label_is_an_error(patients):
    cultures = [[f"c{index}", f"P{index % 4}", 0.1 * index] for index in range(12)]
    write(patients / "metadata.csv", [["sample", "strain", "OD"], *cultures])
    assert read(patients).labels[::2].tolist() == ["P0", "P1", "P2", "P3"]
    write(patients / "metadata.csv", [["code", "label"], ["P0", "a"], ["P1", "a"], ["P2", "b"]])
    assert "no row for P3" in refusal(patients)


def test_tables_that_list_the_same_file_names_stay_apart(tmp_path):
    for name in "ab":
        table(file=["1.txt", "2.txt", "3.txt", "4.txt"]).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    assert len(set(read(tmp_path).columns["file"])) == 8


@pytest.mark.parametrize("name", ["Pat. ID", "Patient Identifier", "donor_idx", "Person", "CaseNo"])
def test_a_patient_is_the_replicate_under_other_names_too(name):
    data = read(table(label=LABELS, **{name: [1, 2, 3, 3]}))
    assert data.groups.tolist() == ["1", "2", "3", "3"]


def test_the_patient_in_a_files_name_is_the_replicate(tmp_path):
    names = ["ill/Patient1_a", "ill/patient1_b", "ill/patient2", "well/patient 10"]
    for name, spectrum in zip(names, SPECTRA, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame({"shift": AXIS, "counts": spectrum}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    assert read(tmp_path).groups.tolist() == ["patient1", "patient1", "patient2", "patient10"]


def test_column_letters_are_not_labels(tmp_path):
    for name, spectra in (("anna", SPECTRA[:3]), ("bob", SPECTRA[1:] + 1)):
        columns = {"Raman shift": AXIS} | dict(zip("BCD", spectra, strict=True))
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
    assert read(tmp_path).labels.tolist() == ["anna"] * 3 + ["bob"] * 3
