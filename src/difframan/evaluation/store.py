"""Finished work on disk, each piece named by a hash of all that went into it."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ..io.files import atomic_file

_LIBRARIES = ("diffusers", "numpy", "scikit-learn", "scipy", "torch")


def recall(folder: Path, key: str) -> dict[str, np.ndarray]:
    """The arrays kept under `key`. Missing or damaged ones give none, and are worked out again."""
    try:
        return load((folder / f"{key}.safetensors").read_bytes())
    except (FileNotFoundError, SafetensorError):
        return {}


def keep(folder: Path, key: str, **arrays: Any) -> None:
    with atomic_file(folder / f"{key}.safetensors") as draft:
        draft.write_bytes(save({name: np.array(a, order="C") for name, a in arrays.items()}))


def digest(*parts: Any) -> str:
    hasher = hashlib.blake2b(digest_size=16)
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(repr((part.dtype.str, part.shape)).encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(json.dumps(part, sort_keys=True, default=repr).encode())
    return hasher.hexdigest()


@cache
def code_digest(package: Path = Path(__file__).parents[1]) -> str:
    """Changes with any line of the package, and with the version of a library that computes."""
    files = sorted(package.rglob("*.py"))
    return digest([file.read_text("utf-8") for file in files], list(map(version, _LIBRARIES)))
