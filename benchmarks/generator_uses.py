"""Three questions about a trained generator, on raw spectra.

membership  Can its weights tell a training spectrum from an unseen one of the same class? The test
            is how much of a spectrum's fine structure the class mean and the loadings explain.
            It is scored by the area under the ROC curve: 0.5 if it cannot tell, 1 if it always can.
coverage    After noise is added, how often does the restored 95% band hold the measured spectrum?
            That spectrum has noise of its own, so its estimated variance is added to the band's.
accuracy    Of the classifier on noisy spectra, and on the same ones restored.

With --pictures, real spectra are also drawn beside synthetic ones.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from filters import crop
from restoration import degrade
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import roc_auc_score
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, fit_pipeline, make_parser

from difframan import DiffRamanPipeline, DiffRamanRestorePipeline, SpectraSet
from difframan.labels import class_ids
from difframan.plots import class_panels


def explained_share(pipeline: DiffRamanPipeline, data: SpectraSet) -> np.ndarray:
    def fine(rows: np.ndarray) -> np.ndarray:
        return rows - gaussian_filter1d(rows, 3)

    encoder = pipeline.vqvae.encoder
    basis = np.linalg.qr(fine(torch.cat([encoder.shapes, encoder.loadings]).numpy()).T).Q
    means = fine(encoder.shapes.numpy())[class_ids(data.labels, pipeline.labels)]
    rows = fine(data.spectra.astype(float))
    rows -= means * (np.vecdot(rows, means) / np.vecdot(means, means))[:, None]
    return np.linalg.norm(rows @ basis, axis=1) / np.linalg.norm(rows, axis=1)


def score(task: Task, pictures: Path | None) -> Scores:
    pipeline, test = fit_pipeline(task.train, task.seed), degrade(task)
    shares = [explained_share(pipeline, data) for data in (task.train, task.test)]
    members = np.repeat([1, 0], list(map(len, shares)))
    if pictures:
        made = pipeline(None, 10, generator=torch.Generator().manual_seed(0))
        sources = {
            "real": task.test[np.random.default_rng(0).permutation(len(task.test))],
            "synthetic": made,
        }
        panels = {name: (own.spectra, own.labels) for name, own in sources.items()}
        class_panels(task.wavenumbers, panels).savefig(pictures / f"{task.name.split(',')[0]}.png")

    restore = DiffRamanRestorePipeline.from_pipe(pipeline)
    own_noise = 1.96 * restore(test.clean).noise[:, None]

    def coverage(spectra: np.ndarray, mask: np.ndarray | None) -> float:
        out = restore(spectra, mask)
        inside = np.abs(out.spectra - test.clean) < np.hypot(out.high - out.spectra, own_noise)
        return 100 * inside.mean(where=True if mask is None else mask)

    classifier, rng = task.fit_classifier(), np.random.default_rng(task.seed)
    noisy = rng.normal(task.test.spectra, np.median(test.strength) / 2)
    versions = {"as measured": task.test.spectra, "with noise": noisy}
    versions |= {f"{name}, restored": restore(rows).spectra for name, rows in versions.items()}
    return {
        "membership": 100 * roc_auc_score(members, np.concatenate(shares)),
        "coverage": coverage(test.noisy, None),
        "coverage in gaps": coverage(test.clean, test.missing),
    } | {name: task.accuracy(classifier.predict(rows)) for name, rows in versions.items()}


if __name__ == "__main__":
    parser = make_parser(__doc__, seeds=2)
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="an existing folder")
    options = parser.parse_args()
    scores = collect(partial(score, pictures=options.pictures), all_tasks(options, crop, False))
    print_scores("Membership, coverage and accuracy, in %", scores)
