import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from identification.cultures import AXIS, cultures

from difframan import DiffRamanClassifier, DiffRamanError, SpectraSet
from difframan.identification.samples import positions_of, samples_of

NEW = cultures(60, seed=1)
A, B, C = NEW.spectra.reshape(3, 60, -1)


def blend(*parts):
    """Each spectrum is a weighted sum of pure ones, whose bands are first made equally strong."""
    band, beside = AXIS.searchsorted([1004, 960])
    return sum(share * rows / (rows[:, [band]] - rows[:, [beside]]) for share, rows in parts)


@pytest.mark.parametrize(
    ("spectra", "wanted", "share_of"),
    [
        (A, [1, 0, 0, 0], "spectra"),
        (np.r_[A[:15], C[:45]], [0.25, 0, 0.75, 0], "spectra"),
        (np.r_[B[:30], cultures(30, markers={"d": 930}).spectra], [0, 0.5, 0, 0.5], "spectra"),
        (blend((0.7, A), (0.3, B)), [0.7, 0.3, 0, 0], "signal"),
        (blend((0.2, A), (0.3, B), (0.5, C)), [0.2, 0.3, 0.5, 0], "signal"),
        (np.ones((60, len(AXIS))), [0, 0, 0, 1], "spectra"),
    ],
    ids=["pure", "map", "untrained", "blend", "blend of three", "blank"],
)
def test_fractions_and_intervals_hold_the_truth(classifier, spectra, wanted, share_of):
    found = classifier.composition(spectra)
    assert found["class"].tolist() == ["a", "b", "c", "unknown"]
    assert found["fraction"].sum() == pytest.approx(1)
    assert found["fraction"].tolist() == pytest.approx(wanted, abs=0.06)
    assert ((found["low"] <= wanted) & (wanted <= found["high"])).all()
    assert (found["high"] - found["low"]).max() < 0.35
    assert set(found["share_of"]) == {share_of}


def test_a_blend_is_found_among_many_classes():
    markers = {f"k{k}": 560 + 90 * k for k in range(12)}
    classifier = DiffRamanClassifier().fit(cultures(6, markers=markers))
    pure = cultures(20, markers=markers, seed=1).spectra.reshape(12, 20, -1)
    found = classifier.composition(blend((0.6, pure[2]), (0.4, pure[9]))).set_index("class")
    assert found["fraction"][["k2", "k9"]].tolist() == pytest.approx([0.6, 0.4], abs=0.08)


def test_a_sample_s_result_does_not_depend_on_the_others_or_on_their_order(classifier):
    spectra = np.tile(NEW.spectra, (3, 1))
    samples = np.random.default_rng(0).choice(list("xyz"), len(spectra))
    together = classifier.composition(spectra, samples).query("sample == 'y'")
    alone = classifier.composition(spectra[samples == "y"])
    np.testing.assert_allclose(together["fraction"], alone["fraction"], atol=1e-5)


def test_a_sample_is_mixed_where_one_name_would_be_wrong(classifier):
    spectra = np.r_[A[:40], A[:20], C[:20], blend((0.5, A), (0.5, B))[:40]]
    found = classifier.identify(
        spectra, samples=np.repeat(["pure", "map", "blend"], 40), grouping={"a": "x", "b": "x"}
    )
    assert found["prediction"].tolist() == ["a", "mixed", "mixed"]
    assert found["group"].tolist() == ["x", "mixed", "x"]
    assert sorted(found["parts"][1].split()[::3]) == ["a", "c"]


def test_a_large_map_needs_less_memory_than_its_spectra(classifier):
    many = cultures(8000, seed=2)
    tracemalloc.start()
    found = classifier.composition(many.spectra)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.spectra.nbytes
    assert found["fraction"].tolist() == pytest.approx([1 / 3] * 3 + [0], abs=0.01)


