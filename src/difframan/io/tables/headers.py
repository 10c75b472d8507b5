"""What the text around a table says about it."""

from ...errors import DiffRamanError
from .. import vocabulary
from ..block import Block, infrared


def apply_notes(blocks: list[Block], notes: str, rows: int) -> None:
    """Take the unit and the laser from `notes`, and hold the `rows` found against their count."""
    if kind := vocabulary.stated_absorption(notes):
        raise infrared(f"the header says {kind!r}")
    unit, laser = vocabulary.stated_unit(notes), vocabulary.stated_laser(notes)
    for block in blocks:
        block.unit, block.laser = block.unit or unit, block.laser or laser
    stated = vocabulary.stated_points(notes)
    if stated and stated != rows:
        finding = f"the header promises {stated} points, but there are {rows}"
        if rows < 0.95 * stated:
            raise DiffRamanError(f"{finding}: the file is truncated, or its header needs mending")
        blocks[0].notices.append(finding)
