"""What is written is read back unchanged, and harms nothing."""

import csv
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from lab_files import AXIS, LABELS, SPECTRA, read, refusal, wide, write

from difframan import DiffRamanError, SpectraSet
from difframan.io import as_csv, check_output, write_table, writing

SUFFIXES = [".csv", ".tsv", ".xlsx", ".npz", ".parquet"]
AWKWARD = [
    "007",
    "NA",
    "=1+1",
    "'=x",
    "-80 °C",
    "α-hämolytisch",
    'a,"b";c',
    "x\ny",
    "1,5",
    " pad ",
    "@a",
]
# Not "Total": a last row of that name is a total if it is the sum, as drawn numbers can be.
AWKWARD += ["label", "400", "wavenumber"]
TEXT = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6
)


@st.composite
def spectra_sets(draw):
    count, points = draw(st.integers(1, 6)), draw(st.integers(2, 40))
    width = draw(st.sampled_from([32, 64]))
    values = st.floats(-(2.0**40), 2.0**40, width=width, allow_subnormal=False)
    steps = draw(arrays(float, points, elements=st.floats(1.5, 40)))

    def each(element):
        return st.lists(element, min_size=count, max_size=count)

    extra = {
        "note": each(st.sampled_from([text for text in AWKWARD if text not in ("400", "1,5")])),
        "dose": each(st.floats(-1e6, 1e6, allow_subnormal=False)),
        "batch": each(st.integers(0, 9)),
        "patient": each(st.integers(0, 9)),
    }
    return SpectraSet(
        draw(arrays(f"float{width}", (count, points), elements=values)),
        draw(st.floats(-200, 900)) + steps.cumsum(),
        draw(st.none() | each(TEXT)),
        draw(st.none() | each(TEXT)),
        draw(st.none() | each(st.booleans())),
        draw(st.fixed_dictionaries({}, optional=extra)),
        restored=draw(st.none() | each(st.booleans())),
    )


def assert_same(found, data):
    for name in ("spectra", "wavenumbers", "labels", "groups", "synthetic", "restored"):
        np.testing.assert_array_equal(getattr(found, name), getattr(data, name), name)
    np.testing.assert_equal(found.columns, data.columns)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30)
@given(data=spectra_sets())
def test_round_trip(tmp_path_factory, suffix, data):
    path = data.save(tmp_path_factory.getbasetemp() / f"round{suffix}")
    assert_same(read(path, similar_labels="keep"), data)


@pytest.fixture
def data():
    labels = ["=1+1", "-5", "α", "+ve"]
    return SpectraSet(
        SPECTRA, AXIS, labels, ["a", "b"] * 2, [False, False, True, True], restored=[1, 0, 0, 1]
    )


def test_round_trip_in_memory(data):
    for other in (data.to_dataset(), data.to_pandas(), data):
        assert_same(read(other), data)


def test_other_programs_see_the_numbers_and_the_mark(data, tmp_path):
    frame = pd.read_csv(data.save(tmp_path / "a.csv"))
    np.testing.assert_allclose(frame.iloc[:, 4:], SPECTRA)
    assert frame["synthetic"].tolist() == [False, False, True, True]
    np.testing.assert_array_equal(np.load(data.save(tmp_path / "a.NPZ"))["spectra"], SPECTRA)
    np.testing.assert_array_equal(
        np.stack(pd.read_parquet(data.save(tmp_path / "a.parquet")).spectrum), SPECTRA
    )


def test_a_formula_stays_text(data, tmp_path):
    with data.save(tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["label", "'=1+1", "-5", "α", "'+ve"]
    with zipfile.ZipFile(data.save(tmp_path / "a.xlsx")) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet
    assert "<f>" not in sheet


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".parquet"])
def test_the_same_data_gives_the_same_bytes(data, tmp_path, suffix):
    first, second = (data.save(tmp_path / f"{name}{suffix}") for name in "ab")
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_parts_are_written_as_the_whole_is(tmp_path, suffix):
    spectra = np.asfortranarray(np.random.default_rng(0).uniform(100, 200, (5, len(AXIS))))
    labels, doses = ["α", "b", "longer", "b", "c"], {"dose": np.arange(5) / 4}
    data = SpectraSet(spectra, AXIS, labels, list("xyxyx"), columns=doses)
    parts = (data[rows] for rows in (slice(2), slice(2, 3), slice(3, 5)))
    assert_same(read(writing.write_parts(parts, 5, tmp_path / f"parts{suffix}")), data)
    assert_same(read(data.save(tmp_path / f"whole{suffix}")), data)


