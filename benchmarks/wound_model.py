"""The quality in the card of the shipped model: its recipe, with a third of the spectra held out.

python benchmarks/wound_model.py [DATA]
"""

import sys

import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist, pdist

from difframan import DiffRamanClassifier, Preprocessing, SpectraSet, read_spectra
from difframan.labels import label_members
from difframan.training import Run, train_pipeline

CROP = Preprocessing(crop=(200, 4000))


def describe(data: SpectraSet, train: SpectraSet) -> np.ndarray:
    pairs = np.concatenate([pdist(data.spectra[rows]) for rows in label_members(data.labels)])
    nearest = cdist(data.spectra, train.spectra).min(axis=1)
    return np.array([np.median(x) for x in (pairs, np.abs(np.diff(data.spectra, 2)), nearest)])


def accuracy(train: SpectraSet, test: SpectraSet) -> float:
    classifier = DiffRamanClassifier(train.wavenumbers, random_state=0).fit(
        train.spectra, train.labels
    )
    return 100 * classifier.score(test.spectra, test.labels)


def trial(data: SpectraSet, seed: int) -> dict[str, float]:
    held_out = np.random.default_rng(seed).permutation(len(data)) % 3 == 0
    train, test = data[~held_out], data[held_out]
    pipe = train_pipeline(train, run=Run(seed))
    pipe.set_progress_bar_config(disable=True)
    made = pipe(None, 200, generator=torch.Generator().manual_seed(seed)).to_spectra_set()
    ratios = describe(made, train) / describe(test, train)
    return dict(zip(("spread", "texture", "novelty"), ratios, strict=True)) | {
        "real on real": accuracy(train, test),
        "real on synthetic": accuracy(train, made),
        "synthetic on real": accuracy(made, test),
    }


if __name__ == "__main__":
    wound = CROP(read_spectra(sys.argv[1] if len(sys.argv) > 1 else "wound-bacteria"))
    print(pd.DataFrame(trial(wound, seed) for seed in range(3)).agg(["mean", "std"]).T.round(2))
