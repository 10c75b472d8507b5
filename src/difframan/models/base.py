"""What both networks share: strict loading, gradient checkpointing and a check of labels."""

import json
from pathlib import Path
from typing import Any, get_type_hints

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ..errors import DiffRamanError
from ..io.files import PathLike
from ..saving.folders import MANIFEST, check_weights, read_json, read_manifest
from ..saving.hub import CONFIG, WEIGHTS, locate, prepare_repo
from ..saving.validation import check_arguments, reporting_corruption
from .devices import pick_device


class Checkpointable(nn.Module):
    """A module that diffusers' `enable_gradient_checkpointing` reaches."""

    gradient_checkpointing = False
    _gradient_checkpointing_func: Any

    def run(self, layer: nn.Module, *inputs: Tensor) -> Any:
        if self.gradient_checkpointing and torch.is_grad_enabled():
            return self._gradient_checkpointing_func(layer, *inputs)
        return layer(*inputs)


class StrictLoading:
    """Loading that reads JSON and safetensors only and misses no weight, and private pushes."""

    @staticmethod
    def migrate_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
        return weights

    @classmethod
    def extract_init_dict(cls, config_dict: dict[str, Any], **overrides: Any) -> Any:
        """For `from_config`: leave out the parent's keys, which follow from the arguments."""
        accepted = get_type_hints(cls.__init__)
        if fixed := overrides.keys() - accepted.keys():
            raise DiffRamanError(f"{cls.__name__} has no argument {min(fixed)}.")
        own = {key: value for key, value in config_dict.items() if key in accepted}
        return own | overrides, {}, {}

    @classmethod
    def from_pretrained(
        cls: Any,
        pretrained_model_name_or_path: PathLike,
        *,
        subfolder: str | None = None,
        **options: Any,
    ) -> Any:
        """Load from a folder or a Hub repo. The options are those of the pipeline."""
        dtype, device, hub_options = split_loading_options(options)
        root = locate(pretrained_model_name_or_path, **hub_options)
        if (root / MANIFEST).exists():
            read_manifest(root, "pipeline", "vqvae")
        return nn.Module.to(_load(cls, root / (subfolder or "")), device, dtype)

    def save_pretrained(self, save_directory: PathLike, **options: Any) -> None:
        """As in diffusers, but never as a pickle, nor with its push of the whole folder."""
        if options.get("push_to_hub") or not options.get("safe_serialization", True):
            raise DiffRamanError("Networks are saved as safetensors, and sent by push_to_hub().")
        if options.get("variant"):
            raise DiffRamanError("variant is not supported: a model has one set of weights.")
        super().save_pretrained(save_directory, **options)  # type: ignore[misc]

    def push_to_hub(
        self, repo_id: str, *, private: bool | None = True, token: str | None = None, **options: Any
    ) -> Any:
        """Upload this network alone, privately unless `private=False`."""
        repo_id = prepare_repo(repo_id, private=private, token=token)
        return super().push_to_hub(repo_id, token=token, **options)  # type: ignore[misc]


def split_loading_options(options: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """diffusers' keywords as a dtype, a device, and the rest, which `locate` takes or refuses."""
    rest = dict(options)
    if rest.pop("variant", None):
        raise DiffRamanError("variant is not supported: a model has one set of weights.")
    if rest.pop("use_safetensors", None) is False:
        raise DiffRamanError("use_safetensors=False is not supported: pickles are never read.")
    device = rest.pop("device_map", None)
    try:
        device = None if device is None else pick_device(device)
    except DiffRamanError as error:
        raise DiffRamanError(f"device_map must name one device. {error}") from error
    dtypes = [rest.pop(name, None) for name in ("dtype", "torch_dtype")]
    dtype = dtypes[0] or dtypes[1]
    if dtype is not None and not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
        raise DiffRamanError(f"dtype must be one such as torch.float16, not {dtype!r}.")
    return dtype, device, rest


def _load(family: Any, folder: Path) -> Any:
    config = read_json(folder / CONFIG)
    if config.get("_class_name") != family.__name__:
        raise DiffRamanError(
            f"{folder} holds a {config.get('_class_name')!r:.60}, not a {family.__name__}."
        )
    with reporting_corruption(f"The model in {folder}"):
        arguments = family.extract_init_dict(config)[0]
        check_arguments(family.__init__, arguments)
        with torch.device("meta"):  # sizes in a config cost nothing until the weights agree
            model = family(**arguments)
        built = json.loads(model.to_json_string())
        for name, value in config.items():
            if not name.startswith("_") and built.get(name, value) != value:
                raise ValueError(f"{name} cannot be {value!r:.60}")
        if not (folder / WEIGHTS).is_file():
            raise ValueError(f"{WEIGHTS} is missing. Weights in other formats are never read.")
        check_weights(folder / WEIGHTS)
        weights, expected = family.migrate_weights(load_file(folder / WEIGHTS)), model.state_dict()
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
