"""Labels that remember which of their rows are synthetic.

A sampler hands plain `X` and `y` to the next step of an imbalanced-learn pipeline. The mark is put
on `y`, because a transformer between the sampler and the classifier would replace `X`.
"""

from typing import Any

import numpy as np

_FIRST_SYNTHETIC = "difframan_first_synthetic_row"


class MarkedLabels(np.ndarray):
    """An array of labels with a mask, `synthetic`, that follows the rows when they are selected."""

    synthetic: np.ndarray | None = None

    def __getitem__(self, rows: Any) -> Any:
        selected = super().__getitem__(rows)
        if isinstance(selected, MarkedLabels) and self.synthetic is not None:
            selected.synthetic = self.synthetic[rows]
        return selected


def mark_synthetic(labels: Any, n_real: int) -> Any:
    """Mark all but the first `n_real` labels: an array, or pandas with the default index."""
    if hasattr(labels, "attrs"):
        labels.attrs[_FIRST_SYNTHETIC] = n_real
        return labels
    marked = np.asarray(labels).view(MarkedLabels)
    marked.synthetic = np.zeros(marked.shape, bool)
    marked.synthetic[n_real:] = True
    return marked


def synthetic_rows(labels: Any) -> np.ndarray | None:
    """The mask that `mark_synthetic` left on these labels, or None."""
    if _FIRST_SYNTHETIC in getattr(labels, "attrs", {}):
        return np.asarray(labels.index >= labels.attrs[_FIRST_SYNTHETIC])
    if isinstance(labels, MarkedLabels) and labels.synthetic is not None:
        return labels.synthetic.ravel()
    return None
