"""The figures of an evaluation, as the plain data of report.json."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from .copying import COPY, Nearness
from .methods import METHODS
from .scores import Scorer
from .settings import Settings
from .splits import Split
from .study import Study

Json = dict[str, Any]
Answers = Sequence[dict[str, np.ndarray]]  # for each split, by method


def describe_data(study: Study, splits: Sequence[Split], name: str) -> Json:
    def counts(rows: np.ndarray) -> list[int]:
        return np.bincount(study.targets[rows], minlength=len(study.classes)).tolist()

    return {
        "name": name,
        "simulated": study.simulated,
        "classes": study.classes,
        "spectra": counts(~study.reserved),
        "tested": counts(_tested(splits)),
        "points": len(study.wavenumbers),
        "range": study.wavenumbers[[0, -1]].tolist(),
    }


def describe_design(study: Study, splits: Sequence[Split], settings: Settings) -> Json:
    return {
        "held_out": study.held_out,
        "unit": "replicates" if study.by_replicate else "spectra",
        "units": len(np.unique(study.units[_tested(splits)])),
        "chance": round(100 / len(study.classes), 2),
        "real_per_class": real_per_class(study, splits),
        "synthetic_per_class": int(settings.synthetic),
        "network": settings.network,
        "preset": getattr(settings.preset, "name", settings.preset),
        "seed": int(settings.seed),
        "splits": [
            {
                "repeat": split.repeat + 1,
                "train": len(split.train),
                "test": len(split.test),
                "steps": int(settings.steps_for(len(split.train))),
                "replicates": sorted(set(study.replicates[split.test].tolist()))
                if study.by_replicate
                else [],
            }
            for split in splits
        ],
    }


def real_per_class(study: Study, splits: Sequence[Split]) -> float:
    sizes = [len(split.train) / len(np.unique(study.targets[split.train])) for split in splits]
    return round(float(np.mean(sizes)), 1)


def compare(study: Study, splits: Sequence[Split], results: Answers) -> Json:
    """Each method's scores, and its lead over every other on the same spectra."""
    scorer, answers = _gather(study, splits, results)
    return {
        method.key: {
            "title": method.title,
            "model": method.model,
            "generator": method.generator,
            "accuracy": asdict(scorer.accuracy(own := answers[method.key])),
            "gain_over": {
                key: asdict(scorer.gain(own, other))
                for key, other in answers.items()
                if key != method.key
            },
            "by_split": _plain(scorer.by_split(own)),
            "confusion": _plain(scorer.confusion(own)),
        }
        for method in METHODS
    }


def curve_point(study: Study, splits: Sequence[Split], results: Answers) -> Json:
    scorer, answers = _gather(study, splits, results)
    return {
        "real_per_class": real_per_class(study, splits),
        "accuracy": {m.key: asdict(scorer.accuracy(answers[m.key])) for m in METHODS if m.on_curve},
    }


def describe_copying(nearness: Nearness) -> Json:
    return {
        "checked": len(nearness.synthetic),
        "copies": int((nearness.synthetic < COPY).sum()),
        "closest": _plain(nearness.synthetic.min()),
        "synthetic": _plain(np.median(nearness.synthetic)),
        "held_out": _plain(np.median(nearness.held_out)),
    }


def _tested(splits: Sequence[Split]) -> np.ndarray:
    return np.unique(np.concatenate([split.test for split in splits]))


def _gather(
    study: Study, splits: Sequence[Split], results: Answers
) -> tuple[Scorer, dict[str, np.ndarray]]:
    scorer = Scorer(study.targets, study.units, [split.test for split in splits])
    return scorer, {key: np.concatenate([own[key] for own in results]) for key in results[0]}


def _plain(values: Any) -> Any:
    """Rounded, and with None for NaN, which JSON lacks."""
    return np.where(np.isnan(values), np.array(None), np.round(values, 2)).tolist()
