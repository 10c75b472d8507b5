"""Can a detector tell synthetic raw spectra from real ones that the generator never saw?

Each data set is halved, and a generator is trained on a few spectra of each half. A detector
learns "real or synthetic" in one half and is tested in the other, so it finds only the faults that
both generators have.

detection  area under the detector's ROC curve: 0.5 if it cannot tell, 1 if it always can
novelty    distance to the nearest training spectrum, over that of real spectra: 0 for copies
overshoot  % of synthetic spectra over a quarter taller than every real one of their class
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from filters import band_pass, crop, remove_spikes
from networks import cnn_logits
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from tables import Scores, as_frame, by_task, print_scores
from tasks import data_sets, draw_per_class, fit_pipeline, make_parser, seed_range

from difframan import SpectraSet

MIN_REAL, MAX_REAL = 40, 400  # spectra in each half that the synthetic ones are compared with

# (training spectra, the label of each spectrum wanted, seed) → synthetic spectra
Generator = Callable[[SpectraSet, np.ndarray, int], np.ndarray]
# (spectra, 1 for each synthetic one, other spectra) → how synthetic each of the others looks
Detector = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def difframan(train: SpectraSet, labels: np.ndarray, seed: int) -> np.ndarray:
    generator = torch.Generator().manual_seed(seed)
    return fit_pipeline(train, seed)(labels=labels.tolist(), generator=generator).spectra


def interpolation(train: SpectraSet, labels: np.ndarray, seed: int) -> np.ndarray:
    """As in SMOTE: a random point between two training spectra of the class."""
    rng = np.random.default_rng(seed)
    pairs = [rng.choice(np.flatnonzero(train.labels == k), 2, replace=False) for k in labels]
    return np.einsum("nk,nkp->np", rng.dirichlet([1, 1], len(labels)), train.spectra[pairs])


def gaussian(train: SpectraSet, labels: np.ndarray, seed: int) -> np.ndarray:
    """A normal distribution with the mean and the covariance of the class's training spectra."""
    rng, made = np.random.default_rng(seed), np.empty((len(labels), len(train.wavenumbers)))
    for label in np.unique(labels):
        own, wanted = remove_spikes(train.spectra[train.labels == label]), labels == label
        weights = rng.normal(size=(wanted.sum(), len(own))) / np.sqrt(len(own) - 1)
        made[wanted] = own.mean(axis=0) + weights @ (own - own.mean(axis=0))
    return made


