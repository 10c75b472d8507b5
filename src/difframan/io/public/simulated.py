"""A seeded simulator of single-cell Raman spectra, shaped like Bacteria-ID.

A cell is a mixture of biomolecules, each a set of bands. Families, isolates, replicates and cells
differ in how much of each they hold and in the heights of single bands.
"""

import numpy as np

from ...errors import check_integer
from ..spectra_set import SpectraSet

# Band position in cm⁻¹ → relative height, from the usual assignments for bacteria.
BIOMOLECULES = {
    "protein": {
        **{621: 0.15, 643: 0.15, 758: 0.2, 828: 0.15, 853: 0.3, 936: 0.25, 1004: 1.0, 1032: 0.3},
        **{1126: 0.25, 1208: 0.2, 1248: 0.5, 1337: 0.5, 1450: 0.9, 1606: 0.2, 1662: 1.0},
    },
    "nucleic acid": {668: 0.15, 725: 0.3, 783: 0.6, 811: 0.25, 1096: 0.3, 1482: 0.25, 1575: 0.4},
    "lipid": {717: 0.1, 1063: 0.15, 1301: 0.3, 1440: 0.45, 1656: 0.2, 1740: 0.08},
    "carbohydrate": {480: 0.15, 540: 0.12, 897: 0.1, 1045: 0.15, 1083: 0.15, 1378: 0.1},
    "cytochrome": {749: 0.15, 1128: 0.1, 1312: 0.1, 1585: 0.15},
    "carotenoid": {1007: 0.03, 1157: 0.1, 1521: 0.12},
}
SHARP_BANDS = (621, 643, 725, 749, 1004, 1032)
# The family of each isolate, grouped as Bacteria-ID's 30 are.
FAMILIES = (0, 0, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 3, 3, *[4] * 5, 1, 4, 4, 1, *[5] * 7)
REPLICATES = 4


def simulate(
    per_class: int = 40, *, classes: int = 30, points: int = 1000, raw: bool = False, seed: int = 0
) -> SpectraSet:
    """Simulate `per_class` cells of each of `classes` isolates, spread over four replicates.

    Spectra have their background removed and span 0..1, as Bacteria-ID's do. With `raw`, they are
    detector counts. `seed` draws other replicates and cells of the same isolates.
    """
    per_class, classes = check_integer(per_class, "per_class"), check_integer(classes, "classes")
    points = check_integer(points, "points", minimum=16)
    rng = np.random.default_rng(seed)
    bands = [
        (molecule, position, height)
        for molecule, heights in enumerate(BIOMOLECULES.values())
        for position, height in heights.items()
    ]
    molecules, positions, heights = map(np.array, zip(*bands, strict=True))
    widths = np.where(np.isin(positions, SHARP_BANDS), 4, np.where(positions > 1230, 14, 8))

    def vary(source: np.random.Generator, count: int, amount: float, band: float) -> np.ndarray:
        """Log factors on each band: one shared by its molecule, and one of its own."""
        draws = source.normal(size=(count, len(BIOMOLECULES) + len(bands)))
        return amount * draws[:, molecules] + band * draws[:, len(BIOMOLECULES) :]

    nature = np.random.default_rng(1928)
    families = vary(nature, max(FAMILIES) + 1, 0.15, 0.08)
    isolates = families[np.resize(FAMILIES, classes)] + vary(nature, classes, 0.07, 0.056)
    isolate = np.repeat(np.arange(classes), per_class)
    replicate = np.tile(np.arange(per_class) % REPLICATES, classes)
    culture = vary(rng, classes * REPLICATES, 0.05, 0.03)[isolate * REPLICATES + replicate]
    amounts = heights * np.exp(isolates[isolate] + culture + vary(rng, len(isolate), 0.1, 0.04))

    wavenumbers = np.linspace(382, 1792, points)
    signal = np.empty((len(isolate), points))
    for day, miscalibration in enumerate(rng.normal(0, 0.4, REPLICATES)):
        distance = (wavenumbers + miscalibration - positions[:, None]) / widths[:, None]
        pseudo_voigt = 0.5 * (np.exp(-np.log(2) * distance**2) + 1 / (1 + distance**2))
        signal[replicate == day] = amounts[replicate == day] @ pseudo_voigt

    across = np.linspace(-1, 1, points)
    brightness, glow, slope = rng.lognormal(0, 0.25, (3, len(isolate), 1))
    fluorescence = 500 * glow * np.exp(-0.5 * slope * across)
    counts = rng.poisson(600 * brightness * signal + fluorescence).astype(float)
    if not raw:
        trend = np.linalg.qr(np.vander(across, 3)).Q
        counts -= (counts - 600 * brightness * signal) @ trend @ trend.T
        counts = (counts - counts.min(1, keepdims=True)) / np.ptp(counts, axis=1, keepdims=True)
    digits = len(str(max(classes - 1, 10)))
    return SpectraSet(
        counts.astype(np.float32),
        wavenumbers,
        labels=np.array([f"simulated-{index:0{digits}}" for index in range(classes)])[isolate],
        groups=np.char.add("day", (replicate + 1).astype(str)),
    )
