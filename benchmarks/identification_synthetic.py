"""Would synthetic spectra make the classifier better? Each use stands beside the default.

accuracy    The discriminants also learn from 20 synthetic spectra per class.
separation  As in trust.py, with one class left out. A logistic regression learns the confidence
            from synthetic other days (the sampler's style) and other classes (two classes blended).
map, blend  % misplaced, as in mixtures.py. A small network learns a sample's composition from the
            classifier's outputs on 900 samples that are made of synthetic spectra.
"""

import warnings
from dataclasses import replace

import numpy as np
import torch
from mixtures import KINDS, MIN_CLASSES, SAMPLES, difframan_estimates, make_samples, misplaced
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPRegressor
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, fit_pipeline, make_parser

from difframan import SpectraSet
from difframan.identification.composition import class_shares
from difframan.identification.discriminant import Discriminant
from difframan.identification.views import features
from difframan.pipelines.style import FOR_TRAINING

ROUNDS = 15  # of 30 maps and 30 blends


def generate(pipeline, task: Task, count: int, **style) -> SpectraSet:
    labels, generator = task.classes.repeat(count), torch.Generator().manual_seed(task.seed)
    spectra = pipeline(labels, generator=generator, **style).spectra
    return SpectraSet(spectra, task.wavenumbers, labels)


def outputs(classifier, spectra: np.ndarray):
    return classifier.ensemble_(classifier.preprocessor_(spectra))


def accuracy(task: Task, classifier, made: SpectraSet) -> Scores:
    ensemble, labels = classifier.ensemble_, np.r_[task.train.labels, made.labels]
    spectra = classifier.preprocessor_(np.r_[task.train.spectra, made.spectra])
    seen = features(ensemble.views, ensemble.shifts, spectra)
    models = [Discriminant.fit(rows, np.searchsorted(task.classes, labels)) for rows in seen]
    test = classifier.preprocessor_(task.test.spectra)
    return {
        f"accuracy{name}": task.accuracy(task.classes[own(test).logits.argmax(axis=1)])
        for name, own in {
            "": ensemble,
            ", synthetic": replace(ensemble, discriminants=models),
        }.items()
    }


def separation(task: Task) -> Scores:
    left_out = task.classes[task.seed % len(task.classes)]
    task = replace(task, train=task.train[task.train.labels != left_out])
    classifier, pipeline = task.fit_classifier(), fit_pipeline(task.train, task.seed)

    def described(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found, novelty = outputs(classifier, spectra), classifier.confidence_.novelty
        margin = np.log1p(np.diff(np.sort(found.logits))[:, -1])
        columns = [margin, novelty.outlier_scores(found).clip(-5, 5), novelty.relative_noise(found)]
        return np.transpose(columns), task.classes[found.logits.argmax(axis=1)]

    days = generate(pipeline, task, 60, **FOR_TRAINING)
    others = generate(pipeline, task, 20, blend_with=np.roll(task.classes, 1).repeat(20), blend=0.5)
    rows, names = described(np.r_[days.spectra, others.spectra])
    learnt = LogisticRegression().fit(rows, names == np.r_[days.labels, [""] * len(others)])
    table, (rows, names) = classifier.identify(task.test.spectra), described(task.test.spectra)
    right = names == task.test.labels
    return {
        "separation": 100 * roc_auc_score(right, table["probability"]),
        "separation, synthetic": 100 * roc_auc_score(right, learnt.decision_function(rows)),
    }


def composition(task: Task, classifier, made: SpectraSet) -> Scores:
    def described(spectra: np.ndarray) -> np.ndarray:
        """A row for each sample and class."""
        rows = []
        for logits in np.split(outputs(classifier, spectra).logits, SAMPLES):
            probabilities, scaled = softmax(logits, axis=1), logits / 5
            shares, lead = class_shares(probabilities), scaled.mean(0) - scaled.mean(0).max()
            own = [
                shares,
                probabilities.mean(0),
                probabilities.std(0),
                scaled.mean(0),
                scaled.std(0),
            ]
            rows.append(np.transpose([*own, lead]))
        return np.concatenate(rows)

    sets = (make_samples(replace(task, test=made, seed=i), k) for i in range(ROUNDS) for k in KINDS)
    rows, fractions = zip(*((described(x), y.ravel()) for x, y in sets), strict=True)
    network = MLPRegressor(hidden_layer_sizes=(32, 32), max_iter=60, random_state=task.seed)
    network.fit(np.concatenate(rows), np.concatenate(fractions))
    scores = {}
    for kind in KINDS:
        spectra, truth = make_samples(task, kind)
        learnt = network.predict(described(spectra)).reshape(truth.shape)
        scores[kind] = misplaced(difframan_estimates(classifier, spectra), truth)
        scores[f"{kind}, synthetic"] = misplaced(learnt, truth)
    return scores


def score(task: Task) -> Scores:
    classifier, pipeline = task.fit_classifier(), fit_pipeline(task.train, task.seed)
    return (
        accuracy(task, classifier, generate(pipeline, task, 20))
        | separation(task)
        | composition(task, classifier, generate(pipeline, task, 100))
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The bands lie|Stochastic Optimizer")
    tasks = all_tasks(make_parser(__doc__, seeds=1).parse_args())
    scores = collect(score, (task for task in tasks if len(task.classes) >= MIN_CLASSES))
    print_scores("The default, and the same with synthetic spectra", scores)
