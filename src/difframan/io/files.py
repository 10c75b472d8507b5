"""Users' paths, and writing so that an interruption leaves the old file or the new one."""

import os
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError

from ..errors import DiffRamanError
from .extras import require

PathLike = str | os.PathLike[str]

SPECTRA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".npz", ".parquet")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

_ABANDONED = 60  # seconds since a draft last grew


def user_path(path: PathLike) -> Path:
    """With ~ as the home folder. `Path.expanduser` would fail on a name such as ~copy.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), suffixes: Sequence[str] = SPECTRA_SUFFIXES
) -> Path:
    """Refuse now, before any long work, a file that cannot be written or is among the `inputs`."""
    target = user_path(path)
    if target.suffix.lower() not in suffixes:
        raise DiffRamanError(f"{target}: the name must end in one of {', '.join(suffixes)}")
    if target.suffix.lower() == ".xlsx":
        require("xlsxwriter", f"{target}: writing .xlsx")
    if target.is_dir():
        raise DiffRamanError(f"{target} is a folder: name a file to write")
    sources = map(user_path, inputs)
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise DiffRamanError(f"{target} is an input, and is never replaced: choose another name")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise DiffRamanError(f"cannot write {target}: {folder} is not a folder open to writing")
    return target


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which takes the place of `path` on success."""
    target = user_path(path)
    prefix = f".draft-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.with_name(f"{prefix}{uuid4().hex[:12]}{target.suffix}")
    with writing_to(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        for other in target.parent.glob(f"{prefix}*"):  # of runs that were killed
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _ABANDONED:
                    other.unlink()
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name without the content
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Report a full disk or a closed folder as an OSError that names `target`, not a draft."""
    try:
        yield
    except SafetensorError as error:
        raise OSError(None, str(error), str(target)) from error
    except Exception as error:
        # XlsxWriter wraps the system's error in a class of its own.
        cause = next((e for e in (error, *error.args) if isinstance(e, OSError)), None)
        if cause is None:
            raise
        reason = os.strerror(cause.errno) if cause.errno else cause.strerror or str(cause)
        raise OSError(cause.errno, reason, str(target)) from error
