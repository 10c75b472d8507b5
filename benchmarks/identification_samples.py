"""Are samples rightly called mixed, and do the composition's 90% intervals hold the truth?

The samples are those of mixtures.py. All figures are in %. A mixed sample counts if its second
class makes up a fifth or more. Coverage and width are over the classes that are in a sample or are
estimated at 5% or more. "Absent part" is the share of samples with a named part that is not there.
"""

import warnings

import numpy as np
from mixtures import KINDS, MIN_CLASSES, SAMPLES, SPECTRA_PER_SAMPLE, make_samples
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, make_parser


def score(task: Task) -> Scores:
    classifier, scores = task.fit_classifier(), {}
    names = np.arange(SAMPLES).repeat(SPECTRA_PER_SAMPLE)
    for kind in KINDS:
        spectra, truth = make_samples(task, kind)
        verdicts = classifier.identify(spectra, samples=names)
        table = classifier.composition(spectra, samples=names)
        found, low, high = (
            table[column].to_numpy().reshape(SAMPLES, -1)[:, :-1]
            for column in ("fraction", "low", "high")
        )
        second, mixed = np.sort(truth)[:, -2], verdicts["mixed"].to_numpy()
        relevant = (truth > 0) | (found >= 0.05)
        named = (
            [part.rpartition(" ")[0] for part in own.split(" + ")] for own in verdicts["parts"]
        )
        absent = [
            np.isin(task.classes[own == 0], parts).any()
            for own, parts in zip(truth, named, strict=True)
        ]
        if kind == "map":
            scores["pure called mixed"] = mixed[second == 0].mean()
        scores |= {
            f"{kind} called pure": (~mixed & ~verdicts["unknown"])[second >= 0.2].mean(),
            f"{kind}: absent part": np.mean(absent),
            f"{kind}: coverage": ((low - 1e-9 <= truth) & (truth <= high + 1e-9))[relevant].mean(),
            f"{kind}: width": (high - low)[relevant].mean(),
        }
    return {name: 100 * value for name, value in scores.items()}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The bands lie")
    options = make_parser(__doc__).parse_args()
    tasks = [task for task in all_tasks(options) if len(task.classes) >= MIN_CLASSES]
    for kind in ("random split", "new replicate"):
        if own := [task for task in tasks if task.name.endswith(kind)]:
            print_scores(f"Samples, on a {kind}", collect(score, own))
