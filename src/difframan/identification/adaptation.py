"""Moving a trained ensemble's class means to where a new day or instrument puts them.

In each view, a class's new mean is its old one, plus an offset that all classes share, plus one of
its own. The sizes of both are estimated from the new spectra, and the offsets are their best linear
unbiased predictions (BLUP). So they shrink to little where nothing has changed.
"""

from dataclasses import replace

import numpy as np

from .discriminant import Discriminant
from .ensemble import Ensemble

ROUNDS = 3  # of naming unlabelled spectra and adapting to those names
MIN_EVENNESS = 0.4  # spectra predicted as the rarest class, over the mean for all classes
MAX_SPECTRA = 2000


def adapt(ensemble: Ensemble, spectra: np.ndarray, targets: np.ndarray | None) -> Ensemble:
    """The ensemble with new class means. Without `targets`, it names the spectra itself."""
    rows = np.unique(np.linspace(0, len(spectra) - 1, MAX_SPECTRA).round().astype(int))
    adapted, use_own = ensemble, targets is not None
    for round_number in range(ROUNDS if targets is None else 1):
        outputs, view_features = adapted.with_features(spectra[rows])
        names = outputs.logits.argmax(1) if targets is None else targets[rows]
        if targets is None and round_number == 0:
            # A class with few calls may be absent, and its calls all wrong.
            counts = np.bincount(names, minlength=outputs.logits.shape[1])
            use_own = bool(counts.min() >= MIN_EVENNESS * counts.mean())
        pairs = zip(ensemble.discriminants, view_features, strict=True)
        models = [_adapt_view(model, seen, names, use_own) for model, seen in pairs]
        adapted = replace(ensemble, discriminants=models)
    return adapted


def _adapt_view(
    model: Discriminant, features: np.ndarray, targets: np.ndarray, use_own: bool
) -> Discriminant:
    residuals = (model.scaled(features) - model.means[targets]).astype(float)
    products = model.times_precision(residuals)[len(model.discounts) // 2] @ residuals.T
    # One outlier must not move a mean far.
    lengths = products.diagonal().clip(1e-12)
    weights = np.sqrt(np.median(lengths) / lengths).clip(max=1)
    residuals *= weights[:, None]
    classes, which, counts = np.unique(targets, return_inverse=True, return_counts=True)
    offsets = np.eye(len(classes))[which].T @ residuals / counts[:, None]

    old_error = model.inflation.astype(float) - 1
    shared, own = _variances(products * np.outer(weights, weights), targets, old_error)
    precisions = 1 / (own[classes] + 1 / counts)
    shared_offset = shared * precisions @ offsets / (1 + shared * precisions.sum())
    means = model.means + shared_offset
    if not use_own:
        return replace(model, means=means.astype(model.means.dtype))

    # If only some means moved fully to the new day, they would attract other classes' spectra.
    # So unless all are given, their new spectra count only as much as those of training.
    trusted = (own if len(classes) == len(own) else old_error)[classes]
    steps = trusted / (trusted + 1 / counts)
    means[classes] += steps[:, None] * (offsets - shared_offset)
    own[classes] = (1 - steps) ** 2 * own[classes] + steps**2 / counts
    dtype = model.means.dtype
    return replace(model, means=means.astype(dtype), inflation=(1 + own).astype(dtype))


def _variances(
    products: np.ndarray, targets: np.ndarray, old_error: np.ndarray
) -> tuple[float, np.ndarray]:
    """The variances of the shared offset and of each class's own, in units of a spectrum's.

    Noise cancels in the inner product of two different spectra's residuals. That leaves both
    offsets if the two are of one class, and the shared one if not.
    """
    across = targets[:, None] != targets
    within = ~across & ~np.eye(len(targets), dtype=bool)
    shared = products[across].mean() if across.any() else 0
    both = products[within].mean() if within.any() else shared
    total = max(products.diagonal().mean(), 1e-12)
    scatter = max(total - both, 0.05 * total)
    # The old means were never exact, so only a change well beyond their error is believed.
    change = max(both / scatter - 2 * old_error[targets].mean(), 0)
    shared = max(shared / scatter, 0) if across.any() else change / 2
    return shared, old_error + max(change - shared, 0)
