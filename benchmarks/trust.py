"""Can the classifier's confidence be believed?

Three classes in turn are left out of training, and their test spectra are then "outsiders". A call
is "sure" if its probability is 0.9 or more and it is not marked unknown. Sets with under four
classes are passed over. The peer is logistic regression on band-passed spectra.

outsiders sure  % of outsiders that are surely given another class's name
sure and wrong  % of the spectra of trained classes
sure and right  likewise
separation      area under the ROC curve of the probability, right calls against the rest, in %
drift loss      points of accuracy lost when all bands lie 5 cm-1 higher or lower
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from filters import unit_fingerprint
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, make_parser

from difframan.io import DataWarning

SURE, OUTSIDERS, MIN_CLASSES = 0.9, 3, 4
DRIFT = 5  # cm⁻¹

# spectra → the most likely class of each, and the confidence in it
Identify = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def difframan(task: Task) -> Identify:
    classifier = task.fit_classifier()

    def identify(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = classifier.identify(spectra)
        return table["closest"].to_numpy(str), table["probability"].mask(table["unknown"], 0)

    return identify


def logistic_regression(task: Task) -> Identify:
    treat = partial(unit_fingerprint, wavenumbers=task.wavenumbers)
    model = LogisticRegression(max_iter=500).fit(treat(task.train.spectra), task.train.labels)

    def identify(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities = model.predict_proba(treat(spectra))
        return model.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)

    return identify


def confidence_scores(task: Task, fit: Callable[[Task], Identify]) -> Scores:
    truth, rounds = task.test.labels, []
    for left_out in np.random.default_rng(task.seed).permutation(np.unique(truth))[:OUTSIDERS]:
        identify = fit(replace(task, train=task.train[task.train.labels != left_out]))
        names, confidence = identify(task.test.spectra)
        columns = {"confidence": confidence, "right": names == truth, "outsider": truth == left_out}
        rounds.append(pd.DataFrame(columns))
    calls = pd.concat(rounds, ignore_index=True)
    calls["sure"] = calls.confidence >= SURE
    outsiders, known = calls[calls.outsider], calls[~calls.outsider]
    return {
        "outsiders sure": 100 * outsiders.sure.mean(),
        "sure and wrong": 100 * (known.sure & ~known.right).mean(),
        "sure and right": 100 * (known.sure & known.right).mean(),
        "separation": 100 * roc_auc_score(calls.right, calls.confidence),
    }


def drift_loss(task: Task, identify: Identify) -> float:
    def accuracy(drift: float) -> float:
        axis = task.wavenumbers
        moved = np.array([np.interp(axis, axis + drift, row) for row in task.test.spectra])
        return task.accuracy(identify(moved)[0])

    return accuracy(0) - (accuracy(DRIFT) + accuracy(-DRIFT)) / 2


def score(task: Task, fit: Callable[[Task], Identify] = difframan) -> Scores:
    return confidence_scores(task, fit) | {"drift loss": drift_loss(task, fit(task))}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", category=DataWarning)  # about the drift that is put in here
    options = make_parser(__doc__).parse_args()
    tasks = [task for task in all_tasks(options) if len(task.classes) >= MIN_CLASSES]
    for name, fit in {"difframan": difframan, "logistic regression": logistic_regression}.items():
        print_scores(f"Confidence of {name}", collect(partial(score, fit=fit), tasks))
