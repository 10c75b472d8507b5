"""Model cards, from the templates in `templates/`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from .figures import WHITE, codec_from_config
from .plots import class_panels
from .storage import FORMAT_VERSION

if TYPE_CHECKING:
    from .models import RamanVQModel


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


def write_generator_card(
    folder: Path, vqvae: "RamanVQModel", training: dict[str, Any] | None, whole: bool = True
) -> None:
    """The card of a pipeline, or of stage one alone. Its plot shows class means only."""
    domain = vqvae.config.domain
    labels, axis = np.array(domain["labels"]), np.sort(domain["wavenumbers"])
    pixels = (vqvae.class_embedding.weight[:-1].float().cpu().numpy() + 1) * (WHITE / 2)
    middle = np.full(len(labels), 0.5)
    means = codec_from_config(domain["codec"]).decode(pixels, np.arange(len(labels)), middle)
    class_panels(axis, {"class mean": (means, labels)}).savefig(folder / "card.png", dpi=80)
    write_card(
        folder,
        "generator.md",
        whole=whole,
        simulated=all(label.startswith("simulated-") for label in labels),
        classes=list(zip(domain["labels"], domain["counts"], strict=True)),
        axis=axis,
        numbered=np.array_equal(axis, np.arange(len(axis))),
        preprocessing={
            step: "the model's axis" if step == "resample" else setting
            for step, setting in domain["preprocessing"].items()
        },
        vqvae=vqvae,
        training=training,
        format_version=FORMAT_VERSION,
    )
