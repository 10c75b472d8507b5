"""Running a trained classifier on any number of spectra, in little memory and on all cores."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..io import DataWarning, SpectraSet
from .composition import Composition, estimate_composition, summarise_samples
from .confidence import Confidence, Predictions
from .drift import MIN_DRIFT
from .ensemble import Ensemble, Outputs
from .preprocessor import Preprocessor
from .unmixing import Unmixer

BATCH = 384
TILE = 48  # a multiple of the tiles in which BLAS libraries multiply
_libraries = cache(ThreadpoolController)  # finding them takes longer than running a batch


def single_threaded_blas() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread, as NumPy's and SciPy's pools slow each other on small matrices."""
    return _libraries().limit(limits=1, user_api="blas")


@dataclass(frozen=True)
class Inference:
    """The steps from untreated spectra to predictions."""

    preprocessor: Preprocessor
    ensemble: Ensemble
    confidence: Confidence
    unknown_level: float

    def outputs(self, data: SpectraSet) -> Outputs:
        return Outputs.concatenate(own for _, own, _ in self._batches(data, np.arange(len(data))))

    def per_spectrum(self, data: SpectraSet) -> Predictions:
        predictions = self.confidence(self.outputs(data), self.unknown_level)
        return predictions.rejecting(~self.preprocessor.passes(data))

    def per_sample(
        self, data: SpectraSet, members: list[np.ndarray]
    ) -> tuple[list[Predictions], list[Composition]]:
        """`members` holds the row numbers of each sample."""
        too_noisy = ~self.preprocessor.passes(data)
        batches = (
            (self.confidence(outputs, self.unknown_level).rejecting(too_noisy[rows]), features)
            for rows, outputs, features in self._batches(data, np.concatenate(members))
        )
        unmixer, predictions, compositions = Unmixer(self.ensemble), [], []
        for sample in summarise_samples(batches, map(len, members)):
            predictions.append(sample.predictions)
            compositions.append(
                estimate_composition(
                    sample, unmixer, self.unknown_level, self.confidence.error_rate
                )
            )
        return predictions, compositions

    def warn_of_drift(self, predictions: list[Predictions]) -> None:
        drift = np.median(np.concatenate([own.drift for own in predictions]))
        if self.preprocessor.true_shifts and abs(drift) > MIN_DRIFT:
            # Spectra that match no class give a drift too, which may mean nothing.
            known = np.concatenate([own.unknown for own in predictions]).mean() <= 0.5
            offset = f"about {abs(drift):.1f} cm-1 {'higher' if drift > 0 else 'lower'}"
            warnings.warn(
                f"The bands lie {offset} than in training. That was corrected, but check the "
                "calibration."
                if known
                else f"Most spectra are unknown, even if their bands are taken to lie {offset} "
                "than in training. Check the calibration and the resolution.",
                DataWarning,
                stacklevel=3,
            )

    def _batches(
        self, data: SpectraSet, rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Outputs, list[np.ndarray]]]:
        """Some of `rows` at a time, in their order, with their outputs and each view's features."""

        def run(batch: np.ndarray) -> tuple[np.ndarray, Outputs, list[np.ndarray]]:
            count = len(batch)
            # How a product is rounded depends on its shape, so the last tile is filled up.
            filled = np.resize(batch, count + -count % TILE)
            spectra = self.preprocessor(SpectraSet(data.spectra[filled], data.wavenumbers))
            outputs, features = self.ensemble.with_features(spectra)
            return (
                batch,
                Outputs(*(own[:count] for own in outputs)),
                [own[:count] for own in features],
            )

        batches = (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
        workers = min(os.cpu_count() or 1, 8)
        with single_threaded_blas(), ThreadPoolExecutor(workers) as pool:
            while some := list(islice(batches, workers)):
                yield from pool.map(run, some)
