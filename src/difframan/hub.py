"""Model folders to and from the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, snapshot_download
from huggingface_hub.utils import httpx

from .errors import DiffRamanError
from .storage import MANIFEST, PathLike, read_manifest

# All that a model is made of. Spectra, logs and reports kept beside it never leave the machine.
MODEL_FILES = [
    MANIFEST,
    "README.md",
    "card.png",
    "model_index.json",
    "scheduler/scheduler_config.json",
    "model.safetensors",
    *(
        folder + name
        for folder in ("", "vqvae/", "unet/")
        for name in ("config.json", "diffusion_pytorch_model.safetensors")
    ),
]
# A folder for each model that comes with the package.
SHIPPED = Path(__file__).with_name("shipped")


def locate(source: PathLike, **options: Any) -> Path:
    """The folder `source`, else the shipped model of that name, else a copy of that Hub repo.

    `options` are those of `snapshot_download`: revision, token, cache_dir, local_files_only, ...
    """
    path = Path(source).expanduser()
    if path.is_dir():
        return path
    shipped = sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))
    if source in shipped:
        return SHIPPED / source
    # `out/typo` looks like a repo, but with `out` at hand it is a path, and stays private.
    if not isinstance(source, str) or len(path.parts) != 2 or path.parent.exists():
        offer = f" difframan comes with: {', '.join(shipped)}." if shipped else ""
        raise DiffRamanError(f"There is no model folder at {source}.{offer}")
    with _explained(f"{source} is no folder here, and could not be fetched from the Hub"):
        return Path(snapshot_download(source, allow_patterns=MODEL_FILES, **options))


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
    read_manifest(Path(folder))
    repo_id = prepare_repo(repo_id, private=private, token=token)
    api = HfApi(token=token)
    with _explained(f"{folder} is saved, but could not be pushed to {repo_id}"):
        api.upload_folder(
            repo_id=repo_id, folder_path=Path(folder), allow_patterns=MODEL_FILES, **options
        )
    return f"{api.endpoint}/{repo_id}"


def prepare_repo(repo_id: str, *, private: bool | None = True, token: str | None = None) -> str:
    """Create the repo if need be, check that it is as private as asked, and return its full id."""
    api, private = HfApi(token=token), private is not False
    with _explained(f"The Hub repo {repo_id} could not be opened for writing"):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        exposed = private and not api.repo_info(repo_id).private
    if exposed:
        raise DiffRamanError(
            f"{repo_id} exists and is public, and weights can reveal training spectra. Nothing was "
            "pushed. Choose another name, or publish on purpose with --public (private=False)."
        )
    return repo_id


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, OSError) as error:
        raise DiffRamanError(f"{failure}: {' '.join(str(error).split())}") from error
