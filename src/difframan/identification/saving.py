"""A classifier's folder: `config.json`, `model.safetensors` and a card.

Format 1 has the tensors `columns`, `axis`, `shifts`, `weights`, `novelty`, `class_means`, each
field of view i's discriminant as `views/i/FIELD`, and any network's state as `network/NAME`.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save_file

from ..io.files import PathLike
from ..preprocessing import Preprocessing
from ..saving.folders import FORMAT_VERSION, loading, read_json, saving
from ..saving.validation import check_arguments, check_types, reporting_corruption
from ..spectra import as_text
from .discriminant import KINDS, Discriminant
from .ensemble import Ensemble, ViewNetwork
from .intake import Intake
from .novelty import Novelty
from .views import View

if TYPE_CHECKING:
    from .classifier import DiffRamanClassifier

KIND = "classifier"
_SETTINGS = ("network", "network_steps", "synthetic_per_class", "unknown_level", "random_state")


def save(classifier: "DiffRamanClassifier", folder: PathLike) -> None:
    ensemble, intake = classifier.ensemble_, classifier.intake_
    tensors = {
        "columns": intake.columns,
        "axis": intake.axis,
        "shifts": ensemble.shifts,
        "weights": ensemble.weights,
        "novelty": classifier.novelty_.reference,
        "class_means": classifier.class_means_,
    }
    for index, discriminant in enumerate(ensemble.discriminants):
        tensors |= {f"views/{index}/{name}": array for name, array in asdict(discriminant).items()}
    settings = {name: np.asarray(getattr(classifier, name)).tolist() for name in _SETTINGS}
    config = {
        "classes": _plain_labels(classifier.classes_),
        "feature_names": as_text(getattr(classifier, "feature_names_in_", [])).tolist(),
        "numbered": intake.numbered,
        "preprocessing": intake.preprocessing.to_config(),
        "views": [asdict(view) for view in ensemble.views],
        "network": None,
        "settings": {name: value for name, value in settings.items() if _is_plain(value)},
        "report": classifier.report_,
    }
    if network := ensemble.network:
        config["network"] = {
            "architecture": network.model.architecture,
            "view": asdict(network.view),
        }
        state = network.model.state_dict()
        tensors |= {f"network/{name}": value.cpu().numpy() for name, value in state.items()}
    with saving(folder, KIND) as draft:
        text = json.dumps(config, indent=1, ensure_ascii=False)
        (draft / "config.json").write_text(text + "\n", encoding="utf-8")
        arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
        save_file(arrays, draft / "model.safetensors")
        _write_card(classifier, draft)


def restore(classifier: "DiffRamanClassifier", folder: Path) -> None:
    """Give a new classifier the settings and the fitted state that `folder` holds."""
    what = f"The classifier in {folder}"
    with loading(folder, KIND):
        config = read_json(folder / "config.json")
        with reporting_corruption(what):
            tensors = load_file(folder / "model.safetensors")
    with reporting_corruption(what), np.errstate(all="raise", under="ignore"):
        _check(config, tensors)
        _restore(classifier, config, tensors)
        # Files that do not belong together fail here, and not later on the user's spectra.
        logits, clues = classifier.ensemble_.judge(classifier.class_means_)
        classifier.novelty_.typicality(clues)
        if logits.shape != (len(classifier.classes_),) * 2 or not np.isfinite(logits).all():
            raise ValueError("its classes and its weights do not agree")


def _check(config: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    """What would pass unnoticed when the classifier is tried out."""
    labels = list[str] | list[float] | list[bool]
    check_types(config, classes=labels, feature_names=list[str], numbered=bool, report=dict)
    if len(set(config["classes"])) < len(config["classes"]) or not config["views"]:
        raise ValueError("it needs distinct classes and a view")
    for name, array in tensors.items():
        count = name.endswith("num_batches_tracked")
        if not (count or array.dtype.kind == "f") or not np.isfinite(array).all():
            raise ValueError(f"{name} must hold finite floating-point numbers")
    if not tensors["axis"].shape == tensors["shifts"].shape == tensors["class_means"].shape[1:]:
        raise ValueError("its axis and its class means do not agree")
    views = range(len(config["views"]))
    shapes = {f"views/{i}/centre": tensors[f"views/{i}/means"].shape[1:] for i in views}
    shapes["weights"] = (len(views) * len(KINDS) + bool(config["network"]),)
    shapes["columns"] = (tensors["columns"].size,)
    for name, shape in shapes.items():  # NumPy would stretch a single number to fit
        if tensors[name].shape != shape:
            raise ValueError(f"{name} must have the shape {shape}")


def _restore(
    classifier: "DiffRamanClassifier", config: dict[str, Any], tensors: dict[str, np.ndarray]
) -> None:
    steps = Preprocessing.from_config(config["preprocessing"])
    intake = Intake(tensors["columns"], tensors["axis"], steps, config["numbered"])
    classes = np.array(config["classes"])
    views = [_view(view, len(intake.axis)) for view in config["views"]]
    discriminants = [
        Discriminant(*(tensors[f"views/{index}/{field.name}"] for field in fields(Discriminant)))
        for index in range(len(views))
    ]
    network = config["network"] and _network(config["network"], tensors, len(classes))
    classifier.set_params(
        wavenumbers=None if intake.numbered else intake.columns,
        preprocessing=steps if steps.to_config() else None,
        **config["settings"],
    )
    classifier.ensemble_ = Ensemble(
        tensors["shifts"], views, tensors["weights"], discriminants, network
    )
    classifier.novelty_, classifier.class_means_ = (
        Novelty(tensors["novelty"]),
        tensors["class_means"],
    )
    classifier.classes_, classifier.intake_, classifier.report_ = classes, intake, config["report"]
    classifier.n_features_in_ = len(intake.columns)
    if config["feature_names"]:
        classifier.feature_names_in_ = np.array(config["feature_names"], dtype=object)


def _view(config: dict[str, Any], points: int) -> View:
    check_arguments(View, config)
    segments = tuple(map(tuple, config["segments"]))
    if not segments or not all(start < stop <= points for start, stop in segments):
        raise ValueError(f"a view's segments do not lie within its {points} points")
    if not 0 <= config["fine"] <= config["coarse"]:
        raise ValueError("a view's widths are out of order")
    return View(config["region"], segments, config["fine"], config["coarse"])


def _network(config: dict[str, Any], tensors: dict[str, np.ndarray], classes: int) -> ViewNetwork:
    import torch

    from ..training.loop import seeded
    from .network import DiagnosticNetwork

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


def _write_card(classifier: "DiffRamanClassifier", folder: Path) -> None:
    from ..plots import class_panels
    from ..saving.cards import write_card

    names, intake = as_text(classifier.classes_), classifier.intake_
    means = {"class mean": (classifier.class_means_, names)}
    class_panels(intake.axis, means).savefig(folder / "card.png", dpi=80)
    write_card(
        folder,
        "classifier.md",
        classes=list(zip(names, classifier.report_["counts"], strict=True)),
        simulated=all(name.startswith("simulated-") for name in names),
        axis=intake.axis,
        numbered=intake.numbered,
        preprocessing=intake.preprocessing.to_config(),
        synthetic_per_class=classifier.synthetic_per_class if classifier.network else 0,
        report=classifier.report_,
        format_version=FORMAT_VERSION,
    )
