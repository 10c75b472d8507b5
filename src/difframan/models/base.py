"""What both networks share: strict loading, and one label for each sample."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from ..errors import DiffRamanError
from ..io.files import PathLike
from ..saving.folders import MANIFEST, read_json, read_manifest
from ..saving.hub import CONFIG, WEIGHTS, locate, prepare_repo
from ..saving.validation import check_arguments, reporting_corruption


class StrictLoading:
    """Loading that reads JSON and safetensors only and misses no weight, and private pushes."""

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

    def save_pretrained(self, save_directory: PathLike, **options: Any) -> None:
        """As in diffusers, but for pickles and for its push, which publishes the whole folder."""
        if options.get("push_to_hub") or not options.get("safe_serialization", True):
            raise DiffRamanError("Networks are saved as safetensors, and sent by push_to_hub().")
        super().save_pretrained(save_directory, **options)  # type: ignore[misc]

    def push_to_hub(
        self, repo_id: str, *, private: bool | None = True, token: str | None = None, **options: Any
    ) -> Any:
        """Upload this network alone, privately unless `private=False`."""
        repo_id = prepare_repo(repo_id, private=private, token=token)
        return super().push_to_hub(repo_id, token=token, **options)  # type: ignore[misc]


def _load(family: Any, folder: Path) -> Any:
    config = read_json(folder / CONFIG)
    if config.get("_class_name") != family.__name__:
        raise DiffRamanError(
            f"{folder} holds a {config.get('_class_name')!r:.60}, not a {family.__name__}."
        )
    with reporting_corruption(f"The model in {folder}"):
        arguments = {name: value for name, value in config.items() if not name.startswith("_")}
        check_arguments(family.__init__, arguments)
        with torch.device("meta"):  # sizes in a config cost nothing until the weights agree
            model = family(**arguments)
        if not (folder / WEIGHTS).is_file():
            raise ValueError(f"{WEIGHTS} is missing. Weights in other formats are never read.")
        weights, expected = load_file(folder / WEIGHTS), model.state_dict()
        for name in weights.keys() & expected.keys():
            if weights[name].is_floating_point() != expected[name].is_floating_point():
                raise ValueError(f"{name} cannot be of type {weights[name].dtype}")
            # A copy lets go of the file, which Windows could otherwise not replace.
            weights[name] = weights[name].to(expected[name].dtype, copy=True)
            if not weights[name].isfinite().all():
                raise ValueError(f"{name} holds NaN or infinity")
        model.load_state_dict(weights, assign=True)
    return model.eval()


def one_label_each(class_labels: Tensor | None, batch: Tensor) -> Tensor:
    """diffusers would broadcast a single label over the batch without a word."""
    if class_labels is None or class_labels.shape != batch.shape[:1]:
        raise DiffRamanError(f"class_labels must hold one id for each of the {len(batch)} samples.")
    return class_labels
