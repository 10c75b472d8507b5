"""What does a saved classifier reveal of its training spectra?

membership  area under the ROC curve, in %, for telling training spectra from other spectra of the
            same replicates, by the distance to their own class; the best view and shrinkage count
likeness    how well the best stored direction correlates with what sets a training spectrum apart
            from its class's mean, in the finest view: the median over the spectra, and the highest
"""

import numpy as np
from sklearn.metrics import roc_auc_score
from tables import Scores, collect, print_scores
from tasks import Task, all_tasks, draw_per_class, make_parser

from difframan.identification.ensemble import member_distances
from difframan.identification.views import features


def score(task: Task) -> Scores:
    classifier, count = task.fit_classifier(), len(task.train)
    others = task.spare[draw_per_class(task.spare.labels, 20, np.random.default_rng(task.seed))]
    spectra = classifier.preprocessor_(np.r_[task.train.spectra, others.spectra])
    targets = np.searchsorted(task.classes, np.r_[task.train.labels, others.labels])
    ensemble, rows = classifier.ensemble_, np.arange(len(targets))
    seen = list(features(ensemble.views, ensemble.shifts, spectra))
    distances = member_distances(ensemble.discriminants, seen)[:, targets, rows]
    # Over the distance at the strongest shrinkage, which allows for how noisy a spectrum is.
    by_view = distances.reshape(len(seen), -1, len(rows))
    attacks = np.r_[distances, by_view[:, -1] / by_view[:, 0]]

    model = ensemble.discriminants[0]
    residuals = (model.scaled(seen[0]) - model.means[targets])[:count]
    own = model.class_components.reshape(-1, len(model.components)) @ model.components
    stored = np.r_[model.components, own[own.any(axis=1)]]
    likeness = np.abs(np.corrcoef(residuals, stored)[:count, count:]).max(axis=1)
    return {
        "membership": 100 * max(roc_auc_score(rows < count, -attack) for attack in attacks),
        "median likeness": np.median(likeness),
        "highest likeness": likeness.max(),
    }


if __name__ == "__main__":
    tasks = all_tasks(make_parser(__doc__).parse_args(), by_replicate=False)
    print_scores("What the saved arrays reveal", collect(score, tasks), digits=2)
