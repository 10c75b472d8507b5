"""Every small edit of a saved model: one JSON field, one tensor or one file at a time."""

import json
from copy import deepcopy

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
ANY_LENGTH = ("novelty", "shared")  # with a row less, they are those of another sound classifier


def edits(folder):
    """Yield (name, whether it only changes a value), with `folder` so edited until the next."""
    for path in sorted([*folder.rglob("*.json"), *folder.rglob("*.safetensors")]):
        whole = path.read_bytes()
        cuts = [(f"cut to {size}", whole[:size], False) for size in (0, 9, len(whole) - 3)]
        changes = _fields(whole) if path.suffix == ".json" else _tensors(whole)
        for group in (cuts, changes):
            for name, content, meant in group:
                path.write_bytes(content)
                yield f"{path.relative_to(folder).as_posix()}: {name}", meant
        path.unlink()
        yield f"{path.relative_to(folder).as_posix()}: gone", False
        path.write_bytes(whole)


def _fields(whole):
    tree = json.loads(whole)
    for place, old in _places(tree, ()):
        for new in OTHERS + (NUMBERS if isinstance(old, int | float | None) else [1]):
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


def _tensors(whole):
    tensors = load(whole)
    for key in sorted(tensors):
        for name, change in TENSORS.items():
            edited = (tensors | {key: change(tensors[key])}).items()
            kept = {k: tensor.contiguous() for k, tensor in edited if tensor is not GONE}
            yield f"{key} {name}", save(kept), name == "shorter" and key.endswith(ANY_LENGTH)
