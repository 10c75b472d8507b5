"""Turning a classifier of format 1 into one of format 2 that gives the same answers.

Format 1 had a linear and a quadratic member for each view. They become two equal shrinkages, of
which the first has no class components. It stored a precision matrix as I − DᵀD, where D had a row
for each training spectrum. Only DᵀD matters, so D is replaced by its singular vectors.
"""

from typing import Any

import numpy as np


def from_format_1(
    config: dict[str, Any], tensors: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    n_classes, tensors = len(config["classes"]), dict(tensors)
    for index in range(len(config["views"])):
        shared, own, size = (
            tensors.pop(f"views/{index}/{name}") for name in ("shared", "own", "size")
        )
        _, values, components = np.linalg.svd(shared.astype(float), full_matrices=False)
        used = values > 1e-4 * values.max(initial=0)
        _, own_values, own_components = np.linalg.svd(own @ components[used].T, full_matrices=False)
        arrays = {
            "scale": size,
            "components": components[used],
            "discounts": np.tile(values[used] ** 2, (2, 1)),
            "class_components": np.multiply.outer([0, 1], own_values[..., None] * own_components),
            "inflation": np.ones(n_classes),
        }
        tensors |= {f"views/{index}/{name}": own.astype(np.float32) for name, own in arrays.items()}

    # Unknown spectra were told by the quadratic discriminants of the coarser half of the views.
    widths = np.array([view["fine"] for view in config["views"]])
    coarse = widths >= np.median(widths)
    tensors |= {
        "distance_weights": np.outer(coarse / coarse.sum(), [0, 1]).ravel(),
        "novelty": tensors["novelty"][np.argsort(tensors["novelty"][:, 0])],
        "class_offsets": np.zeros((n_classes, 2)),
        "ceilings": np.ones(n_classes),
        "true_probabilities": np.empty(0),
    }
    return config | {"reference_view": int(coarse.argmax()), "least_drift_gain": 1.0}, tensors
