import numpy as np
import pytest
from lab_files import SHARED, band, needs_shared, read

from difframan import DiffRamanError, Preprocessing, SpectraSet
from difframan.preprocessing import STANDARDS, calibrate


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (-9, 1), (6, 0.997), (-14, 1.004)])
@pytest.mark.parametrize("standard", ["polystyrene", "paracetamol", "cyclohexane"])
def test_calibration_finds_the_error(standard, offset, scale):
    axis = np.arange(300, 3200, 1.7)
    true = scale * axis + offset
    spectrum = sum(
        band(true, centre, 8) * (1 + index % 3) for index, centre in enumerate(STANDARDS[standard])
    )
    measured = SpectraSet(np.random.default_rng(0).normal(spectrum + axis / 900, 0.01), axis)
    line = calibrate(measured, standard)
    corrected = Preprocessing(calibration=(line.offset, line.scale))(measured)
    assert np.abs(corrected.wavenumbers - true).max() < 0.3
    with pytest.raises(DiffRamanError, match="does not look like"):
        calibrate(measured, "paracetamol" if standard != "paracetamol" else "polystyrene")


@needs_shared
@pytest.mark.parametrize("name", ["horiba/polystyrene_no_header.txt", "bwtek/polystyrene_532.txt"])
def test_real_polystyrene_is_calibrated(name):
    line = calibrate(read(SHARED / "formats" / name))
    assert line.bands >= 7
    assert line.residual < 2
