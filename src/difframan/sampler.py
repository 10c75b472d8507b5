"""DiffRaman as an imbalanced-learn over-sampler."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .errors import DiffRamanError
from .labels import class_ids
from .spectra import SpectraSet, as_text
from .training import Recipe, Run, train_pipeline


class DiffRamanSampler(BaseEstimator):
    """Add synthetic spectra to a training set.

    Args:
        wavenumbers: The shift of each column, in any order. None takes the columns as they come.
        n_per_class: How many spectra to add to each class; or a dict of label → count; or
            "balance", which tops every class up to the size of the largest.
        preset: "fast", "paper" or a `Recipe`.
        diversity, guidance_scale, jitter: Passed to the pipeline. The defaults vary spectra more
            than real ones do, which trains better classifiers. 1, 1 and 0 are faithful.
        random_state: Seeds the training and the sampling.

    Attributes:
        pipeline_: The trained `DiffRamanPipeline`.
        classes_: The labels, as given.
    """

    def __init__(
        self,
        wavenumbers: ArrayLike | None = None,
        *,
        n_per_class: int | str | Mapping[Any, int] = 200,
        preset: str | Recipe = "fast",
        diversity: float = 1.6,
        guidance_scale: float = 1.2,
        jitter: float = 1.0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.wavenumbers = wavenumbers
        self.n_per_class = n_per_class
        self.preset = preset
        self.diversity = diversity
        self.guidance_scale = guidance_scale
        self.jitter = jitter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        unlabelled: ArrayLike | None = None,
    ) -> Self:
        """Train the pipeline. `groups` and `unlabelled` are checked, but not learnt from."""
        spectra, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.classes_, counts = np.unique(labels, return_counts=True)
        self.counts_ = self._wanted(counts)
        given = np.arange(spectra.shape[1]) if self.wavenumbers is None else self.wavenumbers
        axis = np.asarray(given, dtype=float)
        data = SpectraSet(spectra, axis, labels, None if groups is None else np.asarray(groups))
        if unlabelled is not None and len(np.asarray(unlabelled)):
            SpectraSet(np.asarray(unlabelled), axis)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        self.pipeline_ = train_pipeline(data, self.preset, Run(self.seed_))
        self.pipeline_.set_progress_bar_config(disable=True)
        vqvae = self.pipeline_.vqvae
        vqvae.register_to_config(domain=vqvae.config.domain | {"wavenumbers": axis.tolist()})
        return self

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The synthetic rows and their labels: the same ones at each call."""
        check_is_fitted(self)
        labels = self.classes_.repeat(self.counts_)
        if not len(labels):
            return np.empty((0, self.n_features_in_), np.float32), labels
        output = self.pipeline_(
            as_text(labels),
            diversity=self.diversity,
            guidance_scale=self.guidance_scale,
            jitter=self.jitter,
            generator=torch.Generator().manual_seed(self.seed_),
        )
        return output.spectra, labels

    def fit_resample(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        unlabelled: ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """The real rows as they came, and then the synthetic ones. Pandas in gives pandas out."""
        spectra, labels = self.fit(X, y, groups, unlabelled).sample()
        all_spectra: Any = np.concatenate([np.asarray(X), spectra])
        all_labels: Any = np.concatenate([np.ravel(y), labels])
        if isinstance(X, pd.DataFrame):
            all_spectra = pd.DataFrame(all_spectra, columns=X.columns)
        if isinstance(y, pd.Series):
            all_labels = pd.Series(all_labels, name=y.name, dtype=y.dtype)
        return all_spectra, all_labels

    def _wanted(self, counts: np.ndarray) -> np.ndarray:
        asked = self.n_per_class
        if asked == "balance":
            return counts.max() - counts
        amounts = list(asked.values()) if isinstance(asked, Mapping) else [asked]
        if not all(isinstance(amount, Integral) and int(amount) >= 0 for amount in amounts):
            raise DiffRamanError(
                f"n_per_class must be a count, a dict of counts or 'balance', not {asked!r}."
            )
        if not isinstance(asked, Mapping):
            return np.full(len(counts), asked)
        wanted = np.zeros_like(counts)
        wanted[class_ids(as_text(list(asked)), as_text(self.classes_).tolist())] = amounts
        return wanted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = "sampler", True
        return tags