def test_an_input_is_never_replaced(tmp_path):
    path = write(tmp_path / "lab" / "a.csv", wide())
    before = path.read_bytes()
    for source in (path, path.parent):
        with pytest.raises(DiffRamanError, match="is an input"):
            read(source)[:2].save(tmp_path / "lab" / ".." / "lab" / "a.csv")
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(data, tmp_path):
    path = data.save(tmp_path / "a.xlsx")
    before = path.read_bytes()
    with pytest.raises(DiffRamanError, match="at most 32,767 characters"):
        SpectraSet(SPECTRA, AXIS, [*LABELS[:3], "x" * 40_000]).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_bad_outputs_are_refused_early(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    write(tmp_path / "file", "")
    causes = {
        "a.pkl": "must end in",
        "a.xlsx": "pip install xlsxwriter",
        "file/a.csv": "cannot write",
    }
    for name, cause in causes.items():
        with pytest.raises(DiffRamanError, match=cause):
            check_output(tmp_path / name)


@pytest.mark.parametrize("suffix", [".npz", ".parquet"])
def test_a_later_format_asks_for_an_upgrade(data, tmp_path, monkeypatch, suffix):
    with monkeypatch.context() as later:
        later.setattr(writing, "FORMAT_VERSION", writing.FORMAT_VERSION + 1)
        path = data.save(tmp_path / f"a{suffix}")
    assert "upgrade" in refusal(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["Total", "SD", "mean"])
def test_a_last_spectrum_named_like_a_summary_stays(tmp_path, suffix, name):
    spectra = np.random.default_rng(0).uniform(100, 200, (4, 20))
    spectra[3] = spectra[:3].sum(axis=0) if name == "mean" else spectra[:3].mean(axis=0)
    data = SpectraSet(spectra, np.linspace(400, 1800, 20), ["a", "a", "b", name])
    assert_same(read(data.save(tmp_path / f"last{suffix}")), data)


@pytest.mark.parametrize("decimal", ".,")
def test_a_table_read_in_many_batches_keeps_every_cell_in_place(tmp_path, decimal):
    spectra = np.random.default_rng(0).uniform(100, 900, (400, 1000)).round(2)
    data = SpectraSet(spectra, np.arange(1000) + 400.5, np.resize(["a", "b", "c"], 400))
    data.to_pandas().to_csv(tmp_path / "large.csv", sep=";", decimal=decimal, index=False)
    assert_same(read(tmp_path / "large.csv"), data)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_any_table_is_written_as_pandas_reads_it(tmp_path, suffix):
    table = pd.DataFrame(
        {"α, β": ['say "x"', "a\tb\nc", None], "n": [1, 2, 3], "p": [1 / 3, np.nan, -2e-9]}
    ).assign(sure=[True, False, True])
    path = write_table(table, tmp_path / f"results{suffix}")
    if suffix == ".xlsx":
        found = pd.read_excel(path, engine="calamine")
    elif suffix == ".parquet":
        found = pd.read_parquet(path)
    else:
        found = pd.read_csv(path, sep="," if suffix == ".csv" else "\t")
    pd.testing.assert_frame_equal(found, table, check_dtype=False)


def test_a_formula_in_a_table_of_results_stays_text(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "@a"], "shift": [-5, 2]})
    assert as_csv(table) == "'=head,shift\n'=1+1,-5\n'@a,2\n"
    with zipfile.ZipFile(write_table(table, tmp_path / "a.xlsx")) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
