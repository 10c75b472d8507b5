"""Model folders to and from the Hugging Face Hub."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from safetensors import safe_open
from tqdm import tqdm

from ..errors import DiffRamanError
from ..io.downloads import download, explaining_hub_errors
from ..io.files import PathLike, user_path
from .folders import MANIFEST, read_json, read_manifest
from .validation import reporting_corruption

CONFIG, WEIGHTS = "config.json", "diffusion_pytorch_model.safetensors"
# All that a model is made of. Spectra, logs and reports kept beside it never leave the machine.
MODEL_FILES = {
    "pipeline": [
        "model_index.json",
        "scheduler/scheduler_config.json",
        *(f"{part}/{name}" for part in ("vqvae", "unet") for name in (CONFIG, WEIGHTS)),
    ],
    "vqvae": [CONFIG, WEIGHTS],
    "classifier": [CONFIG, "model.safetensors"],
}
CARD = ["README.md", "card.png"]
# A folder for each model that comes with the package.
SHIPPED = Path(__file__).parents[1] / "shipped"

_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_NETWORKS = ("RamanVQModel", "RamanUNet2DModel")


def locate(source: PathLike, **options: Any) -> Path:
    """The folder `source`, else the shipped model of that name, else a copy of that Hub repo.

    `options` are those of `snapshot_download`: revision, token, cache_dir, local_files_only, ...
    """
    path = user_path(source)
    if path.is_dir():
        return path
    shipped = sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))
    if source in shipped:
        return SHIPPED / source
    # `out/typo` looks like a repo, but with `out` at hand it is a path, and stays private.
    if not isinstance(source, str) or not _REPO_ID.fullmatch(source) or path.parent.exists():
        offer = f" difframan comes with: {', '.join(shipped)}." if shipped else ""
        raise DiffRamanError(f"There is no model folder at {source}.{offer}")

    # The small files first, so that another kind of repo is refused before its gigabytes come.
    quiet = {"tqdm_class": partial(tqdm, disable=True)}
    folder = download(source, allow_patterns=[MANIFEST, CONFIG], **options | quiet)
    if (folder / MANIFEST).exists():
        files = MODEL_FILES[read_manifest(folder, *MODEL_FILES)["kind"]]
    elif (folder / CONFIG).exists() and read_json(folder / CONFIG).get("_class_name") in _NETWORKS:
        files = [WEIGHTS]  # one network, pushed on its own
    else:
        raise DiffRamanError(f"The Hub repo {source} holds no difframan model.")
    return download(source, allow_patterns=files + CARD, **options)


def push(
    folder: PathLike,
    repo_id: str,
    *,
    private: bool | None = True,
    token: str | None = None,
    **options: Any,
) -> str:
    """Upload a saved model and return the repo's address. Only `private=False` publishes it.

    `options` are those of `upload_folder`: commit_message, revision, create_pr, ...
    """
    folder = user_path(folder)
    files = MODEL_FILES[read_manifest(folder, *MODEL_FILES)["kind"]]
    for name in files:  # a part of this model would be mixed with the repo's earlier one
        if name.endswith(".json"):
            read_json(folder / name)
        else:
            with reporting_corruption(str(folder / name)):
                safe_open(folder / name, "numpy")
    repo_id = prepare_repo(repo_id, private=private, token=token)
    api = HfApi(token=token)
    with explaining_hub_errors(f"{folder} is saved, but could not be pushed to {repo_id}"):
        api.upload_folder(
            repo_id=repo_id, folder_path=folder, allow_patterns=[MANIFEST, *CARD, *files], **options
        )
    return f"{api.endpoint}/{repo_id}"


def prepare_repo(repo_id: str, *, private: bool | None = True, token: str | None = None) -> str:
    """Create the repo if need be, check that it is as private as asked, and return its full id."""
    api, private = HfApi(token=token), private is not False
    with explaining_hub_errors(f"The Hub repo {repo_id} could not be opened for writing"):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        exposed = private and not api.repo_info(repo_id).private
    if exposed:
        raise DiffRamanError(
            f"{repo_id} exists and is public, and weights can reveal training spectra. Nothing was "
            "pushed. Choose another name, or publish on purpose with --public (private=False)."
        )
    return repo_id
