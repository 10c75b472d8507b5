"""Files in a folder whose spectra are in other files too."""

from collections.abc import Iterator

import numpy as np

from .block import Block
from .formats import READERS, stem_of, suffix_of


def repeated_files(files: dict[str, list[Block]]) -> Iterator[str]:
    """Files that would count spectra twice: a second export, or an earlier `convert` of these."""
    order = {suffix: rank for rank, suffix in enumerate(READERS)}
    first: dict[str, str] = {}
    for name in sorted(files, key=lambda name: order.get(suffix_of(name), -1)):
        original = first.setdefault(stem_of(name), name)
        listed = set(files[name][0].columns.get("file", ()))
        exported = original != name and not suffix_of(name)[1:].isdigit()
        if (listed and name not in listed and listed <= files.keys()) or (
            exported and _same_measurement(files[original], files[name])
        ):
            yield name


def _same_measurement(one: list[Block], other: list[Block]) -> bool:
    if sum(len(block.spectra) for block in one) != sum(len(block.spectra) for block in other):
        return False
    (x, y), (u, v) = ((blocks[0].axis, blocks[0].spectra[0]) for blocks in (one, other))
    known, inside = ~np.isnan(v), (x >= u.min()) & (x <= u.max()) & ~np.isnan(y)
    if inside.sum() < 16 or not known.any():
        return False
    order = np.argsort(u[known])
    # Compare the slopes: spectra of one strain share their shape, but only copies share noise.
    a, b = np.diff(y[inside]), np.diff(np.interp(x[inside], u[known][order], v[known][order]))
    return bool(a @ b > 0.9 * np.linalg.norm(a) * np.linalg.norm(b))
