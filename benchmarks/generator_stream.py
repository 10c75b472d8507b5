"""Do fresh synthetic spectra at every step train the small CNN better than 200 fixed per class?

The spectra are treated as in generator.py. Both runs take the same number of steps.
"""

from itertools import islice

import numpy as np
import torch
from filters import like_bacteria_id
from generator import PER_CLASS, cnn_accuracy
from networks import BATCH_SIZE, STEPS, cnn_logits
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, fit_pipeline, make_parser

from difframan import SyntheticSpectra


def score(task: Task) -> Scores:
    pipeline = fit_pipeline(task.train, task.seed)
    pairs = islice(SyntheticSpectra(pipeline, task.seed), STEPS * BATCH_SIZE)
    rows, ids = zip(*pairs, strict=True)
    spectra, labels = torch.stack(rows).numpy(), np.array(pipeline.labels)[list(ids)]
    first = slice(PER_CLASS * len(task.classes))
    fixed = cnn_accuracy(task, (spectra[first], labels[first]))
    targets = np.searchsorted(task.classes, labels)
    logits = cnn_logits(spectra, targets, task.test.spectra, task.seed, in_order=True)
    fresh = task.accuracy(task.classes[logits.argmax(axis=1)])
    return {"fixed": fixed, "fresh": fresh, "gain": fresh - fixed}


if __name__ == "__main__":
    options = make_parser(__doc__, seeds=2).parse_args()
    print_scores(
        "Accuracy of the CNN, in %", collect(score, all_tasks(options, like_bacteria_id, False))
    )
