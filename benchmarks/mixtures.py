"""How well is the composition of a sample estimated from 40 of its spectra?

Thirty samples are put together from test spectra, ten each with one, two and three classes. In a
"map", every spectrum is a measured one of a single class. In a "blend", every spectrum is a
computed mixture of measured ones, which are first scaled to equally strong bands. The error is the
% of the sample that is given to a wrong class. Sets with under four classes are passed over.

The peers are counting the calls of logistic regression, and non-negative least squares (NNLS) of
the sample's mean spectrum on the class means.
"""

import numpy as np
from filters import fingerprint_bands, unit_fingerprint
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression
from tables import Scores, collect, print_error_ratio, print_scores
from tasks import Task, all_tasks, make_parser

from difframan import DiffRamanClassifier

SAMPLES, SPECTRA_PER_SAMPLE, MIN_CLASSES = 30, 40, 4
KINDS = ("map", "blend")


def make_samples(task: Task, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The spectra, sample after sample, and the true fractions, shape (SAMPLES, classes)."""
    rng, test = np.random.default_rng(task.seed), task.test
    targets = np.searchsorted(task.classes, test.labels)
    strength = fingerprint_bands(test.spectra, task.wavenumbers).std(axis=1)
    samples, fractions = [], np.zeros((SAMPLES, len(task.classes)))
    for sample in range(SAMPLES):
        ids = rng.permutation(np.unique(targets))[: sample % 3 + 1]
        shares = np.broadcast_to(rng.dirichlet([2] * len(ids)), (SPECTRA_PER_SAMPLE, len(ids)))
        if kind == "map":
            shares = rng.multinomial(1, shares[0], SPECTRA_PER_SAMPLE)
        rows = np.transpose([rng.choice(np.flatnonzero(targets == k), len(shares)) for k in ids])
        weights = np.broadcast_to((shares / strength[rows])[..., None], test.spectra[rows].shape)
        samples.append(np.average(test.spectra[rows], axis=1, weights=weights))
        fractions[sample, ids] = shares.mean(axis=0)
    return np.vstack(samples), fractions


def misplaced(estimates: np.ndarray, fractions: np.ndarray) -> float:
    """The mean total variation distance, in percent."""
    estimates = np.maximum(estimates, 1e-12)
    estimates /= estimates.sum(axis=1)[:, None]
    return 100 * np.abs(estimates - fractions).sum() / 2 / len(fractions)


def peer_estimates(task: Task, spectra: np.ndarray) -> dict[str, np.ndarray]:
    train, rows = (unit_fingerprint(own, task.wavenumbers) for own in (task.train.spectra, spectra))
    targets = np.searchsorted(task.classes, task.train.labels)
    one_hot = np.eye(len(task.classes))
    calls = one_hot[LogisticRegression(max_iter=500).fit(train, targets).predict(rows)]
    class_means = train.T @ one_hot[targets] / np.bincount(targets)
    sample_means = rows.reshape(SAMPLES, SPECTRA_PER_SAMPLE, -1).mean(axis=1)
    return {
        "counting": calls.reshape(SAMPLES, SPECTRA_PER_SAMPLE, -1).mean(axis=1),
        "NNLS": np.array([nnls(class_means, mean)[0] for mean in sample_means]),
    }


def difframan_estimates(classifier: DiffRamanClassifier, spectra: np.ndarray) -> np.ndarray:
    names = [f"sample {number:02}" for number in range(SAMPLES)]
    table = classifier.composition(spectra, samples=np.repeat(names, SPECTRA_PER_SAMPLE))
    fractions = table.set_index(["sample", "class"])["fraction"].unstack()
    return fractions.loc[names, classifier.classes_].to_numpy(float)


def score(task: Task) -> Scores:
    classifier, scores = task.fit_classifier(), {}
    for kind in KINDS:
        spectra, fractions = make_samples(task, kind)
        ours = {"difframan": difframan_estimates(classifier, spectra)}
        for name, estimates in (ours | peer_estimates(task, spectra)).items():
            scores[f"{kind}: {name}"] = misplaced(estimates, fractions)
    return scores


if __name__ == "__main__":
    tasks = all_tasks(make_parser(__doc__).parse_args())
    scores = collect(score, (task for task in tasks if len(task.classes) >= MIN_CLASSES))
    for kind in KINDS:
        errors = scores.filter(like=f"{kind}: ").rename(columns=lambda name: name.split(": ")[1])
        print_scores(f"Misplaced in a {kind}, in %", errors)
        print_error_ratio(errors + 1)  # or a task with almost no error would rule the ratio
