"""Unpacking .zip files, within the limits that their content would have as loose files."""

import os
import re
import shutil
import zipfile
from pathlib import Path

from ..errors import DiffRamanError
from .block import blaming
from .formats import (
    MAX_INSTRUMENT_BYTES,
    check_file_size,
    is_spectrum_file,
    reporting_damage,
    suffix_of,
)

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = MAX_INSTRUMENT_BYTES


def unpack(archives: dict[Path, Path]) -> None:
    """Unpack each archive into the folder that is its key. Files that are not read stay empty."""
    count = size = 0
    for folder, path in archives.items():
        with blaming(str(path)), reporting_damage(), zipfile.ZipFile(path) as archive:
            members = {
                member: _parts(member.filename)
                for member in archive.infolist()
                if not member.is_dir() and not member.filename.startswith("__MACOSX")
            }
            wanted = {m for m in members if is_spectrum_file(suffix_of(m.filename))}
            # zipfile never gives more bytes than a member states, so the stated sizes are safe.
            count, size = count + len(members), size + sum(m.file_size for m in wanted)
            if count > MAX_FILES or size > MAX_UNPACKED_BYTES:
                raise DiffRamanError(
                    f"its content passes the limit of {MAX_FILES:,} files "
                    f"or {MAX_UNPACKED_BYTES >> 30} GiB"
                )
            for member in wanted:
                with blaming(member.filename):
                    check_file_size(member.filename, member.file_size)
                    if member.flag_bits & 1:
                        raise DiffRamanError("it needs a password: unpack the archive first")
            # lab.zip usually holds one folder, lab, which is not a level of its own.
            skip = all(len(parts) > 1 and parts[0] == path.stem for parts in members.values())
            for member, parts in members.items():
                target = folder.joinpath(*parts[skip:])
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    if member in wanted:
                        with archive.open(member) as packed:
                            shutil.copyfileobj(packed, file)


def _parts(name: str) -> list[str]:
    """A member's path without the parts that could lead out of the folder: "..", "/" and "C:"."""
    parts = [
        part.replace(":", "_") if os.name == "nt" else part for part in re.split(r"[/\\]", name)
    ]
    return [part for part in parts if part.strip(". ")]
