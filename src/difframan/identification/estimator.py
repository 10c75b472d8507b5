"""The scikit-learn part of the classifier: its settings, fitting, adapting and predicting."""

import warnings
from copy import copy
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from pandas import DataFrame
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import DiffRamanError, check_integer
from ..io import DataWarning, SpectraSet
from ..labels import class_ids
from ..preprocessing import Preprocessing, resample
from ..spectra import as_floats, as_text
from .adaptation import adapt
from .fitting import NetworkTrainer, TrainingSet, fit_ensemble
from .frames import header_shifts, read_frame
from .inference import Inference, single_threaded_blas
from .marks import synthetic_rows
from .preprocessor import Preprocessor
from .training_data import FLOATS, usable_rows, usable_unlabelled

if TYPE_CHECKING:
    from ..training import Recipe

Spectra = ArrayLike | SpectraSet


class EnsembleEstimator(ClassifierMixin, BaseEstimator):
    """The base of `DiffRamanClassifier`, which documents the settings and attributes."""

    def __init__(
        self,
        wavenumbers: ArrayLike | None = None,
        *,
        preprocessing: Preprocessing | None = None,
        network: str | None = None,
        network_steps: int | None = None,
        synthetic_per_class: int = 200,
        preset: "str | Recipe" = "fast",
        unknown_level: float = 0.05,
        random_state: int | np.random.RandomState | None = None,
        device: str | None = None,
    ) -> None:
        self.wavenumbers = wavenumbers
        self.preprocessing = preprocessing
        self.network = network
        self.network_steps = network_steps
        self.synthetic_per_class = synthetic_per_class
        self.preset = preset
        self.unknown_level = unknown_level
        self.random_state = random_state
        self.device = device

    def fit(
        self,
        X: Spectra,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        unlabelled: Spectra | None = None,
    ) -> Self:
        """Learn the classes. Copies, flat spectra and rows marked as synthetic are left out.

        Args:
            X: Spectra, shape (n, points), or a `SpectraSet`, which also gives `y` and `groups`.
            y: Their labels.
            groups: Their replicates, such as the day, the culture or the patient.
            unlabelled: More spectra. They are used unless that costs held-out accuracy.
        """
        self._check_settings()
        wavenumbers, synthetic = self.wavenumbers, synthetic_rows(y)
        if isinstance(X, DataFrame) and (shifts := header_shifts(X.columns)) is not None:
            # scikit-learn remembers the names of the columns only if they are text.
            X = read_frame(X) if np.isnan(shifts).any() else X.rename(columns=str)
        if isinstance(X, SpectraSet):
            y, groups = X.labels if y is None else y, X.groups if groups is None else groups
            if y is None:
                raise DiffRamanError("The spectra have no labels, so there is nothing to learn.")
            synthetic = synthetic if X.synthetic is None else X.synthetic
            if wavenumbers is None:
                wavenumbers, X = X.wavenumbers, X.spectra
            else:
                X = resample(X.spectra, X.wavenumbers, wavenumbers)
        spectra, labels = validate_data(self, X, y, dtype=FLOATS)
        if (nameless := as_text(labels) == "").any():
            raise DiffRamanError(
                f"Spectrum {nameless.argmax() + 1} has no label. Label it, or move the spectra "
                "without labels to a set of their own for --unlabelled."
            )
        check_classification_targets(labels)
        axis = None if wavenumbers is None else as_floats(wavenumbers, "wavenumbers").astype(float)
        preprocessor = Preprocessor.of(spectra.shape[1], axis, self.preprocessing)
        rows, replicates = usable_rows(spectra, labels, groups, synthetic, preprocessor)
        classes, targets = np.unique(labels[rows], return_inverse=True)
        treated = preprocessor(spectra if len(rows) == len(spectra) else spectra[rows])

        seed = int(check_random_state(self.random_state).randint(2**31))
        with single_threaded_blas():
            ensemble, self.confidence_, self.report_ = fit_ensemble(
                TrainingSet(preprocessor.shifts, treated, targets, replicates),
                true_shifts=preprocessor.true_shifts,
                seed=seed,
                unlabelled=usable_unlabelled(unlabelled, preprocessor),
                train_network=self._network_trainer(preprocessor.shifts, classes, seed),
            )
        # New spectra need not cover what is never looked at.
        if preprocessor.can_crop(ensemble.columns):
            preprocessor, ensemble = preprocessor.cropped(ensemble.columns), ensemble.cropped()
        counts = np.bincount(targets).tolist()
        self.report_ |= {"counts": counts, "left_out": len(spectra) - len(rows)}
        self.classes_, self.ensemble_, self.preprocessor_ = classes, ensemble, preprocessor
        return self

    def adapt(self, X: Spectra, y: ArrayLike | None = None) -> Self:
        """A copy that is adapted to a new day or instrument. This one stays as it is.

        Args:
            X: Spectra from there. Those of a `SpectraSet` bring their labels, if they have any.
            y: Their classes, which may be only some of `classes_`. A few spectra of every class
                help most. Without labels, give many spectra.
        """
        data = self._prepare(X)
        names = as_text(self.classes_).tolist()
        labels = as_text(y) if y is not None else data.labels
        # A folder's name, such as "monday", is read as a label too.
        if y is None and labels is not None and set(labels).isdisjoint(names):
            message = "No label is one of the classes, so the spectra count as unlabelled."
            warnings.warn(message, DataWarning, stacklevel=2)
            labels = None
        if labels is not None and labels.shape != (len(data),):
            raise DiffRamanError(f"There are {len(data)} spectra, but {labels.size} labels.")
        spectra = self.preprocessor_(data)
        usable = spectra.any(axis=1) & self.preprocessor_.passes(data)
        usable &= True if data.synthetic is None else ~data.synthetic
        if labels is None:  # unknown spectra stay, as on a new instrument all may be unknown
            usable &= ~self.confidence_.novelty.is_blank(self._inference.outputs(data))
        else:
            usable &= labels != ""
        if not usable.any():
            raise DiffRamanError("There is nothing to adapt to: all are blank or synthetic.")
        targets = None if labels is None else class_ids(labels[usable], names)
        adapted = copy(self)
        adapted.ensemble_ = adapt(self.ensemble_, spectra[usable], targets)
        summary = {"spectra": int(usable.sum()), "labelled": labels is not None}
        adapted.report_ = self.report_ | {"adapted": summary}
        return adapted

    @property
    def axis_(self) -> np.ndarray:
        return self.preprocessor_.axis

    def predict_proba(self, X: Spectra) -> np.ndarray:
        """The probability of each of `classes_`, if there are no others and all are as common."""
        data = self._prepare(X)
        return self._inference.per_spectrum(data).probabilities

    def predict(self, X: Spectra) -> np.ndarray:
        """The likeliest class, even for a spectrum that `is_unknown`."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def is_unknown(self, X: Spectra) -> np.ndarray:
        """True for each spectrum that is unlike every class, such as a blank."""
        data = self._prepare(X)
        return self._inference.per_spectrum(data).unknown

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "preprocessor_")

    def _check_settings(self) -> None:
        check_share(self.unknown_level, "unknown_level", "left")
        check_integer(self.synthetic_per_class, "synthetic_per_class", minimum=0)
        if not isinstance(self.preprocessing, Preprocessing | None):
            raise DiffRamanError(f"preprocessing must be a Preprocessing: {self.preprocessing!r}.")

    def _network_trainer(
        self, shifts: np.ndarray, classes: np.ndarray, seed: int
    ) -> NetworkTrainer | None:
        if self.network is None:
            return None
        from ..training import Run
        from .networks.member import NetworkRecipe

        settings = (self.network, self.network_steps, self.synthetic_per_class, self.preset)
        return NetworkRecipe(shifts, as_text(classes), *settings, Run(seed, device=self.device))

    def _prepare(self, X: Spectra) -> SpectraSet:
        """Check the settings and the spectra, and put any network on its device."""
        check_is_fitted(self)
        self._check_settings()
        if network := self.ensemble_.network:
            network.model.move_to(self.device)
        X = self._read_table(X)
        if not isinstance(X, SpectraSet):
            X = validate_data(self, X, dtype=FLOATS, reset=False)
        elif self.preprocessor_.numbered:
            # Training had no wavenumbers, but the names of its columns may give them.
            shifts = header_shifts(getattr(self, "feature_names_in_", []))
            if shifts is not None and not np.isnan(shifts).any():
                spectra = resample(X.spectra, X.wavenumbers, shifts)
                X = replace(X, spectra=spectra, wavenumbers=self.preprocessor_.columns)
        return self.preprocessor_.as_set(X)  # type: ignore[arg-type]

    def _read_table(self, X: Spectra) -> Spectra:
        """A DataFrame that is headed by other shifts than those of training, as a `SpectraSet`."""
        if isinstance(X, str | Path):
            raise DiffRamanError(f"Spectra are needed, not a path: pass read_spectra({str(X)!r}).")
        if not isinstance(X, DataFrame) or (shifts := header_shifts(X.columns)) is None:
            return X
        trained = getattr(self, "feature_names_in_", [])
        if list(map(str, X.columns)) == list(trained):
            return X.rename(columns=str)
        check_is_fitted(self)
        by_position = self.preprocessor_.numbered and not len(trained)
        return X if by_position and not np.isnan(shifts).any() else read_frame(X)

    @property
    def _inference(self) -> Inference:
        return Inference(self.preprocessor_, self.ensemble_, self.confidence_, self.unknown_level)


def check_share(value: float, name: str, include_boundaries: str) -> None:
    try:
        check_scalar(value, name, Real, min_val=0, max_val=1, include_boundaries=include_boundaries)
    except (TypeError, ValueError) as error:
        raise DiffRamanError(str(error)) from None
    if np.isnan(value):
        raise DiffRamanError(f"{name} must be a number.")