def test_the_map_is_to_scale_in_the_colours_of_the_bars_and_grey_where_unknown(classifier):
    y, x = np.divmod(np.arange(60), 10)
    spectra = np.r_[A[:30], B[:20], np.ones((10, len(AXIS)))]
    data = SpectraSet(spectra, AXIS, columns={"X (µm)": 2.0 * x, "Y (µm)": 5.0 * y})
    picture, bars = classifier.plot_composition(data).axes
    image = picture.collections[0].get_array()[..., :3]
    assert (picture.get_aspect(), picture.get_xlim(), picture.get_ylim()) == (
        1,
        (-1, 19),
        (-2.5, 27.5),
    )
    for rows, bar in ((slice(3), 0), (slice(3, 5), 1), (slice(5, 6), 3)):
        colour = bars.patches[bar].get_facecolor()[:3]
        np.testing.assert_allclose(np.ma.median(image[rows], axis=(0, 1)), colour, atol=0.15)
    assert positions_of(NEW) is None


@pytest.mark.parametrize(
    ("labels", "columns", "wanted", "what"),
    [
        (None, {"file": "AABB", "name": "1212"}, "A A B B", "a file"),
        ("mmmm", {"file": "AABB"}, "A A B B", "a file"),
        ("ppqq", {"file": "ABCD"}, "p p q q", "a value of 'label'"),
        (None, {"Sample No": [7, 7, 8, 8]}, "7 7 8 8", "a value of 'Sample No'"),
        (None, {"file": "AABB", "sample": [1, 2, 1, 2]}, "A/1 A/2 B/1 B/2", "'file' and 'sample'"),
        (None, {"file": "AABB", "Patient": [1, 2, 1, 2]}, "1 2 1 2", "'Patient'"),
        ("ppqq", {"file": ["p/1", "p/2", "q/1", "q/2"]}, "p p q q", "a folder"),
        (
            "mmmm",
            {"file": [f"monday/{n}" for n in "abcd"]},
            "monday/a monday/b monday/c monday/d",
            "a file",
        ),
        (None, {"file": ["rat1_a", "rat1_b", "Rat 2", "rat2-b"]}, "rat1 rat1 rat2 rat2", "names"),
        (None, {"file": "AABB", "sample": ["S1", "S2"] * 2}, "A/S1 A/S2 B/S1 B/S2", "'file' and"),
        (None, {"file": "AABB", "sample": ["Scan 1", "Scan 2"] * 2}, "A A B B", "a file"),
        (None, {"file": "ABCD", "sample": ["S1", "S1", "S2", "S2"]}, "S1 S1 S2 S2", "'sample'"),
        (None, {"file": "AABB", "sample": ["S1"] * 4}, "S1 S1 S1 S1", "'sample'"),
        (None, {}, "all all all all", "all the spectra"),
    ],
)
def test_what_a_sample_is_taken_to_be(labels, columns, wanted, what):
    columns = {name: list(values) for name, values in columns.items()}
    samples, said = samples_of(SpectraSet(A[:4], AXIS, labels and list(labels), columns=columns))
    assert [name.replace(" ", "") for name in samples] == wanted.split()
    assert what in said


@pytest.mark.parametrize("form", ["{} (µm)", "{}_coord", "Pos{}", "{} [micron]", "Stage {}"])
def test_positions_are_found_by_their_usual_names(form):
    columns = {form.format("Y"): [0, 0, 2, 2], form.format("X"): [0, 1, 0, 1], "xy": [5] * 4}
    positions = positions_of(SpectraSet(A[:4], AXIS, columns=columns))
    assert positions.tolist() == [[0, 0], [1, 0], [0, 2], [1, 2]]


def test_samples_may_be_named_by_a_column_and_must_be_complete(classifier):
    data = replace(NEW, columns={"well": NEW.labels})
    assert classifier.identify(data, samples="well")["prediction"].tolist() == list("abc")
    with pytest.raises(DiffRamanError, match="Spectrum 2 belongs to no sample"):
        classifier.composition(A[:2], ["x", None])
