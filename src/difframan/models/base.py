"""What both networks share: strict loading, and one label for each sample."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ..errors import DiffRamanError
from ..hub import locate
from ..storage import MANIFEST, PathLike, read_json, read_manifest

WEIGHTS = "diffusion_pytorch_model.safetensors"


class StrictLoading:
    """Loading that reads JSON and safetensors only, and takes no missing weight for an answer."""

    @classmethod
    def from_pretrained(
        cls: Any,
        pretrained_model_name_or_path: PathLike,
        *,
        subfolder: str | None = None,
        dtype: torch.dtype | None = None,
        torch_dtype: torch.dtype | None = None,
        **hub_options: Any,
    ) -> Any:
        """Load from a folder or Hub repo. `hub_options`: revision, token, cache_dir, ..."""
        root = locate(pretrained_model_name_or_path, **hub_options)
        if (root / MANIFEST).exists():
            read_manifest(root, "pipeline", "vqvae")
        model = _load(cls, root / (subfolder or ""))
        return torch.nn.Module.to(model, dtype=dtype or torch_dtype)


def _load(family: Any, folder: Path) -> Any:
    config = read_json(folder / "config.json")
    if config.get("_class_name") != family.__name__:
        raise DiffRamanError(
            f"{folder} holds a {config.get('_class_name')!r:.60}, not a {family.__name__}."
        )
    try:
        with torch.device("meta"):  # sizes in a config cost nothing until the weights agree
            model = family.from_config(config)
        weights = load_file(folder / WEIGHTS)
        model.load_state_dict({name: w.clone() for name, w in weights.items()}, assign=True)
    except (
        OSError,
        SafetensorError,
        RuntimeError,
        TypeError,
        ValueError,
        ArithmeticError,
    ) as error:
        reason = " ".join(str(error).split())
        raise DiffRamanError(f"The model in {folder} is damaged: {reason:.300}") from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise DiffRamanError(f"The model in {folder} is damaged: it holds NaN or infinity.")
    return model.eval()


def one_label_each(class_labels: Tensor | None, batch: Tensor) -> Tensor:
    """diffusers would broadcast a single label over the batch without a word."""
    if class_labels is None or class_labels.shape != batch.shape[:1]:
        raise DiffRamanError(f"class_labels must hold one id for each of the {len(batch)} samples.")
    return class_labels
