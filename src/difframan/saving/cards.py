"""Model cards, from the templates in `templates/`."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def markdown_text(value: object) -> str:
    """Escape a user's text, so that Markdown shows it as typed and never as markup or a link."""
    line = " ".join(str(value).split())
    return re.sub(r"[\\`*_\[\]<>|&~$!#:@{}]|(?<=www)\.", lambda mark: f"&#{ord(mark[0])};", line)


def python_text(value: str) -> str:
    """A Python literal that cannot end the code block around it."""
    return repr(value).replace("`", r"\x60").replace("<", r"\x3c")


def write_card(folder: Path, template: str, **facts: Any) -> None:
    """Write `folder/README.md`. Templates pass users' text through `|text` or `|python`."""
    environment = Environment(
        loader=PackageLoader("difframan"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": markdown_text, "python": python_text}
    card = environment.get_template(template).render(facts)
    (folder / "README.md").write_text(card, encoding="utf-8")
