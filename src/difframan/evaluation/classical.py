"""The standard models of chemometrics: logistic regression, PLS-DA and PCA-LDA."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ..identification import views
from ..io import SpectraSet
from ..preprocessing.duplicates import unit_shapes
from .splits import cross_validation, fold_count

COMPONENTS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45)
INNER_FOLDS = 3


def fit_linear(real: SpectraSet, synthetic: SpectraSet | None) -> Pipeline:
    parts = [real] if synthetic is None else [real, synthetic]
    spectra = np.concatenate([part.spectra for part in parts])
    labels = np.concatenate([np.asarray(part.labels) for part in parts])
    # Both parts weigh the same, as they do for a network. The total weight stays that of the real
    # spectra, so the penalty is as strong with synthetic spectra as without.
    weights = np.concatenate([np.full(len(part), len(real) / len(part)) for part in parts])
    model = make_pipeline(
        _band_pass(real),
        StandardScaler(),
        LogisticRegression(class_weight="balanced", max_iter=2000, tol=1e-3),
    )
    return model.fit(spectra, labels, logisticregression__sample_weight=weights / len(parts))


def fit_component_lda(projection: "Projection", real: SpectraSet, seed: int) -> Pipeline:
    """On filtered or on plainly normalised spectra, whichever cross-validates better."""
    used = np.isin(real.wavenumbers, views.used_part(real.wavenumbers))
    snv = FunctionTransformer(lambda spectra: unit_shapes(spectra[:, used]))
    models = [
        make_pipeline(step, ComponentLDA(projection, seed)) for step in (_band_pass(real), snv)
    ]
    for model in models:
        model.fit(real.spectra, real.labels, componentlda__groups=real.groups)
    return max(models, key=lambda model: model[-1].cv_accuracy_)


# From features, class ids and a number of components, to a fitted scikit-learn transformer.
Projection = Callable[[np.ndarray, np.ndarray, int], Any]


def pca(features: np.ndarray, targets: np.ndarray, components: int) -> PCA:
    return PCA(components, svd_solver="randomized", random_state=0).fit(features)


def pls(features: np.ndarray, targets: np.ndarray, components: int) -> PLSRegression:
    indicators = (targets[:, None] == np.unique(targets)).astype(float)
    with warnings.catch_warnings():
        # Components of nearly equal strength converge slowly, but any mix of them serves as well.
        warnings.filterwarnings("ignore", "Maximum number of iterations|y residual is constant")
        return PLSRegression(components, scale=False, max_iter=20).fit(features, indicators)


class ComponentLDA(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis with equal priors, on the first components of a projection.

    Their number, `n_components_`, has the best balanced accuracy, `cv_accuracy_`, in a
    cross-validation that holds out whole groups where each class has several.
    """

    def __init__(self, projection: Projection, random_state: int = 0) -> None:
        self.projection = projection
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, targets = np.unique(y, return_inverse=True)
        features = np.asarray(X, dtype=float)
        self.n_components_, self.cv_accuracy_ = self._choose_components(features, targets, groups)
        self.projection_ = self.projection(features, targets, self.n_components_)
        self.lda_ = _lda(self.projection_.transform(features), targets)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.lda_.predict_proba(self.projection_.transform(np.asarray(X, dtype=float)))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _choose_components(
        self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray | None
    ) -> tuple[int, float]:
        units = np.arange(len(targets))
        if (
            groups is not None
            and np.bincount(np.unique([targets, _ids(groups)], axis=1)[0]).min() > 1
        ):
            units = _ids(groups)
        folds = fold_count(targets, units, INNER_FOLDS)
        splits = cross_validation(targets, units, folds, self.random_state)
        if not splits:
            return min(targets.max(), features.shape[1]), 0  # enough to separate the class means
        # The covariance within classes needs more spectra than components, beyond one per class.
        spare = min(len(split.train) - len(np.unique(targets[split.train])) for split in splits)
        candidates = [count for count in COMPONENTS if count <= min(spare, features.shape[1])]
        weights, accuracy = 1 / np.bincount(targets)[targets], np.zeros(len(candidates))
        for split in splits:
            # The first components do not depend on how many follow, so one fit serves all counts.
            projection = self.projection(
                features[split.train], targets[split.train], candidates[-1]
            )
            scores = projection.transform(features)
            for index, count in enumerate(candidates):
                lda = _lda(scores[split.train, :count], targets[split.train])
                right = lda.predict(scores[split.test, :count]) == targets[split.test]
                accuracy[index] += weights[split.test] @ right
        return candidates[accuracy.argmax()], accuracy.max() / len(self.classes_)


def _band_pass(data: SpectraSet) -> FunctionTransformer:
    return FunctionTransformer(partial(views.fingerprint_features, data.wavenumbers))


def _ids(names: np.ndarray) -> np.ndarray:
    return np.unique(names, return_inverse=True)[1]


def _lda(scores: np.ndarray, targets: np.ndarray) -> LinearDiscriminantAnalysis:
    count = len(np.unique(targets))
    return LinearDiscriminantAnalysis(priors=np.full(count, 1 / count)).fit(scores, targets)
