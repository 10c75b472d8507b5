"""The results of an evaluation, as the plain data of report.json."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ...preprocessing import Preprocessing
from ..methods import Method
from ..settings import Settings
from ..splits import Split
from ..study import Study
from .predictions import Predictions

Json = dict[str, Any]


def describe_data(study: Study, splits: Sequence[Split], name: str) -> Json:
    def counts(rows: np.ndarray) -> list[int]:
        return np.bincount(study.targets[rows], minlength=len(study.classes)).tolist()

    return {
        "name": name,
        "simulated": study.simulated,
        "restored": study.restored,
        "classes": study.classes,
        "classes_left_out": study.classes_given - len(study.classes),
        "spectra": counts(~study.in_test_set),
        "tested": counts(_tested(splits)),
        "points": len(study.wavenumbers),
        "range": study.wavenumbers[[0, -1]].tolist(),
    }


def describe_design(
    study: Study, splits: Sequence[Split], settings: Settings, preprocessing: Preprocessing | None
) -> Json:
    return {
        "held_out": study.held_out,
        "unit": "replicates" if study.by_replicate else "spectra",
        "units": len(np.unique(study.units[_tested(splits)])),
        "chance": round(100 / len(study.classes), 2),
        "real_per_class": real_per_class(study, splits),
        "synthetic_per_class": settings.synthetic,
        "network": settings.network,
        "preset": getattr(settings.preset, "name", settings.preset),
        "seed": settings.seed,
        "preprocessing": preprocessing.describe() if preprocessing else {},
        "splits": [
            {
                "repeat": split.repeat + 1,
                "train": len(split.train),
                "test": len(split.test),
                "steps": settings.steps_for(len(split.train)),
                "replicates": sorted(set(study.replicates[split.test].tolist()))
                if study.by_replicate
                else [],
            }
            for split in splits
        ],
    }


def describe_methods(
    methods: Sequence[Method], spectra: Predictions, samples: Predictions | None
) -> Json:
    """Each method's scores, and its lead over every other on the same spectra."""
    held_out, predicted = spectra.held_out, {m.key: spectra.predicted(m.key) for m in methods}
    return {
        method.key: {
            "title": method.title,
            "model": method.model,
            "generator": method.key.partition("+")[2] or None,
            **_scores(spectra, method.key),
            "by_split": _plain(held_out.by_split(predicted[method.key])),
            "gain_over": {
                key: asdict(held_out.gain(predicted[method.key], other))
                for key, other in predicted.items()
                if key != method.key
            },
            "per_sample": _scores(samples, method.key) if samples else None,
        }
        for method in methods
    }


def _scores(predictions: Predictions, key: str) -> Json:
    held_out, classes = predictions.held_out, len(predictions.study.classes)
    predicted, bootstrap = predictions.predicted(key), predictions.bootstrap
    by_class: list[Json | None] = []
    for index, probabilities in enumerate(predictions.probabilities[key].T):
        positive, called = held_out.truth == index, predicted == index
        if positive.all() or not positive.any():
            by_class.append(None)
            continue
        by_class.append(
            {
                "tested": len(np.unique(held_out.cases[positive])),
                "sensitivity": asdict(bootstrap.sensitivity(positive, called)),
                "specificity": asdict(bootstrap.specificity(positive, called)),
                "auc": asdict(bootstrap.auc(positive, probabilities)),
            }
        )
    return {
        "tested": len(np.unique(held_out.cases)),
        "accuracy": asdict(held_out.accuracy(predicted)),
        "confusion": _plain(held_out.confusion(predicted, classes)),
        "by_class": by_class,
    }


def curve_point(predictions: Predictions) -> Json:
    accuracy = predictions.held_out.accuracy
    return {
        "real_per_class": real_per_class(predictions.study, predictions.splits),
        "accuracy": {
            key: asdict(accuracy(predictions.predicted(key))) for key in predictions.probabilities
        },
    }


def score_table(results: Json) -> pd.DataFrame:
    """Every score of report.json that has an interval, one in a row."""
    rows = []
    for key, method in results["methods"].items():
        for level, scores in (("spectrum", method), ("sample", method["per_sample"])):
            if not scores:
                continue
            found = [("", "balanced accuracy", scores["tested"], scores["accuracy"])] + [
                (name, measure, own["tested"], own[measure])
                for name, own in zip(results["data"]["classes"], scores["by_class"], strict=True)
                for measure in ("sensitivity", "specificity", "auc")
                if own
            ]
            rows += [(key, level, *row, e["mean"], e["low"], e["high"]) for *row, e in found]
    columns = ["method", "per", "class", "measure", "tested", "percent", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def training_counts(study: Study, splits: Sequence[Split]) -> np.ndarray:
    """The number of training spectra in each split (row) and class."""
    size = len(study.classes)
    return np.array([np.bincount(study.targets[split.train], minlength=size) for split in splits])


def real_per_class(study: Study, splits: Sequence[Split]) -> float:
    counts = training_counts(study, splits)
    mean = float(counts[counts > 0].mean())
    return round(mean, 1 if mean < 20 else 0)


def shortfall_notes(study: Study, splits: Sequence[Split], settings: Settings) -> list[str]:
    counts, notes = training_counts(study, splits), []
    if settings.shots and (short := (counts < settings.shots).any(axis=0).sum()):
        notes.append(
            f"{short} of {counts.shape[1]} classes had fewer than the {settings.shots} spectra "
            "asked for to train on, and gave all that were not held out."
        )
    if absent := (counts == 0).any(axis=0).sum():
        notes.append(
            f"{absent} of {counts.shape[1]} classes were left out of a split that held out nearly "
            "all of their spectra. More folds would avoid that."
        )
    return notes


def _tested(splits: Sequence[Split]) -> np.ndarray:
    return np.unique(np.concatenate([split.test for split in splits]))


def _plain(values: np.ndarray) -> Any:
    """Rounded, and with None for NaN, which JSON lacks."""
    return np.where(np.isnan(values), np.array(None), np.round(values, 2)).tolist()
