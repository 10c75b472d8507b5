"""Does what the classifier says of itself hold, and how much change can it take?

reported, tested  the accuracy in `report_`, and that on the test spectra, in %
in interval       % of fits whose 95% interval holds the tested accuracy
shuffled          what is reported, less chance, when the training labels are shuffled
coverage, listed  % of spectra whose class is on the 90% short list, and that list's length
probability       the mean of that column, to compare with `tested`
false unknown     % of spectra that are called unknown
drift, blur, tilt points of accuracy lost when the bands lie 10 cm-1 off, are blurred by a Gaussian
                  of 3 cm-1, or when the response rises or falls by 20% towards the ends of the axis
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, make_parser


def score(task: Task) -> Scores:
    classifier, test, axis = task.fit_classifier(), task.test, task.wavenumbers
    table, report = classifier.identify(test.spectra), classifier.report_
    tested, (low, high) = task.accuracy(table["closest"]), report["accuracy_interval"]
    lists = table["short_list"].str.split(" | ", regex=False)
    labels = np.random.default_rng(task.seed).permutation(task.train.labels)
    shuffled = replace(task, train=replace(task.train, labels=labels)).fit_classifier()
    sign = (-1) ** task.seed
    changed = {
        "drift": np.array([np.interp(axis, axis + 10 * sign, row) for row in test.spectra]),
        "blur": gaussian_filter1d(test.spectra, 3 / np.median(np.diff(axis))),
        "tilt": test.spectra * (1 + 0.2 * sign * np.linspace(-1, 1, len(axis))),
    }
    return {
        "reported": 100 * report["accuracy"],
        "tested": tested,
        "in interval": 100 * (low <= tested / 100 <= high),
        "shuffled": 100 * (shuffled.report_["accuracy"] - 1 / len(task.classes)),
        "coverage": 100 * np.mean([k in own for k, own in zip(test.labels, lists, strict=True)]),
        "listed": lists.map(len).mean(),
        "probability": 100 * table["probability"].mean(),
        "false unknown": 100 * table["unknown"].mean(),
    } | {name: tested - task.accuracy(classifier.predict(rows)) for name, rows in changed.items()}


if __name__ == "__main__":
    options = make_parser(__doc__).parse_args()
    tasks = list(all_tasks(options))
    for kind in ("random split", "new replicate"):
        if own := [task for task in tasks if task.name.endswith(kind)]:
            print_scores(f"Claims, on a {kind}", collect(score, own))
