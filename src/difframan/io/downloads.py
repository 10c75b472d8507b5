"""Copies of Hub repos, and plain messages for what can go wrong on the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx

from ..errors import DiffRamanError

_ADVICE = {
    401: "check the name, and log in with `hf auth login`",
    403: "your token lacks the right to do this",
    404: "there is no such repo or revision, or it is private",
    429: "there were too many requests, so try again in a few minutes",
}


def download(repo_id: str, **options: Any) -> Path:
    """The cached copy of a repo. It holds every file asked for, or there is an error."""
    with explaining_hub_errors(
        f"{repo_id} is no file or folder here, and could not be fetched from the Hub"
    ):
        return Path(snapshot_download(repo_id, **options))


@contextmanager
def explaining_hub_errors(failure: str) -> Iterator[None]:
    try:
        yield
    # A failed upload of weights is a RuntimeError, and a proxy's page for JSON a ValueError.
    except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise DiffRamanError(f"{failure}: {_reason(error)}") from error


def _reason(error: BaseException) -> str:
    for cause in (error, error.__cause__):
        if isinstance(cause, HfHubHTTPError):
            status = cause.response.status_code
            advice = "try again later" if status >= 500 else _ADVICE.get(status)
            return f"the Hub answered {status}; {advice or cause.server_message}."
        if isinstance(cause, httpx.TransportError):
            return f"the connection failed ({cause}); check it, and try again."
    return f"{' '.join(str(error).split()):.400}"
