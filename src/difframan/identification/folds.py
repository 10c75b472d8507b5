"""Cross-validation folds that hold out whole replicates, and folds that hold out single spectra."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold, StratifiedKFold

from ..errors import DiffRamanError

N_SPLITS = 5


class Fold(NamedTuple):
    """Row numbers, and whether the test rows are whole replicates."""

    train: np.ndarray
    test: np.ndarray
    by_replicate: bool


def make_folds(targets: np.ndarray, replicates: np.ndarray, seed: int) -> list[Fold]:
    """Folds of whole replicates, if any class has several, and then folds of single spectra.

    Every class stays on the training side of every fold, so a class of one replicate is tested
    only in the second kind, and a class of one spectrum in neither.
    """
    n_splits = min(N_SPLITS, int(np.bincount(targets).max()))
    if n_splits < 2:
        raise DiffRamanError("No class has two spectra or more, so none can be held out.")
    shuffled = {"n_splits": n_splits, "shuffle": True, "random_state": seed}
    n_replicates = len(np.unique(replicates))
    splitter = LeaveOneGroupOut() if n_replicates <= N_SPLITS else StratifiedGroupKFold(**shuffled)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # the report names it
        splits = {
            True: [*splitter.split(targets, targets, replicates)] if n_replicates > 1 else [],
            False: [*StratifiedKFold(**shuffled).split(targets, targets)],
        }
    folds = []
    for by_replicate, pairs in splits.items():
        for train, test in pairs:
            testable = np.isin(targets[test], targets[train])
            if testable.any():
                folds.append(Fold(np.r_[train, test[~testable]], test[testable], by_replicate))
    return folds
