"""Training a generator on unlabelled spectra too, under the names that a classifier gives them."""

from dataclasses import replace
from typing import Any

import numpy as np

from .identification.classifier import DiffRamanClassifier
from .io import SpectraSet
from .pipelines.generation import DiffRamanPipeline
from .preprocessing import Preprocessing, resample
from .training import Recipe, Run, train_pipeline
from .training.data import trainable

MAX_ROWS = 10_000  # of the unlabelled spectra; more would change little
# Both are lax on purpose: keeping only the surest spectra would make every class too narrow.
MIN_PROBABILITY, MIN_TYPICALITY = 0.4, 0.01
MIN_SHARE = 0.15  # a class with fewer calls than this share of the most called one takes none


def train_with_unlabelled(
    data: SpectraSet, unlabelled: SpectraSet | None, preset: str | Recipe, run: Run, **options: Any
) -> DiffRamanPipeline:
    """`train_pipeline`, with the `model_labelled` spectra added. The model's card counts them."""
    if unlabelled is None:
        return train_pipeline(data, preset, run, **options)
    vqvae = options.get("vqvae")
    steps = vqvae.domain.preprocessing if vqvae else options.get("preprocessing")
    if steps and steps.crop:
        data = _within_reach(data, unlabelled.wavenumbers, steps)
    real, extra = data.real, model_labelled(data, unlabelled, run.seed)
    spectra, labels = np.r_[real.spectra, extra.spectra], np.r_[real.labels, extra.labels]
    both = SpectraSet(spectra, real.wavenumbers, labels)
    pipeline = train_pipeline(both, preset, run, **options)
    counts = {"unlabelled_spectra": len(unlabelled), "model_labelled_spectra": len(extra)}
    pipeline.register_to_config(training=pipeline.config.training | counts)
    return pipeline


def _within_reach(data: SpectraSet, axis: np.ndarray, steps: Preprocessing) -> SpectraSet:
    """Drop the ends that `axis` lacks, as far as the crop would drop them anyway."""
    offset, scale = steps.calibration or (0.0, 1.0)
    low, high = (np.array(steps.crop) - offset) / scale
    kept = (data.wavenumbers >= min(low, axis[0])) & (data.wavenumbers <= max(high, axis[-1]))
    if not kept.any():  # the crop will say so
        return data
    return replace(data, spectra=data.spectra[:, kept], wavenumbers=data.wavenumbers[kept])


def model_labelled(data: SpectraSet, unlabelled: SpectraSet, seed: int = 0) -> SpectraSet:
    """The unlabelled spectra that a classifier of `data` is sure of, named and on its axis."""
    names, rng = trainable(data)[2], np.random.default_rng(seed)
    pool = unlabelled.real
    pool = pool[np.sort(rng.permutation(len(pool))[:MAX_ROWS])]
    axis = data.wavenumbers
    pool = SpectraSet(resample(pool.spectra, pool.wavenumbers, axis), axis)
    if len(names) < 2 or not len(pool):
        return data[:0]
    classifier = DiffRamanClassifier(
        unknown_level=MIN_TYPICALITY, random_state=int(rng.integers(2**31))
    )
    probabilities = classifier.fit(data, unlabelled=pool).predict_proba(pool)
    calls = probabilities.argmax(axis=1)
    sure = (probabilities.max(axis=1) >= MIN_PROBABILITY) & ~classifier.is_unknown(pool)
    sure &= np.ptp(pool.spectra, axis=1) > 0
    # A map of one strain must not feed its wrong calls to the other classes.
    counts = np.bincount(calls[sure], minlength=len(names))
    trusted = counts > MIN_SHARE * counts.max()
    return replace(pool, labels=classifier.classes_[calls])[sure & trusted[calls]]
