"""Moving the training latents, so that the UNet learns their distribution and not the spectra."""

import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn.functional import normalize

from ...labels import class_members

NEIGHBOURS = 3
STEP_SIZES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25)
OVERSHOOT = 1.6  # a briefly trained UNet reproduces only part of each step
FEW = 10  # spectra in a class
CHUNK = 512


def moved_scores(
    shapes: Tensor, labels: Tensor, scores: Tensor, loadings: Tensor, detail: Tensor, rows: Tensor
) -> Tensor:
    """The scores of `rows`, each moved at random along the lines to its nearest neighbours.

    Those lines follow the data where they curve. Each step is the shortest that leaves the
    synthetic spectrum as far from all training spectra as its own is from the nearest other.
    """
    bands, band_loadings, band_detail = map(_bands, (shapes, loadings, detail))
    units = normalize(bands)
    similarity = (units @ units.T).fill_diagonal_(-1)
    neighbours = torch.empty(len(labels), NEIGHBOURS, dtype=torch.long)
    for members in map(torch.from_numpy, class_members(labels.numpy())):
        ranked = similarity[members][:, members].topk(min(NEIGHBOURS, len(members) - 1)).indices
        neighbours[members] = members[ranked[:, torch.arange(NEIGHBOURS) % ranked.shape[1]]]
    lines = scores[neighbours[rows]] - scores[rows, None]
    steps = (torch.randn(len(rows), NEIGHBOURS, 1) * lines).sum(1) / NEIGHBOURS**0.5

    nearest = similarity.amax(1)
    starts, fresh = bands - band_detail, band_detail.square().sum(1)
    sizes = torch.full((len(rows),), STEP_SIZES[-1])
    for part in torch.arange(len(rows)).split(CHUNK):
        own = rows[part]
        start, step = starts[own], steps[part] @ band_loadings
        overlap, gained = start @ units.T, steps[part] @ (band_loadings @ units.T)
        for size in STEP_SIZES[-2::-1]:
            # Fresh detail adds to a spectrum's length, and nothing to its overlap with another.
            lengths = ((start + size * step).square().sum(1) + fresh[own]).sqrt()
            sizes[part[(overlap + size * gained).amax(1) <= nearest[own] * lengths]] = size
    # The more spectra there are, the less the UNet can copy them, even without these steps.
    sizes *= OVERSHOOT * (FEW / labels.bincount()[labels[rows]]).clamp(max=1).sqrt()
    return scores[rows] + sizes[:, None] * steps


def _bands(rows: Tensor) -> Tensor:
    """Without the background and the finest noise, neither of which makes a spectrum new."""
    sharp, blurred = (gaussian_filter1d(rows.numpy(), width, truncate=2.5) for width in (1, 25))
    return torch.from_numpy(sharp - blurred)
