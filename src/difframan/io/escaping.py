"""Keeping text as text in a CSV file that a spreadsheet will open."""

import re

# A formula's first character unless a plain number follows, or space that reading would strip.
_FRAGILE = re.compile(r"'*+(?:[=@\s]|[+-](?![0-9]*+\.?[0-9]*\Z)|.*\s\Z)", re.DOTALL)


def escape(text: str) -> str:
    """Put an apostrophe before text such as `=1+1`, which a spreadsheet would run."""
    return f"'{text}" if _FRAGILE.match(text) else text


def unescape(cell: str) -> str:
    """The text that a cell stands for: the inverse of `escape`, without stray outer spaces."""
    return cell[1:] if cell.startswith("'") and _FRAGILE.match(cell[1:]) else cell.strip()
