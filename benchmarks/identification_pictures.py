"""Draw docs/images/map.png and bands.png, with a classifier of ten wound spectra per species.

python benchmarks/identification_pictures.py [DATA]

The map is put together from measured spectra that the classifier has not seen: two colonies on a
lawn of a third species, and an empty corner, which is simulated noise.
"""

import sys
from pathlib import Path

import numpy as np

from difframan import DiffRamanClassifier, SpectraSet, read_spectra
from difframan.labels import label_members

IMAGES = Path(__file__).parents[1] / "docs/images"

data = read_spectra(sys.argv[1] if len(sys.argv) > 1 else "wound-bacteria")
rng = np.random.default_rng(0)
members = [rng.permutation(rows) for rows in label_members(data.labels)]
classifier = DiffRamanClassifier(random_state=0).fit(
    data[np.concatenate([m[:10] for m in members])]
)
coli, aeruginosa, aureus = (
    next(k for k, name in enumerate(classifier.classes_) if part in name.lower())
    for part in ("coli", "aeruginosa", "aureus")
)
classifier.plot_contrast(*classifier.classes_[[coli, aureus]]).savefig(
    IMAGES / "bands.png", dpi=100
)

y, x = 2.0 * np.array(np.divmod(np.arange(48 * 30), 48))
species = np.where(np.hypot(x - 30, y - 28) < 21, aureus, aeruginosa)
species[np.hypot(x - 72, y - 16) < 12] = coli
spectra = data.spectra[[rng.choice(members[k][10:]) for k in species]]
empty = x + y > 128
spectra[empty] = rng.normal(np.median(spectra), 5, spectra[empty].shape)
columns = {"x": x, "y": y, "sample": np.full(len(x), "A map put together from measured spectra")}
figure = classifier.plot_composition(SpectraSet(spectra, data.wavenumbers, columns=columns))
figure.savefig(IMAGES / "map.png", dpi=100)
