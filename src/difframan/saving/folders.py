"""Model folders: a versioned manifest, JSON and safetensors, replaced all at once."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import DiffRamanError
from ..io.files import PathLike, user_path, writing_to

FORMAT_VERSION = 2
MANIFEST = "difframan.json"
# Checkpoints, the lock and unfinished saves. Never pushed, and gone after a clean run.
WORK = ".difframan"
LOGS = "logs"
MAX_JSON_BYTES = 64 * 2**20
_LITTER = {"Thumbs.db", "desktop.ini"}  # which Windows leaves in folders, unseen


def read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise DiffRamanError(f"{path} is missing, so the model is damaged.")
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"it passes the limit of {MAX_JSON_BYTES >> 20} MiB")
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DiffRamanError(f"{path} is damaged: {error}") from error
    if not isinstance(content, dict):
        raise DiffRamanError(f"{path} is damaged: it holds no JSON object.")
    return content


def read_manifest(folder: Path, *kinds: str) -> dict[str, Any]:
    """The manifest of a model folder, which must hold one of `kinds` in a format known here."""
    _finish_saving(folder)
    if not (folder / MANIFEST).exists():
        raise DiffRamanError(f"{folder} holds no difframan model: it has no {MANIFEST}.")
    manifest = read_json(folder / MANIFEST)
    kind, version = manifest.get("kind"), manifest.get("format_version")
    if not (isinstance(kind, str) and isinstance(version, int) and version >= 1):
        raise DiffRamanError(f"{folder / MANIFEST} is damaged: it needs a kind and a version.")
    if version > FORMAT_VERSION:
        raise DiffRamanError(
            f"{folder} has format version {version}, and this difframan reads version "
            f"{FORMAT_VERSION}. Upgrade difframan to open it."
        )
    if kind not in kinds:
        raise DiffRamanError(f"{folder} holds a {kind:.40}, but a {' or '.join(kinds)} is needed.")
    if version >= 2 and not isinstance(manifest.get("sha256"), dict):
        raise DiffRamanError(f"{folder / MANIFEST} is damaged: it has no checksums.")
    return manifest


@contextmanager
def loading(folder: Path, *kinds: str) -> Iterator[dict[str, Any]]:
    """Check a model's manifest and checksums, and yield the manifest while the files are read.

    The load is refused if another run saves to the folder meanwhile, as the files could be mixed.
    """

    def last_save() -> tuple[int, int]:
        read_manifest(folder, *kinds)
        status = (folder / MANIFEST).stat()
        return status.st_ino, status.st_mtime_ns

    before = last_save()
    try:
        manifest = read_manifest(folder, *kinds)
        for name in manifest.get("sha256", {}):
            _check_checksum(folder, name, manifest)
        yield manifest
    finally:
        if last_save() != before:
            raise DiffRamanError(f"Another run saved to {folder} while it was read. Load it again.")


def check_weights(weights: Path) -> None:
    """Check one weights file against the manifest of the model that it is part of, if any.

    That manifest lies beside the file, or one folder up for a network of a pipeline.
    """
    weights = weights.parent.resolve() / weights.name  # in the Hub's cache, the file is a link
    for folder in weights.parents[:2]:
        if (folder / MANIFEST).exists():
            manifest = read_manifest(folder, str(read_json(folder / MANIFEST).get("kind")))
            if (name := weights.relative_to(folder).as_posix()) in manifest.get("sha256", {}):
                _check_checksum(folder, name, manifest)
            return


def _check_checksum(folder: Path, name: str, manifest: dict[str, Any]) -> None:
    if Path(name).anchor or ".." in Path(name).parts:
        raise DiffRamanError(f"{folder / MANIFEST} is damaged: it lists a file outside its folder.")
    path = folder / name
    if not path.is_file():
        raise DiffRamanError(f"{path} is missing, so the model is damaged.")
    if _sha256(path) != manifest["sha256"][name]:
        raise DiffRamanError(
            f"{path} is damaged, or was changed after saving: it does not match its checksum. "
            "Copy or download the model again, or save all of it with save_pretrained()."
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output_folder(folder: PathLike, kind: str) -> None:
    """Refuse a folder unless it is new, empty, or holds an earlier model of this kind."""
    folder = user_path(folder)
    if folder.exists() and not folder.is_dir():
        raise DiffRamanError(f"{folder} is a file, but a model is saved as a folder.")
    _finish_saving(folder)
    if (folder / MANIFEST).exists():
        read_manifest(folder, kind)
        return
    ours = _LITTER | {LOGS} if (folder / WORK).exists() else _LITTER
    others = sorted(path.name for path in folder.glob("[!.]*") if path.name not in ours)
    if others:
        raise DiffRamanError(
            f"{folder} already holds something else ({', '.join(others[:3])}). "
            "Nothing was written. Choose a new or empty folder."
        )


@contextmanager
def claim(folder: PathLike, kind: str) -> Iterator[Path]:
    """Keep other runs out of an output folder, and yield a place for work in progress."""
    check_output_folder(folder, kind)
    folder = user_path(folder)
    work = folder / WORK
    with writing_to(folder):
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work.resolve() / "lock", timeout=0, is_singleton=True)
        with suppress(Timeout):
            lock.acquire()
    if not lock.is_locked:
        raise DiffRamanError(f"Another run is writing to {folder}.")
    try:
        check_output_folder(folder, kind)  # again, as another run may just have ended
        yield work
    finally:
        lock.release()
        # After a failed run, this folder is the only sign that the logs beside it are ours.
        orphans = (folder / LOGS).exists() and not (folder / MANIFEST).exists()
        with suppress(OSError):  # the next run has moved in
            if not (lock.is_locked or orphans) and set(work.iterdir()) <= {work / "lock"}:
                (work / "lock").unlink(missing_ok=True)
                work.rmdir()


@contextmanager
def saving(folder: PathLike, kind: str) -> Iterator[Path]:
    """Yield a draft folder whose files become the model in `folder`, all or none.

    One rename commits the draft. If the process dies while the files move into place, whoever
    opens the folder next moves the rest. Files that the user keeps beside the model stay.
    """
    with claim(folder, kind) as work, writing_to(work.parent):
        draft = work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            _write_manifest(draft, kind)
            for path in [*draft.rglob("*"), draft]:  # or a power cut could commit empty files
                _sync(path)
            draft.rename(work / "ready")
            _sync(work)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _finish_saving(work.parent)


def _write_manifest(draft: Path, kind: str) -> None:
    # A model inside this folder, as the demo has, keeps its checksums in its own manifest.
    inner_models = {path.parent for path in draft.rglob(MANIFEST)}
    weights = sorted(p for p in draft.rglob("*.safetensors") if inner_models.isdisjoint(p.parents))
    checksums = {path.relative_to(draft).as_posix(): _sha256(path) for path in weights}
    manifest = {"kind": kind, "format_version": FORMAT_VERSION, "sha256": checksums}
    (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    for path in weights:  # safetensors makes them readable by their owner alone
        shutil.copymode(draft / MANIFEST, path)


def _finish_saving(folder: Path) -> None:
    """Move a committed draft into place. Readers take no lock, so several may be at it at once."""
    folder = folder.resolve()
    ready = folder / WORK / "ready"
    for place, _, names in os.walk(ready, topdown=False):
        source, target = Path(place), folder / Path(place).relative_to(ready)
        # A link in a folder from elsewhere must not get files moved into it or out of it.
        if (source.resolve(), target.resolve()) != (source, target):
            raise DiffRamanError(f"{folder} has an unfinished save in {WORK} that follows a link.")
        target.mkdir(parents=True, exist_ok=True)
        for name in names:
            with suppress(FileNotFoundError):
                (source / name).replace(target / name)
        _sync(target)
        with suppress(OSError):
            source.rmdir()


def _sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows and some network drives cannot do this for a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
