"""Draw docs/images/wound.png: ten raw spectra of each species, and what a model of them generates.

python benchmarks/wound_picture.py [DATA]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from difframan import read_spectra
from difframan.labels import label_members
from difframan.plots import class_panels
from difframan.training import train_pipeline

data = read_spectra(sys.argv[1] if len(sys.argv) > 1 else "wound-bacteria")
rng, members = np.random.default_rng(0), label_members(data.labels)
real = data[np.concatenate([rng.permutation(rows)[:10] for rows in members])]
made = train_pipeline(real)(None, 1000, generator=torch.Generator().manual_seed(0))
print(f"lowest count: {real.spectra.min():.0f} real, {made.spectra.min():.0f} synthetic")

sources = {"real": (real.spectra, real.labels), "synthetic": (made.spectra, made.labels)}
figure = class_panels(data.wavenumbers, sources)
for axes in figure.axes:
    axes.set_yscale("log")
figure.supylabel("Raw counts", fontsize=10)
figure.savefig(Path(__file__).parents[1] / "docs/images/wound.png", dpi=100)
