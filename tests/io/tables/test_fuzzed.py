"""What fuzzing the table reader found, each cut down to its cause."""

import tracemalloc

import numpy as np
import pytest
from lab_files import AXIS, SPECTRA, assert_spectra, lines, pairs, read, refusal, wide, write

from difframan.io.tables import sheet


@pytest.fixture
def file(tmp_path):
    return lambda content: write(tmp_path / "data.csv", content)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines([[-1e308, 1]] * 20 + [[1e308, 2]] * 20), "peak list"),
        (lines(pairs(np.linspace(-1, 1, 200) * 1e308)), "cannot be Raman shifts"),
        ("cm-1,cm-1,y\n400.25,400.25,908.1\n407.28,407.28,897.85\n", "peak list"),
        (f"shift,y,{'shift ' * 900}\n" + lines([[x, y, x] for x, y in pairs()]), "no intensities"),
    ],
    ids=range(4),
)
def test_a_refusal_is_short_and_names_a_cause(file, text, cause):
    message = refusal(file(text))
    assert cause in message and "cannot be read" not in message and len(message) < 1000


def test_a_last_line_of_unseen_characters_is_passed_over(file):
    assert_spectra(read(file(lines(pairs()) + "\x0c\n")), SPECTRA[0])


def test_one_runaway_cell_takes_no_gigabyte(file):
    labels = ["x" * 500_000] + ["a"] * 499
    path = file(wide(labels, AXIS[:20], np.resize(SPECTRA[:, :20], (500, 20))))
    tracemalloc.start()
    message, (_, peak) = refusal(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "500,000 characters" in message and peak < 2**26


@pytest.mark.parametrize(
    "rows",
    [
        [["5"] * 300, ["w"] * 300] * 2 + [["5"] * 300] * 3,
        [["shift", "intensity"] * 150] + [[x, y] * 150 for x, y in pairs()[:20]],
    ],
    ids=["words between numbers", "an axis for each spectrum"],
)
def test_a_wide_line_is_not_read_again_for_each_of_its_cells(file, monkeypatch, rows):
    cleaned = []
    monkeypatch.setattr(sheet, "unescape", lambda cell: cleaned.append(cell) or cell)
    try:
        read(file(rows))
    except ValueError as error:
        assert "axis" in str(error)
    assert 0 < len(cleaned) < 20 * 300


def test_a_total_that_takes_in_the_shift_is_no_spectrum(file):
    assert_spectra(read(file([*wide(), ["Total", *(SPECTRA.sum(0) + AXIS)]])))


def test_a_large_class_named_like_a_summary_stays(file):
    spectra = np.random.default_rng(0).uniform(100, 999, (400, 20)).round(1)
    data = read(file(wide(["A"] * 200 + ["SD"] * 200, AXIS[:20], spectra)))
    assert_spectra(data, spectra, AXIS[:20])
