"""Model folders: a versioned manifest, JSON and safetensors, replaced all at once."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .errors import DiffRamanError

FORMAT_VERSION = 1
MANIFEST = "difframan.json"
# Checkpoints, the lock and unfinished saves. Never pushed, and gone after a clean run.
WORK = ".difframan"
LOGS = "logs"

PathLike = str | os.PathLike[str]


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DiffRamanError(f"{path} is missing or damaged: {error}") from error
    if not isinstance(content, dict):
        raise DiffRamanError(f"{path} is damaged: it holds no JSON object.")
    return content


def read_manifest(folder: Path, *kinds: str) -> dict[str, Any]:
    """The manifest of a model folder, which must hold one of `kinds` in a format known here."""
    _finish_saving(folder)
    if not (folder / MANIFEST).is_file():
        raise DiffRamanError(f"{folder} holds no difframan model: it has no {MANIFEST}.")
    manifest = read_json(folder / MANIFEST)
    kind, version = manifest.get("kind"), manifest.get("format_version")
    if kinds and kind not in kinds:
        raise DiffRamanError(f"{folder} holds a {kind}, but a {' or '.join(kinds)} is needed.")
    if version != FORMAT_VERSION:
        raise DiffRamanError(
            f"{folder} has format version {version}, and this difframan reads version "
            f"{FORMAT_VERSION}. Upgrade difframan to open it."
        )
    return manifest


def check_output(folder: PathLike, kind: str) -> None:
    """Refuse a folder unless it is new, empty, or holds an earlier model of this kind."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise DiffRamanError(f"{folder} is a file, but a model is saved as a folder.")
    _finish_saving(folder)
    if (folder / MANIFEST).exists():
        read_manifest(folder, kind)
        return
    ours = {LOGS} if (folder / WORK).exists() else set()
    others = sorted(path.name for path in folder.glob("[!.]*") if path.name not in ours)
    if others:
        raise DiffRamanError(
            f"{folder} already holds something else ({', '.join(others[:3])}). "
            "Nothing was written. Choose a new or empty folder."
        )


@contextmanager
def claim(folder: PathLike, kind: str) -> Iterator[Path]:
    """Keep other runs out of an output folder, and yield a place for work in progress."""
    check_output(folder, kind)
    work = Path(folder) / WORK
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work.resolve() / "lock", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise DiffRamanError(f"Another run is writing to {folder}.") from None
    try:
        yield work
    finally:
        lock.release()
        # After a failed run, this folder is the only sign that the logs beside it are ours.
        orphans = (work.parent / LOGS).exists() and not (work.parent / MANIFEST).exists()
        if not (lock.is_locked or orphans) and {path.name for path in work.iterdir()} <= {"lock"}:
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def saving(folder: PathLike, kind: str, **details: Any) -> Iterator[Path]:
    """Yield a draft folder whose files become the model in `folder`, all or none.

    One rename commits the draft. If the process dies while the files move into place, whoever
    opens the folder next moves the rest. Files that the user keeps beside the model stay.
    """
    with claim(folder, kind) as work:
        draft = work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            manifest = {"kind": kind, "format_version": FORMAT_VERSION, **details}
            text = json.dumps(manifest, indent=1, ensure_ascii=False)
            (draft / MANIFEST).write_text(text + "\n", encoding="utf-8")
            for weights in draft.rglob("*.safetensors"):  # written for their owner alone
                shutil.copymode(draft / MANIFEST, weights)
            draft.rename(work / "ready")
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _finish_saving(Path(folder))


def _finish_saving(folder: Path) -> None:
    ready = folder / WORK / "ready"
    for file in [path for path in ready.rglob("*") if path.is_file()]:
        target = folder / file.relative_to(ready)
        target.parent.mkdir(exist_ok=True)
        file.replace(target)
    shutil.rmtree(ready, ignore_errors=True)
