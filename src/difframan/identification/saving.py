"""A classifier's folder: `config.json`, `model.safetensors` and a card.

The tensors are the arrays of the `Preprocessor`, the `Ensemble` and the `Confidence`, each field of
view i's discriminant as `views/i/FIELD`, and any network's state as `network/NAME`.
"""

import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from ..io.files import PathLike
from ..preprocessing import Preprocessing
from ..saving.folders import FORMAT_VERSION, loading, read_json, saving
from ..saving.validation import check_arguments, check_types, reporting_corruption
from ..spectra import as_text
from .confidence import Confidence, drift_penalty
from .discriminant import Discriminant
from .ensemble import Ensemble, ViewNetwork
from .migration import from_format_1
from .novelty import NoveltyDetector
from .preprocessor import Preprocessor
from .report import caveats
from .views import View

KIND = "classifier"
SETTINGS = ("network", "network_steps", "synthetic_per_class", "unknown_level", "random_state")


@dataclass(frozen=True)
class State:
    """All that is saved of a classifier."""

    classes: np.ndarray
    feature_names: list[str]
    preprocessor: Preprocessor
    ensemble: Ensemble
    confidence: Confidence
    settings: dict[str, Any]
    report: dict[str, Any]


def save(state: State, folder: PathLike) -> None:
    ensemble, preprocessor, confidence = state.ensemble, state.preprocessor, state.confidence
    tensors = {
        "columns": preprocessor.columns,
        "axis": preprocessor.axis,
        "shifts": ensemble.shifts,
        "class_means": ensemble.class_means,
        "weights": ensemble.weights,
        "distance_weights": ensemble.distance_weights,
        "novelty": confidence.novelty.reference,
        "class_offsets": confidence.novelty.class_offsets,
        "ceilings": confidence.ceilings,
        "true_probabilities": confidence.true_probabilities,
    }
    for index, discriminant in enumerate(ensemble.discriminants):
        tensors |= {f"views/{index}/{name}": array for name, array in asdict(discriminant).items()}
    settings = {name: np.asarray(value).tolist() for name, value in state.settings.items()}
    config = {
        "classes": _plain_labels(state.classes),
        "feature_names": state.feature_names,
        "numbered": preprocessor.numbered,
        "preprocessing": preprocessor.preprocessing.to_config(),
        "views": [asdict(view) for view in ensemble.views],
        "reference_view": ensemble.reference_view,
        "least_drift_gain": float(ensemble.least_drift_gain),
        "network": None,
        "settings": {name: value for name, value in settings.items() if _is_plain(value)},
        "report": state.report,
    }
    if network := ensemble.network:
        model: Any = network.model
        config["network"] = {"architecture": model.architecture, "view": asdict(network.view)}
        tensors |= {
            f"network/{name}": own.cpu().numpy() for name, own in model.state_dict().items()
        }
    with saving(folder, KIND) as draft:
        text = json.dumps(config, indent=1, ensure_ascii=False)
        (draft / "config.json").write_text(text + "\n", encoding="utf-8")
        arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
        save_file(arrays, draft / "model.safetensors")
        _write_card(state, draft)


def load(folder: Path) -> State:
    what = f"The classifier in {folder}"
    with loading(folder, KIND) as manifest:
        config = read_json(folder / "config.json")
        with reporting_corruption(what):
            tensors = load_file(folder / "model.safetensors")
    with reporting_corruption(what), np.errstate(all="raise", under="ignore"):
        _check_numbers(tensors)
        if manifest["format_version"] == 1:
            config, tensors = from_format_1(config, tensors)
        _check_shapes(config, tensors)
        state = _state(config, tensors)
        # Files that do not belong together fail here, and not later on the user's spectra.
        predictions = state.confidence(state.ensemble(state.ensemble.class_means), 0)
        if not np.isfinite(predictions.probabilities).all():
            raise ValueError("its classes and its weights do not agree")
    return state


def _check_numbers(tensors: dict[str, np.ndarray]) -> None:
    for name, array in tensors.items():
        count = name.endswith("num_batches_tracked")
        if not (count or array.dtype.kind == "f") or not np.isfinite(array).all():
            raise ValueError(f"{name} must hold finite floating-point numbers")


