"""The scikit-learn classifier: raw spectra in, names out."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b
from numbers import Integral, Real
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import DiffRamanError
from ..io.files import PathLike
from ..labels import class_ids
from ..preprocessing import Preprocessing, resample
from ..spectra import SpectraSet, as_floats, as_text
from . import saving
from .batches import judge_in_batches
from .fitting import NetworkTrainer, fit_ensemble
from .intake import Intake
from .views import MIN_POINTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from ..training import Recipe

Spectra = ArrayLike | SpectraSet
_FLOATS = [np.float64, np.float32]


class DiffRamanClassifier(ClassifierMixin, BaseEstimator):
    """Identify spectra from a few raw or preprocessed ones of each class.

    Regularised discriminants look at several filtered views of each spectrum. Their weights and
    the temperature of the probabilities are fitted on held-out replicates and held-out
    spectra. Every method takes an array whose columns are those of training, or a `SpectraSet` on
    any axis that covers `axis_`.

    Args:
        wavenumbers: The shift of each column in cm⁻¹, in any order. None takes the columns as they
            come. A `SpectraSet` brings its own.
        preprocessing: A `Preprocessing` that is stored and applied to every spectrum. Raw spectra
            need none.
        network: "compact", "sanet" or "resnet" adds such a network to the ensemble.
        network_steps: Its training steps, if not the default.
        synthetic_per_class: How many DiffRaman spectra of each class that network also trains on.
        preset: The recipe of their generator.
        unknown_level: A spectrum is unknown if it is stranger than all but this share of the
            held-out ones. 0 calls none unknown.
        random_state: Seeds the folds, the network and the generator.
        device: Where those two run, such as "cpu", "cuda" or "mps"; by default a GPU if there
            is one. It is not saved. With no `network`, all is done in NumPy and it has no effect.

    Attributes:
        classes_: The labels, sorted.
        axis_: The shifts that new spectra must cover.
        report_: What was held out, the accuracy and calibration error there, each member's share
            and accuracy, and what became of the unlabelled spectra.
    """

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
        wavenumbers, real = self.wavenumbers, None
        if isinstance(X, SpectraSet):
            y, groups = X.labels if y is None else y, X.groups if groups is None else groups
            if y is None:
                raise DiffRamanError("The spectra have no labels, so there is nothing to learn.")
            real = None if X.synthetic is None else ~X.synthetic
            if wavenumbers is None:
                wavenumbers, X = X.wavenumbers, X.spectra
            else:
                X = resample(X.spectra, X.wavenumbers, wavenumbers)
        spectra, labels = validate_data(self, X, y, dtype=_FLOATS)
        if (nameless := as_text(labels) == "").any():
            raise DiffRamanError(
                f"Spectrum {nameless.argmax() + 1} has no label. Give those without as unlabelled."
            )
        check_classification_targets(labels)
        replicates = None if groups is None else as_text(groups)
        if replicates is not None and replicates.shape != labels.shape:
            raise DiffRamanError(f"There are {len(labels)} spectra, but {replicates.size} groups.")
        axis = None if wavenumbers is None else as_floats(wavenumbers, "wavenumbers").astype(float)
        intake = Intake.of(spectra.shape[1], axis, self.preprocessing)
        spectra = intake(spectra)
        keep = _usable(spectra, labels, real)
        classes, targets = np.unique(labels[keep], return_inverse=True)
        spectra = spectra if keep.all() else spectra[keep]

        seed = int(check_random_state(self.random_state).randint(2**31))
        self.ensemble_, self.novelty_, self.report_ = fit_ensemble(
            intake.shifts,
            spectra,
            targets,
            true_shifts=intake.true_shifts,
            rng=np.random.default_rng(seed),
            groups=None if replicates is None else replicates[keep],
            unlabelled=_treat_unlabelled(unlabelled, intake),
            train_network=self._network_trainer(intake.shifts, classes, seed),
        )
        # New spectra need not cover what is never looked at.
        if intake.can_crop(used := self.ensemble_.columns):
            intake, spectra = replace(intake, axis=intake.axis[used]), spectra[:, used]
            self.ensemble_ = self.ensemble_.cropped()
        self.report_ |= {"counts": np.bincount(targets).tolist(), "left_out": int((~keep).sum())}
        self.class_means_ = np.stack([spectra[targets == k].mean(0) for k in range(len(classes))])
        self.classes_, self.intake_ = classes, intake
        return self

    @property
    def axis_(self) -> np.ndarray:
        return self.intake_.axis

    def predict_proba(self, X: Spectra) -> np.ndarray:
        """The probability of each of `classes_`, if there are no others and all are as common."""
        return self._judge(X)[0]

    def predict(self, X: Spectra) -> np.ndarray:
        """The likeliest class, even for a spectrum that `is_unknown`."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def is_unknown(self, X: Spectra) -> np.ndarray:
        """True for each spectrum that is unlike every class, such as a blank."""
        return self._judge(X)[1] < self.unknown_level

    def identify(
        self,
        X: Spectra,
        *,
        samples: ArrayLike | None = None,
        grouping: PathLike | Mapping[Any, str] | None = None,
        all_probabilities: bool = False,
    ) -> "DataFrame":
        """A table with a verdict for each spectrum, which may be "unknown".

        Args:
            X: The spectra.
            samples: The sample or patient of each. The table then has a row for each sample.
            grouping: Class → group, such as its treatment: a mapping, or a CSV or xlsx table.
            all_probabilities: Add a column for each class.
        """
        from . import verdicts
        from .groupings import groupings_from

        check_is_fitted(self)
        names = as_text(self.classes_)
        groupings = {} if grouping is None else groupings_from(grouping, names)
        chances, typicality = self._judge(X)
        calls = verdicts.Calls(chances, typicality < self.unknown_level, {"typicality": typicality})
        if samples is not None:
            calls = verdicts.per_sample(calls, as_text(samples))
        return verdicts.table(calls, names, groupings, all_probabilities)

    def explain(self, spectrum: Spectra, against: Any = None) -> np.ndarray:
        """How much each shift of `axis_` adds to the log odds of one spectrum's call.

        The odds are those against the runner-up, or against the class `against`.
        """
        return self.ensemble_.evidence(*self._call(spectrum, against))

    def plot_call(self, spectrum: Spectra, against: Any = None) -> "Figure":
        """The bands that drove the call on one spectrum."""
        from .bands import call_figure

        return call_figure(self, *self._call(spectrum, against))

    def plot_contrast(self, first: Any, second: Any) -> "Figure":
        """The bands that tell two classes apart."""
        from .bands import contrast_figure

        check_is_fitted(self)
        return contrast_figure(self, *self._pair(self._index(first), self._index(second)))

    def save_pretrained(self, save_directory: PathLike) -> None:
        """Save safetensors, JSON and a card, in place of any earlier classifier there."""
        check_is_fitted(self)
        saving.save(self, save_directory)

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: PathLike, device: str | None = None, **hub_options: Any
    ) -> Self:
        """Load from a folder or a Hub repo, with `hub_options` such as revision and token."""
        from ..saving import hub

        classifier = cls(device=device)
        saving.restore(classifier, hub.locate(pretrained_model_name_or_path, **hub_options))
        return classifier

    def push_to_hub(self, repo_id: str, **push_options: Any) -> str:
        """Upload it, privately unless `private=False`, and return the repo's address."""
        from ..saving import hub

        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return hub.push(folder, repo_id, **push_options)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intake_")

    def _check_settings(self) -> None:
        if not (isinstance(self.unknown_level, Real) and 0 <= float(self.unknown_level) < 1):
            raise DiffRamanError(
                f"unknown_level must be from 0 to below 1: {self.unknown_level!r}."
            )
        if not (isinstance(self.synthetic_per_class, Integral) and self.synthetic_per_class >= 0):
            raise DiffRamanError(
                f"synthetic_per_class must be a count: {self.synthetic_per_class!r}."
            )
        if not isinstance(self.preprocessing, Preprocessing | None):
            raise DiffRamanError(f"preprocessing must be a Preprocessing: {self.preprocessing!r}.")

    def _network_trainer(
        self, shifts: np.ndarray, classes: np.ndarray, seed: int
    ) -> NetworkTrainer | None:
        if self.network is None:
            return None
        from ..training import Run
        from .members import NetworkRecipe

        settings = (self.network, self.network_steps, self.synthetic_per_class, self.preset)
        return NetworkRecipe(shifts, as_text(classes), *settings, Run(seed, device=self.device))

    def _prepare(self, X: Spectra) -> SpectraSet:
        """Check the settings and the spectra, and put any network on its device."""
        check_is_fitted(self)
        self._check_settings()
        if network := self.ensemble_.network:
            from ..models.devices import pick_device

            network.model.to(pick_device(self.device))
        if not isinstance(X, SpectraSet):
            X = validate_data(self, X, dtype=_FLOATS, reset=False)
        return self.intake_.as_set(X)  # type: ignore[arg-type]

    def _judge(self, X: Spectra) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and typicality."""
        data = self._prepare(X)
        chances, clues = judge_in_batches(self.ensemble_, self.intake_, data)
        return chances, self.novelty_.typicality(clues)

    def _call(self, spectrum: Spectra, against: Any) -> tuple[np.ndarray, int, int]:
        """One treated spectrum, its class and the class to compare with."""
        bare = not isinstance(spectrum, SpectraSet) and np.ndim(spectrum) == 1
        data = self._prepare(np.atleast_2d(spectrum) if bare else spectrum)  # type: ignore[arg-type]
        rows = self.intake_(data)
        if len(rows) != 1:
            raise DiffRamanError(f"One spectrum is explained at a time, not {len(rows)}.")
        chosen, second = np.argsort(-self.ensemble_.judge(rows)[0][0], kind="stable")[:2]
        return rows[0], *self._pair(chosen, second if against is None else self._index(against))

    def _index(self, label: Any) -> int:
        return int(class_ids(as_text([label]), as_text(self.classes_).tolist())[0])

    def _pair(self, first: int, second: int) -> tuple[int, int]:
        if first == second:
            raise DiffRamanError(f"{self.classes_[first]} cannot be compared with itself.")
        return int(first), int(second)


def _usable(spectra: np.ndarray, labels: np.ndarray, real: np.ndarray | None) -> np.ndarray:
    """The rows to learn from. A copy on both sides of a fold would make every call look sure."""
    keep = np.ones(len(labels), bool) if real is None else real.copy()
    if spectra.shape[1] >= MIN_POINTS and (flat := keep & ~spectra.any(axis=1)).any():
        warnings.warn(f"Flat spectra were left out of training: {flat.sum()}.", stacklevel=3)
        keep &= ~flat
    seen = set()
    for row in np.flatnonzero(keep):
        key = (blake2b(spectra[row].tobytes(), digest_size=16).digest(), labels[row])
        keep[row] = key not in seen
        seen.add(key)
    if lost := set(labels.tolist()) - set(labels[keep].tolist()):
        raise DiffRamanError(f"The class {min(lost)} has only flat or synthetic spectra.")
    if len(set(labels.tolist())) < 2:
        raise DiffRamanError("A classifier needs spectra of two classes or more, not of one class.")
    return keep


def _treat_unlabelled(unlabelled: Spectra | None, intake: Intake) -> np.ndarray | None:
    if isinstance(unlabelled, SpectraSet):
        return intake(unlabelled.real) if len(unlabelled.real) else None
    if unlabelled is None or not len(np.asarray(unlabelled)):
        return None
    return intake(check_array(unlabelled, dtype=_FLOATS, input_name="unlabelled"))
