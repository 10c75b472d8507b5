"""The public classifier: the scikit-learn estimator, with its tables, plots and saving."""

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pandas import DataFrame
from sklearn.utils.validation import check_is_fitted

from ..errors import DiffRamanError
from ..io import SpectraSet
from ..io.files import PathLike
from ..labels import class_ids
from ..spectra import as_text
from . import saving
from .composition import composition_table
from .estimator import EnsembleEstimator, Spectra, check_share
from .groupings import groupings_from
from .samples import positions_of, sample_members, with_own_columns
from .verdicts import Verdicts

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DiffRamanClassifier(EnsembleEstimator):
    """Identify spectra from a few raw or preprocessed ones of each class.

    Regularised discriminants look at several filtered views of each spectrum, and are weighted by
    how well they name held-out replicates and spectra. Every method takes an array whose columns
    are those of training, or a `SpectraSet` on any axis that covers `axis_`. A DataFrame whose
    columns are headed by their shifts counts as a `SpectraSet`.

    Args:
        wavenumbers: The shift of each column in cm⁻¹, in any order. None takes the columns as they
            come. A `SpectraSet` brings its own.
        preprocessing: A `Preprocessing` that is stored and applied to every spectrum. Raw spectra
            need none.
        network: "compact", "sanet" or "resnet" adds such a network to the ensemble.
        network_steps: Its training steps, if not the default.
        synthetic_per_class: How many DiffRaman spectra of each class that network also trains on.
        preset: The recipe of their generator.
        unknown_level: A spectrum is unknown if it is less typical than all but this share of the
            held-out ones. 0 calls none unknown.
        random_state: Seeds the folds, the network and the generator.
        device: Where those two run, such as "cpu", "cuda" or "mps"; by default a GPU if there
            is one. It is not saved. With no `network`, all is done in NumPy and it has no effect.

    Attributes:
        classes_: The labels, sorted.
        axis_: The shifts that new spectra must cover.
        report_: What was held out; the accuracy there, with its interval and for each class; the
            calibration error; each member's share; and what became of the unlabelled spectra.
    """

    def identify(
        self,
        X: Spectra,
        *,
        samples: ArrayLike | None = None,
        grouping: PathLike | Mapping[Any, str] | None = None,
        all_probabilities: bool = False,
        coverage: float = 0.9,
    ) -> DataFrame:
        """A table with a verdict for each spectrum, which may be "unknown".

        Its `probability` is the chance that the name is right, allowing for untrained classes.
        A `DataWarning` says when the calibration of most spectra has drifted.

        Args:
            X: The spectra. A `SpectraSet` gives the table its own columns too.
            samples: The sample or patient of each, or the name of the column that holds it. The
                table then has a row for each sample, which may also be "mixed".
            grouping: Class → group, such as its treatment: a mapping, or a CSV or xlsx table.
            all_probabilities: Add a column for each class, as from `predict_proba`.
            coverage: How often the `short_list` should hold the true class.
        """
        X = self._read_table(X)
        data, names = self._prepare(X), as_text(self.classes_)
        check_share(coverage, "coverage", "neither")
        groupings = {} if grouping is None else groupings_from(grouping, names)
        threshold = self.confidence_.short_list_threshold(coverage)
        layout = (names, groupings, threshold, all_probabilities)
        if samples is not None:
            sample_names, members = sample_members(data, samples)
            predictions, compositions = self._inference.per_sample(data, members)
            self._inference.warn_of_drift(predictions)
            table = Verdicts.of_samples(predictions, compositions).table(*layout)
            table.insert(0, "sample", sample_names)
            return table
        self._inference.warn_of_drift([spectra := self._inference.per_spectrum(data)])
        table = Verdicts.of_spectra(spectra).table(*layout)
        if self.preprocessor_.preprocessing.min_snr:
            table["low_snr"] = ~self.preprocessor_.passes(data)
        return with_own_columns(table, X) if isinstance(X, SpectraSet) else table

    def composition(self, X: Spectra, samples: ArrayLike | None = None) -> DataFrame:
        """For each sample, the `fraction` of each class and of "unknown", with a 90% interval.

        `share_of` says what that is a share of: the "spectra", where each is of one class, or the
        Raman "signal", where they are themselves mixed. Neither is a count of cells.

        Args:
            X: The spectra.
            samples: The sample of each, or the name of the column that holds it. By default, an
                array is one sample, and a `SpectraSet` is divided as `--per-sample` divides it.
        """
        data = self._prepare(X)
        names, members = sample_members(data, "" if samples is None else samples)
        predictions, compositions = self._inference.per_sample(data, members)
        self._inference.warn_of_drift(predictions)
        return composition_table(names, compositions, as_text(self.classes_))

    def plot_composition(self, X: Spectra, samples: ArrayLike | None = None) -> "Figure":
        """Each sample's composition, beside its map if `X` has the columns x and y."""
        from .maps import composition_figure

        data = self._prepare(X)
        names, members = sample_members(data, "" if samples is None else samples)
        predictions, compositions = self._inference.per_sample(data, members)
        table = composition_table(names, compositions, as_text(self.classes_))
        return composition_figure(
            table, predictions, [positions_of(data, rows) for rows in members]
        )

    def explain(self, spectrum: Spectra, against: Any = None) -> np.ndarray:
        """How much each shift of `axis_` adds to the log odds of one spectrum's call.

        The odds are those against the runner-up, or against the class `against`.
        """
        return self.ensemble_.evidence(*self._call(spectrum, against))

    def plot_call(self, spectrum: Spectra, against: Any = None) -> "Figure":
        """The bands that drove the call on one spectrum."""
        from .bands import call_figure

        row, chosen, rival = self._call(spectrum, against)
        predictions = self.confidence_(self.ensemble_(row[None]), self.unknown_level)
        return call_figure(self._state(), row, chosen, rival, predictions)

    def plot_contrast(self, first: Any, second: Any) -> "Figure":
        """The bands that tell two classes apart."""
        from .bands import contrast_figure

        check_is_fitted(self)
        return contrast_figure(self._state(), *self._pair(self._index(first), self._index(second)))

    def save_pretrained(self, save_directory: PathLike) -> None:
        """Save safetensors, JSON and a card, in place of any earlier classifier there."""
        check_is_fitted(self)
        saving.save(self._state(), save_directory)

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: PathLike, device: str | None = None, **hub_options: Any
    ) -> Self:
        """Load from a folder or a Hub repo, with `hub_options` such as revision and token."""
        from ..saving import hub

        state = saving.load(hub.locate(pretrained_model_name_or_path, **hub_options))
        preprocessor, steps = state.preprocessor, state.preprocessor.preprocessing
        classifier = cls(
            None if preprocessor.numbered else preprocessor.columns,
            preprocessing=steps if steps.to_config() else None,
            device=device,
            **state.settings,
        )
        classifier.classes_, classifier.report_ = state.classes, state.report
        classifier.ensemble_, classifier.confidence_ = state.ensemble, state.confidence
        classifier.preprocessor_, classifier.n_features_in_ = (
            preprocessor,
            len(preprocessor.columns),
        )
        if state.feature_names:
            classifier.feature_names_in_ = np.array(state.feature_names, dtype=object)
        return classifier

    def push_to_hub(self, repo_id: str, **push_options: Any) -> str:
        """Upload it, privately unless `private=False`, and return the repo's address."""
        from ..saving import hub

        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return hub.push(folder, repo_id, **push_options)

    def _state(self) -> saving.State:
        feature_names = as_text(getattr(self, "feature_names_in_", [])).tolist()
        parts = (self.preprocessor_, self.ensemble_, self.confidence_)
        settings = {name: getattr(self, name) for name in saving.SETTINGS}
        return saving.State(self.classes_, feature_names, *parts, settings, self.report_)

    def _call(self, spectrum: Spectra, against: Any) -> tuple[np.ndarray, int, int]:
        """One treated spectrum, its class and the class to compare with."""
        bare = not isinstance(spectrum, SpectraSet) and np.ndim(spectrum) == 1
        data = self._prepare(np.atleast_2d(spectrum) if bare else spectrum)  # type: ignore[arg-type]
        rows = self.preprocessor_(data)
        if len(rows) != 1:
            raise DiffRamanError(f"One spectrum is explained at a time, not {len(rows)}.")
        chosen, second = np.argsort(-self.ensemble_(rows).logits[0], kind="stable")[:2]
        return rows[0], *self._pair(chosen, second if against is None else self._index(against))

    def _index(self, label: Any) -> int:
        return int(class_ids(as_text([label]), as_text(self.classes_).tolist())[0])

    def _pair(self, first: int, second: int) -> tuple[int, int]:
        if first == second:
            raise DiffRamanError(f"{self.classes_[first]} cannot be compared with itself.")
        return int(first), int(second)
