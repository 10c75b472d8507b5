"""Judging any number of spectra in little memory, on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from ..spectra import SpectraSet
from .ensemble import Ensemble
from .intake import Intake

BATCH = 384  # a multiple of the tiles in which BLAS libraries multiply
_libraries = cache(ThreadpoolController)  # finding them takes longer than judging a batch


def judge_in_batches(
    ensemble: Ensemble, intake: Intake, data: SpectraSet
) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities, shape (n, classes), and the clues for `Novelty`."""

    def judge(start: int) -> tuple[np.ndarray, np.ndarray]:
        rows = data.spectra[start : start + BATCH]
        if ensemble.views[0].fine:  # filtered views do not see the gain
            rows = _single_precision(rows)
        rows = intake(SpectraSet(rows, data.wavenumbers))
        count = len(rows)
        # How a product is rounded depends on its shape, so a short batch is filled up.
        logits, clues = ensemble.judge(rows if count == BATCH else rows[np.arange(BATCH) % count])
        return softmax(logits[:count], axis=1), clues[:count]

    with (
        _libraries().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
    ):
        chances, clues = zip(*pool.map(judge, range(0, len(data), BATCH)), strict=True)
    return np.concatenate(chances), np.concatenate(clues)


def _single_precision(rows: np.ndarray) -> np.ndarray:
    """Each row scaled by a power of two, so that float32 holds it whatever its unit."""
    exponents = np.frexp(np.maximum(rows.max(1), -rows.min(1)))[1].clip(-1000, 1000)
    return np.multiply(rows, 0.5 ** exponents[:, None], out=np.empty(rows.shape, np.float32))
