"""The model card of a generator."""

from pathlib import Path
from typing import Any

import numpy as np

from ..models import RamanVQModel
from ..models.figures import from_signed
from ..plots import class_panels
from ..saving.cards import write_card
from ..saving.folders import FORMAT_VERSION


def write_generator_card(
    folder: Path, vqvae: RamanVQModel, training: dict[str, Any] | None, whole: bool = True
) -> None:
    """The card of a pipeline, or of stage one alone. Its plot shows class means only."""
    domain = vqvae.domain
    labels, axis = np.array(domain.labels), domain.wavenumbers
    pixels = from_signed(vqvae.class_embedding.weight[:-1, None]).cpu().numpy()
    means = domain.codec.decode(pixels, np.arange(len(labels)), np.full(len(labels), 0.5))
    class_panels(axis, {"class mean": (means, labels)}).savefig(folder / "card.png", dpi=80)
    write_card(
        folder,
        "generator.md",
        whole=whole,
        simulated=all(label.startswith("simulated-") for label in labels),
        classes=list(zip(domain.labels, domain.counts, strict=True)),
        axis=axis,
        numbered=np.array_equal(axis, np.arange(len(axis))),
        preprocessing=domain.preprocessing.describe(),
        vqvae=vqvae,
        training=training,
        format_version=FORMAT_VERSION,
    )
