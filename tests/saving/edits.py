"""Every small edit of a saved model: one JSON field, one tensor or one file at a time."""

import hashlib
import json
import random
from copy import deepcopy
from itertools import chain

import torch
from safetensors.torch import load, save

GONE = object()
NUMBERS = [0, -1, 10**12, 1e300]
OTHERS = [GONE, None, "text", [], ["a", "b"], {}, float("nan")]
TENSORS = {
    "shorter": lambda t: t[1:] if t.ndim else t[None],
    "narrower": lambda t: t[..., :1] if t.ndim else t[None],
    "with another axis": lambda t: t[None],
    "as whole numbers": lambda t: t.long() if t.is_floating_point() else t.bool(),
    "as doubles": lambda t: t.double(),
    "as NaN": lambda t: t * torch.nan,
    "gone": lambda t: GONE,
}


def edits(folder, share=1):
    """Yield (name, whether it only changes a value), with `folder` so edited until the next.

    Only that `share` of the edits is made. Checksums follow them, to reach the checks behind.
    """
    chance = random.Random(0)
    for path in sorted([*folder.rglob("*.json"), *folder.rglob("*.safetensors")]):
        whole = path.read_bytes()
        cuts = [(f"cut to {size}", whole[:size], False) for size in (0, 9, len(whole) - 3)]
        changes = _fields if path.suffix == ".json" else _tensors
        for name, content, meant in chain(cuts, changes(whole, lambda: chance.random() < share)):
            rewrite(folder, path, content)
            yield f"{path.relative_to(folder).as_posix()}: {name}", meant
        path.unlink()
        yield f"{path.relative_to(folder).as_posix()}: gone", False
        rewrite(folder, path, whole)


def rewrite(folder, path, content):
    """Write a file of the model in `folder`, and bring its checksum up to date if it has one."""
    path.write_bytes(content)
    if path.suffix == ".safetensors":
        manifest = json.loads((folder / "difframan.json").read_text())
        name = path.relative_to(folder).as_posix()
        manifest["sha256"][name] = hashlib.sha256(content).hexdigest()
        (folder / "difframan.json").write_text(json.dumps(manifest))


def _fields(whole, chosen):
    tree = json.loads(whole)
    for place, old in _places(tree, ()):
        for new in OTHERS + (NUMBERS if isinstance(old, int | float | None) else [1]):
            if not chosen():
                continue
            edited = parent = deepcopy(tree)
            for key in place[:-1]:
                parent = parent[key]
            if new is GONE:
                del parent[place[-1]]
            else:
                parent[place[-1]] = new
            # A field that is left out or emptied takes its default.
            meant = new in (GONE, None) or old is None or _kind(new) == _kind(old)
            name = f"{'.'.join(map(str, place))} {'gone' if new is GONE else f'= {new!r}'}"
            yield name, json.dumps(edited).encode(), meant


def _kind(value):
    return float if type(value) is int else "nan" if value != value else type(value)


def _places(tree, place):
    """Of a list, the first item stands for all."""
    keys = tree if isinstance(tree, dict) else [0] if isinstance(tree, list) and tree else []
    for key in keys:
        yield (*place, key), tree[key]
        yield from _places(tree[key], (*place, key))


def _tensors(whole, chosen):
    tensors = load(whole)
    for key in sorted(tensors):
        for name, change in TENSORS.items():
            if not chosen():
                continue
            edited = (tensors | {key: change(tensors[key])}).items()
            kept = {k: tensor.contiguous() for k, tensor in edited if tensor is not GONE}
            # With a row less, a table of quantiles or factors is that of another sound model.
            yield f"{key} {name}", save(kept), name == "shorter"
