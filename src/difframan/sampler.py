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
from .identification.marks import mark_synthetic
from .io import SpectraSet
from .io.files import PathLike
from .labels import class_ids
from .models.devices import pick_device
from .pipelines.generation import DiffRamanPipeline
from .pipelines.style import FOR_TRAINING
from .spectra import as_text
from .training import Recipe, Run
from .unlabelled import train_with_unlabelled

Counts = int | str | Mapping[Any, int]


class DiffRamanSampler(BaseEstimator):
    """Add synthetic spectra to a training set.

    Args:
        wavenumbers: The shift of each column, in any order. None takes the columns as they come.
        n_per_class: How many spectra to add to each class; or a dict of label → count; or
            "balance", which tops every class up to the size of the largest.
        preset: "fast", "paper" or a `Recipe`.
        base: The folder, name or Hub id of a pipeline to fine-tune.
        diversity, guidance_scale, swap, jitter: Passed to the pipeline. The
            defaults vary spectra more than real ones do, which trains better classifiers.
        random_state: Seeds the training and the sampling.
        device: Such as "cpu", "cuda" or "mps". By default, a GPU if there is one.

    Attributes:
        pipeline_: The trained `DiffRamanPipeline`.
        classes_: The labels, as given.
    """

    def __init__(
        self,
        wavenumbers: ArrayLike | None = None,
        *,
        n_per_class: Counts = 200,
        preset: str | Recipe = "fast",
        base: PathLike | None = None,
        diversity: float = FOR_TRAINING["diversity"],
        guidance_scale: float = FOR_TRAINING["guidance_scale"],
        swap: float = FOR_TRAINING["swap"],
        jitter: float = FOR_TRAINING["jitter"],
        random_state: int | np.random.RandomState | None = None,
        device: str | None = None,
    ) -> None:
        self.wavenumbers = wavenumbers
        self.n_per_class = n_per_class
        self.preset = preset
        self.base = base
        self.diversity = diversity
        self.guidance_scale = guidance_scale
        self.swap = swap
        self.jitter = jitter
        self.random_state = random_state
        self.device = device

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        unlabelled: ArrayLike | SpectraSet | None = None,
    ) -> Self:
        """Train the pipeline.

        Args:
            X, y: Spectra, shape (n, points), and their labels.
            groups: Their replicates, by which the classifier that names `unlabelled` is tested.
            unlabelled: More spectra. Those that it is sure of are learnt from.
        """
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y
        spectra, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.classes_, self.class_counts_ = np.unique(labels, return_counts=True)
        self._wanted(self.n_per_class)  # refuse a bad value before the training
        given = np.arange(spectra.shape[1]) if self.wavenumbers is None else self.wavenumbers
        axis = np.asarray(given, dtype=float)
        data = SpectraSet(spectra, axis, labels, None if groups is None else np.asarray(groups))
        pool = unlabelled if isinstance(unlabelled, SpectraSet) else None
        if pool is None and unlabelled is not None and len(np.asarray(unlabelled)):
            pool = SpectraSet(np.asarray(unlabelled), axis)
        base = None if self.base is None else DiffRamanPipeline.from_pretrained(self.base)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        run = Run(self.seed_, device=self.device)
        self.pipeline_ = train_with_unlabelled(
            data, pool, self.preset, run, base=base, column_order=axis.argsort().argsort()
        )
        self.pipeline_.to(pick_device(self.device))
        self.pipeline_.set_progress_bar_config(disable=True)
        return self

    def sample(self, n_per_class: Counts | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The synthetic rows and their labels: the same ones at each call with the same counts."""
        check_is_fitted(self)
        labels = self.classes_.repeat(
            self._wanted(self.n_per_class if n_per_class is None else n_per_class)
        )
        if not len(labels):
            return np.empty((0, self.n_features_in_), np.float32), labels
        style = {name: getattr(self, name) for name in FOR_TRAINING}
        generator = torch.Generator().manual_seed(self.seed_)
        return self.pipeline_(as_text(labels), generator=generator, **style).spectra, labels

    def fit_resample(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        unlabelled: ArrayLike | SpectraSet | None = None,
    ) -> tuple[Any, Any]:
        """The real rows as they came, and then the synthetic ones. Pandas in gives pandas out.

        The labels carry a mark, by which a `DiffRamanClassifier` leaves the synthetic rows out.
        """
        spectra, labels = self.fit(X, y, groups, unlabelled).sample()
        all_spectra: Any = np.concatenate([np.asarray(X), spectra])
        all_labels: Any = np.concatenate([np.ravel(y), labels])
        if isinstance(X, pd.DataFrame):
            all_spectra = pd.DataFrame(all_spectra, columns=X.columns)
        if isinstance(y, pd.Series):
            all_labels = pd.Series(all_labels, name=y.name, dtype=y.dtype)
        if isinstance(y, pd.DataFrame):
            all_labels = pd.DataFrame(all_labels, columns=y.columns).astype(y.dtypes)
        return all_spectra, mark_synthetic(all_labels, len(all_labels) - len(labels))

    def _wanted(self, asked: Counts) -> np.ndarray:
        counts = self.class_counts_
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
