"""How accurate is the classifier, beside the usual chemometrics on the same few raw spectra?

The peers are 24 recipes: two regions, three treatments and four models. "Tuned" is the recipe that
wins a cross-validation on each task's training spectra. "Vote" adds up the probabilities of
logistic regression on twelve treatments. The table also shows the single recipe that turned out
best on the test spectra. Accuracy is balanced, in %.
"""

from itertools import product

import numpy as np
from filters import FINGERPRINT, FULL_RANGE, band_pass, remove_spikes, subtract_polynomial, within
from joblib import Memory
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from tables import Scores, by_task, collect, print_error_ratio, print_scores, strongest_peer
from tasks import Task, all_tasks, make_parser

REGIONS = {"fingerprint": FINGERPRINT, "full range": FULL_RANGE}
TREATMENTS = {
    "SNV": lambda spectra, axis: spectra,  # `features` applies SNV after every treatment
    "polynomial": subtract_polynomial,
    "derivative": lambda spectra, axis: savgol_filter(spectra, 11, 2, deriv=1),
}
MODELS = {
    "logistic": lambda: LogisticRegression(max_iter=500),
    "ridge": lambda: RidgeClassifierCV(np.logspace(-1, 4, 11)),
    "SVM": lambda: SVC(C=10),
    "PCA-LDA": lambda: make_pipeline(PCA(0.95), LinearDiscriminantAnalysis("lsqr")),
}
VOTE_SIGMAS = ((3, 12), (4, 24), (9, 48))  # cm⁻¹, of the band-pass filters that also vote


def features(task: Task, treated: np.ndarray) -> list[np.ndarray]:
    """The training and the test rows after SNV, centred and scaled by the training rows."""
    train, test = np.split(zscore(treated, axis=1), [len(task.train)])
    mean = train.mean(axis=0)
    return [(rows - mean) / (train - mean).std() for rows in (train, test)]


def score_peers(task: Task) -> Scores:
    labels, both = (
        task.train.labels,
        np.vstack([task.train.spectra, task.test.spectra], dtype=float),
    )
    treated, band_passed = {}, []
    for region, limits in REGIONS.items():
        columns = within(task.wavenumbers, limits)
        spectra, axis = both[:, columns], task.wavenumbers[columns]
        for name, treat in TREATMENTS.items():
            treated[f"{region}, {name}"] = features(task, treat(spectra, axis))
        despiked = remove_spikes(spectra)
        for sigmas in VOTE_SIGMAS:
            rows = band_pass(despiked, axis, sigmas)
            band_passed.append(features(task, np.arcsinh(rows / rows.std(axis=1)[:, None])))

    splitter = StratifiedKFold(5, shuffle=True, random_state=task.seed)
    tested, validated = {}, {}
    for (treatment, (train, test)), (model, build) in product(treated.items(), MODELS.items()):
        recipe = f"{treatment}, {model}"
        validated[recipe] = cross_val_score(build(), train, labels, cv=splitter).mean()
        tested[recipe] = task.accuracy(build().fit(train, labels).predict(test))
    probabilities = [
        MODELS["logistic"]().fit(train, labels).predict_proba(test)
        for train, test in [*treated.values(), *band_passed]
    ]
    vote = task.classes[np.sum(probabilities, axis=0).argmax(axis=1)]
    return tested | {
        "tuned": tested[max(validated, key=validated.get)],
        "vote": task.accuracy(vote),
    }


def score_difframan(task: Task, **settings: object) -> Scores:
    return {"difframan": task.accuracy(task.fit_classifier(**settings).predict(task.test.spectra))}


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--unlabelled", action="store_true", help="give fit the spare spectra")
    parser.add_argument("--cache", metavar="DIR", help="keep the peers' scores here between runs")
    options = parser.parse_args()
    peers = Memory(options.cache, verbose=0).cache(score_peers)
    accuracy = collect(lambda task: score_difframan(task) | peers(task), all_tasks(options))
    # One point is added to each error rate, or a task with almost no errors would rule the ratio.
    errors = 100 - accuracy + 1
    shown = ["vote", "tuned", strongest_peer(errors.drop(columns=["vote", "tuned"]))]
    print_scores("Balanced accuracy, in %", accuracy[["difframan", *shown]])
    print_error_ratio(errors)
    means = by_task(accuracy)
    margins = means["difframan"] - means[shown].median(axis=1)
    print(f"Worst margin over the peers' median: {margins.min():+.1f} points ({margins.idxmin()}).")
