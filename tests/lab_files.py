"""A small simulated experiment, and ways to write it that owe nothing to the reader."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from difframan import DiffRamanError, read_spectra
from difframan.io import DataWarning

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="other people's measurements are not part of this repository"
)

AXIS = np.linspace(400.25, 1800, 200).round(2)
LABELS = ["E. coli", "E. coli", "S. aureus", "S. aureus"]
NAMES = ["s1", "s2", "s3", "s4"]


def band(axis, centre, width):
    return 1 / (1 + ((axis - centre) / (width / 2)) ** 2)


SPECTRA = (
    np.random.default_rng(0).normal(900, 40, (4, len(AXIS)))
    + 3000 * band(AXIS, 1004, 30)
    + 1500 * band(AXIS, 1450, 60)
).round(2)


def lines(rows, delimiter=",", decimal="."):
    def cell(value):
        return value if isinstance(value, str) else str(value).replace(".", decimal)

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def wide(labels=LABELS, axis=AXIS, spectra=SPECTRA):
    return [["label", *axis], *([label, *row] for label, row in zip(labels, spectra, strict=True))]


def tall():
    return [["Raman shift (cm-1)", *NAMES], *map(list, zip(AXIS, *SPECTRA, strict=True))]


def long():
    return [["sample", "label", "wavenumber", "intensity"]] + [
        [name, label, x, y]
        for name, label, row in zip(NAMES, LABELS, SPECTRA, strict=True)
        for x, y in zip(AXIS, row, strict=True)
    ]


def pairs(axis=AXIS, spectrum=SPECTRA[0]):
    return [list(pair) for pair in zip(axis, spectrum, strict=True)]


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else lines(content)).encode(encoding))
    return path


def read(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        return read_spectra(source, **options)


def refusal(source, **options):
    with pytest.raises(DiffRamanError) as caught:
        read(source, **options)
    return str(caught.value)


def notices(data):
    return "\n".join(data.notices)


def assert_spectra(data, spectra=SPECTRA, axis=AXIS):
    np.testing.assert_allclose(data.wavenumbers, axis, rtol=1e-6)
    np.testing.assert_allclose(data.spectra, np.atleast_2d(spectra), rtol=1e-6)
