"""Telling a Hub id from a path, fetching a repo, and plain messages for what can go wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..errors import DiffRamanError
from .files import PathLike

REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIX = re.compile(r"\.[a-z]\w*[a-z]$", re.IGNORECASE)  # as in a.csv, but not in model-v1.0
_ADVICE = {
    401: "check the name, and log in with `hf auth login`",
    403: "your token lacks the right to do this",
    404: "there is no such repo or revision, or it is private",
    429: "there were too many requests, so try again in a few minutes",
}


def hub_id(source: PathLike) -> str | None:
    """The Hub repo that `source` names, or None if it is a path.

    `owner/name` is also the form of a path, and a mistyped path must not leave the machine. So it
    is a path if it ends like a file's name, or if `owner` is nearly the name of a folder here.
    `hf://owner/name` and `hf://datasets/owner/name` always name a repo.
    """
    if not isinstance(source, str):
        return None
    if explicit := re.fullmatch(r"hf://(?:datasets/)?(.+/.+)", source):
        return explicit[1]
    if not REPO_ID.fullmatch(source) or _FILE_SUFFIX.search(source):
        return None
    owner = source.partition("/")[0].lower()
    folders = ["data", *(entry.name.lower() for entry in Path().iterdir() if entry.is_dir())]
    as_long = [name for name in folders if abs(len(name) - len(owner)) <= 1]
    return None if get_close_matches(owner, as_long, cutoff=0.65) else source


def download(repo_id: str, **options: Any) -> Path:
    """The cached copy of a repo. It holds every file asked for, or there is an error."""
    from huggingface_hub import snapshot_download  # slow to import, and most data is local

    with explaining_hub_errors(
        f"{repo_id} is no file or folder here, and could not be fetched from the Hub"
    ):
        return Path(snapshot_download(repo_id, **options))


@contextmanager
def explaining_hub_errors(failure: str) -> Iterator[None]:
    from huggingface_hub.utils import httpx

    try:
        yield
    # A failed upload of weights is a RuntimeError, and a proxy's page for JSON a ValueError.
    except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise DiffRamanError(f"{failure}: {_reason(error)}") from error


def _reason(error: BaseException) -> str:
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import httpx

    for cause in (error, error.__cause__):
        if isinstance(cause, HfHubHTTPError):
            status = cause.response.status_code
            advice = "try again later" if status >= 500 else _ADVICE.get(status)
            return f"the Hub answered {status}; {advice or cause.server_message}."
        if isinstance(cause, httpx.TransportError):
            return f"the connection failed ({cause}); check it, and try again."
    return f"{' '.join(str(error).split()):.400}"
