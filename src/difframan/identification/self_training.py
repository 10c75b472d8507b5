"""Learning from unlabelled spectra, by adding the most confidently predicted to training."""

from collections.abc import Sequence

import numpy as np

from .discriminant import Discriminant
from .ensemble import member_distances, member_scores

ROUNDS = (0.5, 1.0)  # the share of each class's unlabelled spectra that a round adds
# Evenness is the number of spectra predicted as a rare class, over the mean for all classes. Above
# the first value the unlabelled spectra begin to move the means, and above the second they count in
# full.
EVENNESS = (0.3, 0.8)


def self_train(
    labelled: Sequence[np.ndarray],
    targets: np.ndarray,
    unlabelled: Sequence[np.ndarray],
    weights: np.ndarray,
) -> list[Discriminant]:
    """A discriminant for each view.

    Args:
        labelled, unlabelled: The features of each view.
        targets: The classes of `labelled`.
        weights: The members', by which each round names `unlabelled` afresh.
    """
    models, evenness = [Discriminant.fit(rows, targets) for rows in labelled], None
    for share in ROUNDS:
        logits = np.tensordot(weights, member_scores(member_distances(models, unlabelled)), 1).T
        calls, margins = logits.argmax(1), np.diff(np.sort(logits)[:, -2:])[:, 0]
        counts, surest = np.bincount(calls, minlength=logits.shape[1]), np.argsort(-margins)
        queues = [surest[calls[surest] == k] for k in range(len(counts))]
        taken = np.concatenate([queue[: round(share * len(queue))] for queue in queues])
        # A class with few calls may be absent, and its calls all wrong. And if only some means
        # improved, they would attract other classes' spectra. So no mean moves unless all do.
        if evenness is None:
            rarest = np.quantile(counts, 0.1, method="lower") / counts.mean()
            evenness = np.interp(rarest, EVENNESS, (0, 1))
        guessed = evenness * (counts.mean() / counts[calls[taken]]).clip(max=1)
        models = [
            Discriminant.fit(np.r_[own, more[taken]], np.r_[targets, calls[taken]], guessed)
            for own, more in zip(labelled, unlabelled, strict=True)
        ]
    return models
