"""The settings that instruments write above or below a table."""

from ...errors import DiffRamanError
from .. import vocabulary
from ..block import Block


def apply_notes(blocks: list[Block], notes: str, rows: int) -> None:
    """Take the unit and the laser from `notes`, and check that the `rows` are as many as stated."""
    kind = vocabulary.stated_absorption(notes)
    unit, laser = vocabulary.stated_unit(notes), vocabulary.stated_laser(notes)
    for block in blocks:
        block.unit, block.laser = block.unit or unit, block.laser or laser
        if kind:
            block.absorption = f"the header says {kind!r}"
    stated = vocabulary.stated_points(notes)
    if stated and stated != rows:
        finding = f"the header promises {stated} points, but there are {rows}"
        if rows < 0.95 * stated:
            raise DiffRamanError(f"{finding}: the file is truncated, or its header needs mending")
        blocks[0].notices.append(finding)
