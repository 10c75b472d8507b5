"""How many points of accuracy does `adapt` gain?

A third of the test spectra are there to adapt to, and the others are scored. On a random split
nothing has changed, so nothing should be lost. The other instrument is simulated: the same split's
test spectra are blurred by 3 cm-1, and multiplied by a tilted and rippled response.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, draw_per_class, make_parser


def on_another_instrument(task: Task) -> Task:
    axis = task.wavenumbers
    response = (1 + 0.2 * np.linspace(-1, 1, len(axis))) * (1 + 0.02 * np.sin(axis / 25))
    blurred = gaussian_filter1d(task.test.spectra, 3 / np.median(np.diff(axis)))
    return replace(task, test=replace(task.test, spectra=blurred * response))


def score(task: Task) -> Scores:
    classifier, rng = task.fit_classifier(), np.random.default_rng(task.seed)
    offered = rng.random(len(task.test)) < 1 / 3
    pool, task = task.test[offered], replace(task, test=task.test[~offered])
    classes = rng.permutation(np.unique(pool.labels))
    half = np.isin(pool.labels, classes[: max(len(classes) // 2, 1)])
    choices = {
        "3 of each class": pool[draw_per_class(pool.labels, 3, rng)],
        "3 of half the classes": pool[draw_per_class(pool.labels, 3, rng, among=half)],
        "unlabelled": pool.spectra,
        "unlabelled, one class": pool.spectra[pool.labels == classes[0]],
    }
    before = task.accuracy(classifier.predict(task.test.spectra))
    return {"before": before} | {
        name: task.accuracy(classifier.adapt(own).predict(task.test.spectra)) - before
        for name, own in choices.items()
    }


if __name__ == "__main__":
    tasks = list(all_tasks(make_parser(__doc__).parse_args()))
    same = [task for task in tasks if task.name.endswith("random split")]
    new = [task for task in tasks if task.name.endswith("new replicate")]
    cases = {"Same run": same, "New replicate": new}
    cases["Simulated other instrument"] = list(map(on_another_instrument, same))
    for title, own in cases.items():
        if own:
            print_scores(title, collect(score, own))
