"""Users' paths, and writing so that a kill leaves the old file or the new one, never a part."""

import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError

PathLike = str | os.PathLike[str]

_ABANDONED = 60  # seconds since a draft last grew


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` would fail on a name such as ~copy.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[Path]:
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
