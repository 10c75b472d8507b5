"""Draw docs/images/wound.png and restored.png, from a model of ten raw spectra of each species.

python benchmarks/wound_picture.py [DATA]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from difframan import DiffRamanRestorePipeline, Preprocessing, read_spectra
from difframan.labels import label_members
from difframan.pipelines.restoration.plots import before_and_after
from difframan.plots import class_panels
from difframan.training import train_pipeline

IMAGES = Path(__file__).parents[1] / "docs/images"

data = Preprocessing(crop=(400, 3100))(read_spectra(sys.argv[1:] or "wound-bacteria"))
rng = np.random.default_rng(0)
shuffled = [rng.permutation(rows) for rows in label_members(data.labels)]
train, unseen = (
    data[np.concatenate([rows[part] for rows in shuffled])] for part in (slice(10), slice(10, 20))
)
pipeline = train_pipeline(train)

shown = train[np.isin(train.labels, ["C. striatum", "E. coli", "P. aeruginosa"])]
made = pipeline(shown.labels, generator=torch.Generator().manual_seed(0))
sources = {"real": (shown.spectra, shown.labels), "synthetic": (made.spectra, made.labels)}
figure = class_panels(data.wavenumbers, sources)
figure.supylabel("Raw counts", fontsize=10)
figure.savefig(IMAGES / "wound.png", dpi=90)

# Two dim, unseen spectra, of which the second loses its amide I band.
two = unseen[np.argsort(unseen.spectra.std(axis=1))[[2, 10]]]
mask = np.abs(data.wavenumbers - [[np.inf], [1660]]) < 50
restored = DiffRamanRestorePipeline.from_pipe(pipeline)(two, mask, find_faults=True)
before_and_after(restored).savefig(IMAGES / "restored.png", dpi=90)