def forest(spectra: np.ndarray, is_synthetic: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Extremely randomised trees on statistics of the texture."""
    trees = ExtraTreesClassifier(n_estimators=100, min_samples_leaf=2, random_state=0)
    trees.fit(_texture_features(spectra), is_synthetic)
    return trees.predict_proba(_texture_features(others))[:, 1]


def cnn(spectra: np.ndarray, is_synthetic: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A small network that finds its own features, in the noise, the bands and the background."""

    def channels(rows: np.ndarray) -> np.ndarray:
        smooth, background = gaussian_filter1d(rows, 2), gaussian_filter1d(rows, 24)
        return np.stack([rows - smooth, smooth - background, background], axis=1)

    train, test = channels(spectra), channels(others)
    centre = np.median(train, axis=0)
    scale = np.median(np.abs(train - centre), axis=(0, 2))[:, None]
    train, test = (np.arcsinh((rows - centre) / scale / 2) for rows in (train, test))
    return cnn_logits(train, is_synthetic, test, seed=0, steps=200) @ [-1, 1]


def _texture_features(spectra: np.ndarray) -> np.ndarray:
    """In six octaves × eight regions, the log power and the tails' weight; then the background."""
    pyramid = [spectra]
    for octave in range(6):
        pyramid.append(gaussian_filter1d(pyramid[0], 2**octave))
    details = [part for level in -np.diff(pyramid, axis=0) for part in np.array_split(level, 8, 1)]
    deviations = np.column_stack([part.std(axis=1) + 1e-12 for part in details])
    medians = np.column_stack([np.median(np.abs(part), axis=1) for part in details])
    background = np.column_stack([part.mean(axis=1) for part in np.array_split(pyramid[-1], 16, 1)])
    power = np.log(deviations)
    return np.hstack([power, power - power.mean(axis=1)[:, None], medians / deviations, background])


def _distance_to_training(spectra: np.ndarray, train: np.ndarray, axis: np.ndarray) -> float:
    distances = cdist(*(band_pass(rows, axis, (2, 60)) for rows in (spectra, train)), "correlation")
    return np.sqrt(np.nanmedian(np.nanmin(distances, axis=1)))


DETECTORS: dict[str, Detector] = {"forest": forest, "cnn": cnn}
PEERS: dict[str, Generator] = {"interpolation": interpolation, "gaussian": gaussian}


def score(
    data: SpectraSet,
    generator: Generator = difframan,
    detectors: tuple[str, ...] = ("forest",),
    shots: int = 10,
    seed: int = 0,
) -> Scores | None:
    """The measures for one data set, or None if it has too few spectra."""
    rng, labels, axis = np.random.default_rng(seed), data.labels, data.wavenumbers
    classes = np.unique(labels)
    alternate = [rng.permutation(np.flatnonzero(labels == label))[::2] for label in classes]
    first_half = np.isin(np.arange(len(data)), np.concatenate(alternate))
    # Generators are meant to leave cosmic rays out, so the detector must not see any.
    despiked = remove_spikes(data.spectra)
    max_height = pd.Series(np.ptp(despiked, axis=1)).groupby(labels).transform("max").to_numpy()

    halves, measures = [], []
    for number, half in enumerate([first_half, ~first_half]):
        train = draw_per_class(labels, shots, rng, among=half)
        unseen = draw_per_class(labels, MAX_REAL // len(classes), rng, among=half & ~train)
        if unseen.sum() < MIN_REAL:
            return None
        real = despiked[unseen]
        synthetic = remove_spikes(generator(data[train], labels[unseen], 2 * seed + number))
        halves.append((np.vstack([real, synthetic]), np.arange(2 * len(real)) // len(real)))
        ours, usual = (_distance_to_training(x, despiked[train], axis) for x in (synthetic, real))
        too_tall = np.ptp(synthetic, axis=1) > 1.25 * max_height[unseen]
        measures.append({"novelty": ours / usual, "overshoot": 100 * too_tall.mean()})
    for own, learnt_on, (spectra, is_synthetic) in zip(measures, halves, halves[::-1], strict=True):
        for name in detectors:
            found = DETECTORS[name](*learnt_on, spectra)
            own[f"detection, {name}"] = roc_auc_score(is_synthetic, found)
    return pd.DataFrame(measures).mean().sort_index().to_dict()


def make_realism_parser(description: str | None) -> argparse.ArgumentParser:
    parser = make_parser(description, seeds=1)  # each seed trains two generators
    parser.add_argument("--detectors", nargs="+", choices=DETECTORS, default=["forest"])
    return parser


def report(generators: dict[str, Generator], options: argparse.Namespace) -> None:
    """Print a table for each generator."""
    sets = dict(data_sets(options, crop))
    for title, generator in generators.items():
        results = {
            (name, seed): score(data, generator, options.detectors, options.shots, seed)
            for name, data in sets.items()
            for seed in seed_range(options)
        }
        scores = as_frame({key: own for key, own in results.items() if own})
        print_scores(f"Realism of {title}", scores, digits=2)
        means = by_task(scores)
        worst = dict(means.max()) | {"novelty": means["novelty"].min()}
        print("\nWorst set: " + "; ".join(f"{name} {value:.2f}" for name, value in worst.items()))


if __name__ == "__main__":
    parser = make_realism_parser(__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    report({"difframan": difframan} | {name: PEERS[name] for name in options.peers}, options)
