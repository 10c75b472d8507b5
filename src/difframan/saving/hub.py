"""Model folders to and from the Hugging Face Hub."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import safe_open
from tqdm import tqdm

from ..errors import DiffRamanError
from ..io.downloads import download, explaining_hub_errors, hub_id
from ..io.files import PathLike, user_path
from .folders import MANIFEST, loading, read_json, read_manifest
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

# The keywords of diffusers' `from_pretrained` and `push_to_hub` that concern the Hub.
DOWNLOAD_OPTIONS = (
    "revision",
    "token",
    "cache_dir",
    "local_files_only",
    "force_download",
    "proxies",
)
UPLOAD_OPTIONS = ("commit_message", "commit_description", "revision", "parent_commit", "create_pr")

_NETWORKS = ("RamanVQModel", "RamanUNet2DModel")


def locate(source: PathLike, **options: Any) -> Path:
    """The folder `source`, else the shipped model of that name, else a copy of that Hub repo.

    `options` are the `DOWNLOAD_OPTIONS`. As in diffusers, they do nothing for a folder.
    """
    _check_keywords(options, DOWNLOAD_OPTIONS)
    path = user_path(source)
    if path.is_dir():
        return path
    shipped = sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))
    if source in shipped:
        return SHIPPED / source
    if (repo_id := hub_id(source)) is None:
        offer = f" difframan comes with: {', '.join(shipped)}." if shipped else ""
        raise DiffRamanError(f"There is no model folder at {source}.{offer}")

    # The small files first, so that another kind of repo is refused before a large download.
    quiet = {"tqdm_class": partial(tqdm, disable=True)}
    folder = download(repo_id, allow_patterns=[MANIFEST, CONFIG], **options | quiet)
    if (folder / MANIFEST).exists():
        files = MODEL_FILES[read_manifest(folder, *MODEL_FILES)["kind"]]
    elif (folder / CONFIG).exists() and read_json(folder / CONFIG).get("_class_name") in _NETWORKS:
        files = [WEIGHTS]  # one network, pushed on its own
    else:
        raise DiffRamanError(f"The Hub repo {repo_id} holds no difframan model.")
    return download(repo_id, allow_patterns=files + CARD, **options)


def push(
    folder: PathLike,
    repo_id: str,
    *,
    private: bool | None = True,
    token: str | None = None,
    **options: Any,
) -> str:
    """Upload a saved model and return the repo's address. Only `private=False` publishes it.

    `options` are the `UPLOAD_OPTIONS`.
    """
    from huggingface_hub import HfApi  # slow to import, and most models are local

    _check_keywords(options, ("private", "token", *UPLOAD_OPTIONS))
    folder = user_path(folder)
    files = checked_files(folder)
    if holds_training_spectra(folder):
        raise DiffRamanError(
            f"{folder} is a classifier in format 1, whose arrays give its training spectra away. "
            "Send it with `difframan push`, or load it and call push_to_hub(), which convert it."
        )
    create_pr = bool(options.get("create_pr"))
    repo_id = prepare_repo(repo_id, private=private, token=token, create_pr=create_pr)
    api = HfApi(token=token)
    with explaining_hub_errors(f"{folder} is saved, but could not be pushed to {repo_id}"):
        api.upload_folder(
            repo_id=repo_id, folder_path=folder, allow_patterns=[MANIFEST, *CARD, *files], **options
        )
    return f"{api.endpoint}/{repo_id}"


def checked_files(folder: Path) -> list[str]:
    """The files of a saved model, once all are found whole. Half a model must not be pushed."""
    with loading(folder, *MODEL_FILES) as manifest:
        files = MODEL_FILES[manifest["kind"]]
        for name in files:
            if name.endswith(".json"):
                read_json(folder / name)
            else:  # in format 1, which has no checksums, this at least finds a truncated file
                with reporting_corruption(str(folder / name)):
                    safe_open(folder / name, "numpy")
    return files


def holds_training_spectra(folder: Path) -> bool:
    """Whether this is a classifier in format 1, which stored a row for each training spectrum."""
    manifest = read_manifest(folder, *MODEL_FILES)
    return (manifest["kind"], manifest["format_version"]) == ("classifier", 1)


def prepare_repo(
    repo_id: str, *, private: bool | None = True, token: str | None = None, create_pr: bool = False
) -> str:
    """The repo's full id, once it exists, is writable and is as private as asked."""
    from huggingface_hub import CommitOperationAdd, HfApi

    api, private = HfApi(token=token), private is not False
    with explaining_hub_errors(f"The Hub repo {repo_id} could not be opened for writing"):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        # `create_repo` lets a read-only token pass if the repo exists. The first step of an upload
        # does not, and it changes nothing on the Hub.
        api.preupload_lfs_files(repo_id, [CommitOperationAdd(MANIFEST, b"{}")], create_pr=create_pr)
        exposed = private and not api.repo_info(repo_id).private
    if exposed:
        raise DiffRamanError(
            f"{repo_id} exists and is public, and weights can reveal training spectra. Nothing was "
            "pushed. Choose another name, or publish on purpose with --public (private=False)."
        )
    return repo_id


def _check_keywords(given: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise DiffRamanError(
            f"Unsupported keyword: {', '.join(unknown)}. For the Hub, there are {', '.join(known)}."
        )