def _check_shapes(config: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    """Refuse wrong shapes that NumPy would broadcast without an error."""
    labels = list[str] | list[float] | list[bool]
    check_types(config, classes=labels, feature_names=list[str], numbered=bool, report=dict)
    check_types(config, reference_view=int, least_drift_gain=float, settings=dict)
    classes, points = len(config["classes"]), tensors["axis"].size
    if len(set(config["classes"])) < classes or not config["views"]:
        raise ValueError("it needs distinct classes and a view")
    shrinkages = len(tensors["views/0/discounts"])
    members = len(config["views"]) * shrinkages
    shapes = {
        "columns": (tensors["columns"].size,),
        "axis": (points,),
        "shifts": (points,),
        "class_means": (classes, points),
        "weights": (members + bool(config["network"]),),
        "distance_weights": (members,),
        "class_offsets": (classes, 2),
        "ceilings": (classes,),
        "true_probabilities": (tensors["true_probabilities"].size,),
    }
    for view in (f"views/{index}" for index in range(len(config["views"]))):
        count, width = tensors[f"{view}/components"].shape
        rank = tensors[f"{view}/class_components"].shape[2]
        shapes |= {
            f"{view}/centre": (width,),
            f"{view}/means": (classes, width),
            f"{view}/discounts": (shrinkages, count),
            f"{view}/class_components": (shrinkages, classes, rank, count),
            f"{view}/inflation": (classes,),
        }
    for name, shape in shapes.items():  # NumPy would stretch a single number to fit
        if tensors[name].shape != shape:
            raise ValueError(f"{name} must have the shape {shape}")


def _state(config: dict[str, Any], tensors: dict[str, np.ndarray]) -> State:
    steps, classes = Preprocessing.from_config(config["preprocessing"]), np.array(config["classes"])
    views = [_view(view, len(tensors["axis"])) for view in config["views"]]
    discriminants = [
        Discriminant(*(tensors[f"views/{index}/{field.name}"] for field in fields(Discriminant)))
        for index in range(len(views))
    ]
    ensemble = Ensemble(
        tensors["shifts"],
        tensors["class_means"],
        views,
        discriminants,
        tensors["weights"],
        tensors["distance_weights"],
        config["reference_view"],
        config["least_drift_gain"],
        config["network"] and _network(config["network"], tensors, len(classes)),
    )
    novelty = NoveltyDetector(tensors["novelty"], tensors["class_offsets"])
    if unknown := set(config["settings"]) - set(SETTINGS):
        raise KeyError(min(unknown))
    return State(
        classes,
        config["feature_names"],
        Preprocessor(tensors["columns"], tensors["axis"], steps, config["numbered"]),
        ensemble,
        Confidence(
            novelty,
            tensors["ceilings"],
            tensors["true_probabilities"],
            drift_penalty(ensemble.least_drift_gain),
        ),
        config["settings"],
        config["report"],
    )


def _view(config: dict[str, Any], points: int) -> View:
    check_arguments(View, config)
    segments = tuple(map(tuple, config["segments"]))
    if not segments or not all(start < stop <= points for start, stop in segments):
        raise ValueError(f"a view's segments do not lie within its {points} points")
    if config["fine"] < 0 or (config["coarse"] and config["coarse"] < config["fine"]):
        raise ValueError("a view's widths are out of order")
    return replace(View(**config), segments=segments)


def _network(config: dict[str, Any], tensors: dict[str, np.ndarray], classes: int) -> ViewNetwork:
    import torch

    from ..training.loop import seeded
    from .networks.training import DiagnosticNetwork

    state = {
        name.removeprefix("network/"): torch.from_numpy(array)
        for name, array in tensors.items()
        if name.startswith("network/")
    }
    with seeded():
        model = DiagnosticNetwork(config["architecture"], len(state["centre"]), np.arange(classes))
    model.load_state_dict(state)
    return ViewNetwork(_view(config["view"], len(tensors["axis"])), model.eval())


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | None)


def _plain_labels(classes: np.ndarray) -> list[Any]:
    return classes.tolist() if all(map(_is_plain, classes.tolist())) else as_text(classes).tolist()


def _write_card(state: State, folder: Path) -> None:
    from ..plots import class_panels
    from ..saving.cards import write_card

    names, preprocessor = as_text(state.classes), state.preprocessor
    means = {"class mean": (state.ensemble.class_means, names)}
    class_panels(preprocessor.axis, means).savefig(folder / "card.png", dpi=80)
    write_card(
        folder,
        "classifier.md",
        names=names,
        simulated=all(name.startswith("simulated-") for name in names),
        axis=preprocessor.axis,
        numbered=preprocessor.numbered,
        preprocessing=preprocessor.preprocessing.describe(),
        synthetic_per_class=state.settings["synthetic_per_class"] if state.ensemble.network else 0,
        report=state.report,
        caveats=caveats(state.report, names),
        format_version=FORMAT_VERSION,
    )
