import numpy as np
import pandas as pd
import pytest

from difframan import DiffRamanError
from difframan.identification.composition import Composition
from difframan.identification.confidence import Predictions
from difframan.identification.groupings import groupings_from
from difframan.identification.verdicts import Verdicts

CLASSES = np.array(["007", "E. coli 1", "NA", "α-hämolytisch"])
ROWS = [
    ("007", "TZP"),
    ("E. coli 1", "Meropenem"),
    ("NA", "TZP"),
    ("α-hämolytisch", "Penicillin G"),
]
GROUPS = [group for _, group in ROWS]


def lines(mark=",", end="\n", rows=ROWS):
    return "".join(mark.join(row) + end for row in rows)


def test_a_sample_is_the_mean_of_its_known_spectra_and_unknown_if_most_are():
    def sample(first, unknown):
        ones = np.ones(3)
        return Predictions(
            np.c_[first, 1 - np.array(first)], ones, np.bool(unknown), ones, 0 * ones
        )

    samples = [sample([0.9, 0.3, 0], [0, 0, 1]), sample([0.5, 0.2, 0.2], [1, 1, 0])]
    verdicts = Verdicts.of_samples(
        samples, [Composition(np.eye(3)[[2, 2, 2]], np.r_[0], False, 3)] * 2
    )
    found = verdicts.table(np.array(["a", "b"]), {}, 0.35)
    assert found["short_list"].tolist() == ["a | b", "b"]
    assert found["prediction"].tolist() == ["a", "unknown"]
    assert found["probability"].tolist() == pytest.approx([0.6, 0.7])
    counts = found[["spectra", "agreeing", "unknown_spectra"]]
    assert counts.to_numpy().tolist() == [[3, 1, 1], [3, 1, 2]]


def test_a_group_wins_by_the_sum_of_its_classes():
    verdicts = Verdicts(np.array([[0.3, 0.4, 0.3, 0]] * 2), np.ones(2), np.array([False, True]))
    found = verdicts.table(CLASSES, groupings_from(dict(ROWS), CLASSES), 0.1)
    assert found["prediction"].tolist() == ["E. coli 1", "unknown"]
    assert found["group"].tolist() == ["TZP", "unknown"]
    assert found["group_probability"][0] == pytest.approx(0.6)


@pytest.mark.parametrize(
    "content",
    [
        lines().encode(),
        ("isolate,treatment\n" + lines()).encode("utf-8-sig"),
        ("isolate;treatment\r\n" + lines(";", ";;\r\n") + ";;\r\n").encode(),
        ("isolate\ttreatment\r\n" + lines("\t", "\r\n")).encode("utf-16"),
        ("Our treatments\n\nisolate,treatment\n" + lines(end="\n\n") + "checked in May\n").encode(),
        ("sep=;\nisolate;treatment\n" + lines(";")).encode(),
        ("treatment,isolate\n" + lines(rows=[row[::-1] for row in ROWS])).encode(),
        lines(" , ").replace("E. coli 1", "e.coli 1").replace("NA , TZP", "NA,tzp").encode(),
        (lines() + "another,TZP\n" + lines()).encode(),
        pd.DataFrame(ROWS, columns=["isolate", "treatment"]).to_csv(quoting=1).encode(),
    ],
)
def test_tables_read_as_people_save_them(tmp_path, content):
    (tmp_path / "groups.csv").write_bytes(content)
    (groups,) = groupings_from(tmp_path / "groups.csv", CLASSES).values()
    assert groups.tolist() == GROUPS


def test_a_workbook_gives_a_grouping_for_each_column_and_blanks_stand_for_themselves(tmp_path):
    frame = pd.DataFrame({"isolate": CLASSES, "drug": GROUPS, "mrsa": ["MRSA", "", "MSSA", ""]})
    frame.to_excel(tmp_path / "groups.xlsx", index=False)
    found = groupings_from(tmp_path / "groups.xlsx", CLASSES)
    assert found["drug"].tolist() == GROUPS
    assert found["mrsa"].tolist() == ["MRSA", "E. coli 1", "MSSA", "α-hämolytisch"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines().replace("coli", "colli"), "no class E. colli 1, and E. coli 1 got no group"),
        (lines().replace("007", "7"), "007"),
        (lines(rows=ROWS[1:]).replace("coli", "colli"), "no class E. colli 1"),
        (lines() + "NA,Meropenem\n", "NA is in two groups"),
        ("x,y\nu,v\n", "no column names"),
        ("007\nNA\n", "a column of their groups"),
        ("", "empty"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    (tmp_path / "groups.csv").write_text(text, encoding="utf-8")
    with pytest.raises(DiffRamanError, match=rf"groups\.csv: .*{message}"):
        groupings_from(tmp_path / "groups.csv", CLASSES)
