"""How well do synthetic spectra match real ones, and how much do they help a small CNN?

The spectra are first treated as Bacteria-ID's were. Each method adds 200 rows per class to the
training spectra, and the CNN always gets the same number of steps.

accuracy  of the CNN, balanced, in %
lift      points over a CNN that is given copies of the training spectra instead
spread    distance between spectra of one class, over that of real test spectra
texture   roughness from point to point, likewise
novelty   distance to the nearest training spectrum, likewise
transfer  points that logistic regression gains from training on the synthetic spectra alone
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from filters import like_bacteria_id
from imblearn.over_sampling import SMOTE
from joblib import Memory
from networks import cnn_logits
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LogisticRegression
from tables import Scores, by_task, collect, mean_and_spread, print_scores, print_table
from tasks import Task, all_tasks, make_parser

from difframan import DiffRamanSampler

PER_CLASS = 200
Rows = tuple[np.ndarray, np.ndarray]  # spectra and their labels


def copies(task: Task) -> Rows:
    rows = np.arange(PER_CLASS * len(task.classes)) % len(task.train)
    return task.train.spectra[rows], task.train.labels[rows]


def perturbation(task: Task, strength: float) -> Rows:
    """Copies with a random blur, gain and noise. Strength 1 is the paper's data augmentation."""
    rng, (spectra, labels) = np.random.default_rng(task.seed), copies(task)
    sigmas = rng.uniform(0.01, 2, len(spectra))
    draws = strength * rng.uniform((-0.1, 0.01), (0.1, 0.05), (len(spectra), 2))
    blurred = np.array(list(map(gaussian_filter1d, spectra, sigmas)))
    return (1 + draws[:, :1]) * blurred + draws[:, 1:] * rng.normal(size=spectra.shape), labels


def smote(task: Task) -> Rows:
    counts = pd.Series(task.train.labels).value_counts()
    totals = {label: counts[label] + PER_CLASS for label in task.classes}
    neighbours = int(min(5, counts.min() - 1))
    sampler = SMOTE(sampling_strategy=totals, k_neighbors=neighbours, random_state=task.seed)
    spectra, labels = sampler.fit_resample(task.train.spectra, task.train.labels)
    return spectra[len(task.train) :], labels[len(task.train) :]


PEERS: dict[str, Callable[[Task], Rows]] = {
    "perturbation": partial(perturbation, strength=1),
    "strong-perturbation": partial(perturbation, strength=2),
    "smote": smote,
}
# Not rivals: no new information at all, and all the real spectra that training was denied.
CONTROLS: dict[str, Callable[[Task], Rows]] = {
    "copies": copies,
    "more-real": lambda task: (task.spare.spectra, task.spare.labels),
}


def cnn_accuracy(task: Task, added: Rows) -> float:
    """Of the CNN, trained on the task's training spectra and the `added` ones."""
    spectra = np.concatenate([task.train.spectra, added[0]])
    targets = np.searchsorted(task.classes, np.concatenate([task.train.labels, added[1]]))
    logits = cnn_logits(spectra, targets, task.test.spectra, task.seed)
    return task.accuracy(task.classes[logits.argmax(axis=1)])


def fidelity(task: Task, made: Rows) -> Scores:
    """Spread, texture, novelty and transfer."""
    train = task.train.spectra
    mean = train.mean(axis=0)
    deviation = (train - mean).std()

    def statistics(spectra: np.ndarray, labels: np.ndarray) -> pd.Series:
        samples = {
            "spread": np.hstack([pdist(spectra[labels == k]) for k in np.unique(labels)]),
            "texture": np.abs(np.diff(spectra, n=2)),
            "novelty": cdist(spectra, train).min(axis=1),
        }
        return pd.Series({name: np.median(values) for name, values in samples.items()})

    def linear_accuracy(spectra: np.ndarray, labels: np.ndarray) -> float:
        model = LogisticRegression(max_iter=500).fit((spectra - mean) / deviation, labels)
        return task.accuracy(model.predict((task.test.spectra - mean) / deviation))

    ratios = statistics(*made) / statistics(task.test.spectra, task.test.labels)
    transfer = linear_accuracy(*made) - linear_accuracy(train, task.train.labels)
    return ratios.to_dict() | {"transfer": transfer}


def score_peer(task: Task, name: str) -> Scores:
    rows = (PEERS | CONTROLS)[name](task)
    return {"accuracy": cnn_accuracy(task, rows)} | fidelity(task, rows)


def score_difframan(task: Task, **settings: object) -> Scores:
    """The CNN gets the sampler's rows. The other measures are of the pipeline's plain output."""
    sampler = DiffRamanSampler(
        wavenumbers=task.wavenumbers, n_per_class=PER_CLASS, random_state=task.seed, **settings
    )
    spectra, labels = sampler.fit_resample(task.train.spectra, task.train.labels, **task.fit_params)
    added = spectra[len(task.train) :], labels[len(task.train) :]
    wanted = task.classes.repeat(PER_CLASS)
    generator = torch.Generator().manual_seed(task.seed)
    plain = sampler.pipeline_(labels=wanted.tolist(), generator=generator).spectra
    return {"accuracy": cnn_accuracy(task, added)} | fidelity(task, (plain, wanted))


def report(results: dict[str, pd.DataFrame]) -> None:
    accuracy = pd.DataFrame({name: scores["accuracy"] for name, scores in results.items()})
    lift = accuracy.sub(accuracy["copies"], axis=0)
    print_scores("Accuracy of the CNN, in %", accuracy)
    print_scores("difframan beside real spectra", results["difframan"].iloc[:, 1:], digits=2)

    def summary(name: str) -> list[str]:
        means, by_seed = by_task(results[name]), results[name].groupby("seed").mean()
        return [
            name,
            mean_and_spread(lift[name].groupby("seed").mean()),
            *(f"{(means[measure] - 1).abs().mean():.2f}" for measure in ("spread", "texture")),
            f"{means['novelty'].min():.2f}",
            mean_and_spread(by_seed["transfer"]),
        ]

    header = ["method", "lift", "spread error", "texture error", "lowest novelty", "transfer"]
    print_table("All tasks together", header, map(summary, results))
    if peers := [name for name in results if name in PEERS]:
        peer = by_task(lift)[peers].mean().idxmax()
        lead = mean_and_spread((accuracy["difframan"] - accuracy[peer]).groupby("seed").mean())
        print(f"\ndifframan less the strongest peer, {peer}: {lead} points.")


if __name__ == "__main__":
    parser = make_parser(__doc__)
    others = [*PEERS, "more-real"]
    parser.add_argument("--peers", nargs="*", choices=others, default=others)
    parser.add_argument("--replicates", action="store_true", help="test on held-out replicates")
    parser.add_argument("--unlabelled", action="store_true", help="give fit the spare spectra")
    parser.add_argument("--cache", metavar="DIR", help="keep the peers' scores here between runs")
    options = parser.parse_args()
    tasks = list(all_tasks(options, like_bacteria_id, options.replicates))
    cached = Memory(options.cache, verbose=0).cache(score_peer)
    peers = {n: collect(partial(cached, name=n), tasks) for n in ["copies", *options.peers]}
    report({"difframan": collect(score_difframan, tasks)} | peers)
