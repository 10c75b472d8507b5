"""The ways of naming a spectrum that are compared: a model, and perhaps a generator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ..baselines import DiffRaman, Jitter, Perturbation, SpectrumGenerator
from ..errors import DiffRamanError
from ..identification import views
from ..identification.classifier import DiffRamanClassifier
from ..identification.network import train_network
from ..labels import label_members
from ..pipelines.generation import FOR_TRAINING
from ..preprocessing import resample
from ..spectra import SpectraSet
from ..training.data import trainable
from ..training.loop import Run
from .settings import Settings

BATCH_SIZE = 32  # of every network

# From real spectra, synthetic ones and a seed, to something with `predict`.
Trainer = Callable[[SpectraSet, SpectraSet | None, Settings, int], Any]


@dataclass(frozen=True)
class Method:
    """A row of the report.

    Attributes:
        key: Its name in the JSON.
        title: Its name on the page.
        model: A key of `MODELS`.
        generator: A key of `generators`, or None for real spectra alone.
        on_curve: Whether it is also tried with fewer real spectra.
    """

    key: str
    title: str
    model: str
    generator: str | None = None
    on_curve: bool = True


# The ones that are easier to put to use come first, and win a tie.
METHODS = (
    Method("classifier", "DiffRamanClassifier", "classifier"),
    Method("linear", "Linear model", "linear"),
    Method("linear+difframan", "Linear model + DiffRaman", "linear", "difframan", on_curve=False),
    Method("network", "Network, real only", "network"),
    Method("network+perturbation", "Network + perturbation", "network", "perturbation", False),
    Method("network+jitter", "Network + jitter alone", "network", "jitter", on_curve=False),
    Method("network+difframan", "Network + DiffRaman", "network", "difframan"),
)


def generators(settings: Settings) -> dict[str, SpectrumGenerator]:
    return {
        "perturbation": Perturbation(),
        "jitter": Jitter(FOR_TRAINING["jitter"]),
        "difframan": DiffRaman(settings.preset),
    }


def train_method(
    key: str, data: SpectraSet, settings: Settings | None = None
) -> Callable[[SpectraSet], np.ndarray]:
    """Train a row of the report on all the real spectra of `data`, to put it to use.

    Returns:
        A function that names each spectrum of a `SpectraSet` whose axis covers that of `data`.
    """
    methods, settings = {method.key: method for method in METHODS}, settings or Settings()
    if key not in methods:
        raise DiffRamanError(f"Unknown method {key!r}: choose from {', '.join(methods)}.")
    trainable(data)
    real, made = data.real, None
    if name := methods[key].generator:
        generator = generators(settings)[name].fit(real, settings.seed, settings.device)
        made = generator.sample(settings.synthetic)
    model = MODELS[methods[key].model](real, made, settings, settings.seed)
    return lambda new: model.predict(resample(new.spectra, new.wavenumbers, real.wavenumbers))


def _linear_model(wavenumbers: np.ndarray) -> Pipeline:
    """Logistic regression on the fingerprint and C–H regions, freed of noise and background."""
    shifts = wavenumbers if views.is_raman(wavenumbers) else views.typical_axis(len(wavenumbers))
    choices = views.choose_views(shifts)
    view = min(choices, key=lambda view: (view.region != "fingerprint and C-H", abs(view.fine - 4)))
    return make_pipeline(
        FunctionTransformer(partial(_seen, view, shifts)),
        StandardScaler(),
        LogisticRegression(class_weight="balanced", max_iter=2000, tol=1e-3),
    )


def _seen(view: views.View, shifts: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    return next(views.features([view], shifts, np.asarray(spectra, dtype=float)))


def _linear(real: SpectraSet, made: SpectraSet | None, settings: Settings, seed: int) -> Any:
    parts = [real] if made is None else [real, made]
    spectra = np.concatenate([part.spectra for part in parts])
    labels = np.concatenate([np.asarray(part.labels) for part in parts])
    # The two streams weigh the same, as they do for a network, and the penalty keeps its strength.
    weights = np.concatenate([np.full(len(part), len(real) / len(part)) for part in parts])
    model = _linear_model(real.wavenumbers)
    return model.fit(spectra, labels, logisticregression__sample_weight=weights / len(parts))


def _network(real: SpectraSet, made: SpectraSet | None, settings: Settings, seed: int) -> Any:
    steps, members = settings.steps_for(len(real)), label_members(real.labels)
    # Rare classes are repeated, or generators would get the credit for merely evening them out.
    # No class needs more rows than the steps will take of it.
    each = min(max(map(len, members)), math.ceil(steps * BATCH_SIZE / len(members)))
    rng = np.random.default_rng(seed)
    even = real[np.concatenate([np.resize(rng.permutation(rows), each) for rows in members])]
    return train_network(
        even.spectra,
        np.asarray(even.labels),
        None if made is None else (made.spectra, np.asarray(made.labels)),
        architecture=settings.network,
        run=Run(seed, device=settings.device),
        steps=steps,
        batch_size=stream_size(made),
    )


def stream_size(made: SpectraSet | None) -> int:
    """Synthetic spectra fill half of each batch, so that every network does the same work."""
    return BATCH_SIZE if made is None else BATCH_SIZE // 2


def _classifier(real: SpectraSet, made: SpectraSet | None, settings: Settings, seed: int) -> Any:
    return DiffRamanClassifier(random_state=seed, device=settings.device).fit(real)


MODELS: dict[str, Trainer] = {"classifier": _classifier, "linear": _linear, "network": _network}
