"""Reading saved components, whatever classes the files name, and saving stage one on its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..io.files import PathLike
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.domain import Domain
from ..saving import hub
from ..saving.folders import MANIFEST, loading, read_json, read_manifest, saving
from ..saving.validation import check_types, reporting_corruption
from .cards import write_generator_card
from .scheduling import ddpm


def load_components(
    folder: Path,
    dtype: torch.dtype | None,
    scheduler: Any,
    unet: RamanUNet2DModel | None,
    vqvae: RamanVQModel | None,
) -> dict[str, Any]:
    """The arguments of a pipeline: those given, and the rest from `folder`."""
    with loading(folder, "pipeline"):
        index = read_json(folder / "model_index.json")
        schedule = read_json(folder / "scheduler" / "scheduler_config.json")
        vqvae = vqvae or load_vqvae(folder)
        unet = unet or RamanUNet2DModel.from_pretrained(folder / "unet", dtype=dtype)
    with reporting_corruption(f"The model in {folder}"):
        check_types(index, inference_steps=int | None, training=dict[str, Any] | None)
        check_types(schedule, num_train_timesteps=int, beta_start=float, beta_end=float)
    settings = {name: index.get(name) for name in ("inference_steps", "training")}
    if unet.config.num_inference_steps is None:  # format 1 kept it in the index alone
        unet.register_to_config(num_inference_steps=settings["inference_steps"])
    return {"vqvae": vqvae, "unet": unet, "scheduler": scheduler or ddpm(schedule), **settings}


def load_vqvae(source: PathLike) -> RamanVQModel:
    """Stage one, from where it was saved on its own or as part of a pipeline."""
    folder = hub.locate(source)
    if (folder / MANIFEST).exists():
        kind = read_manifest(folder, "pipeline", "vqvae")["kind"]
        folder = folder / "vqvae" if kind == "pipeline" else folder
    vqvae = RamanVQModel.from_pretrained(folder)
    with reporting_corruption(f"The model in {folder}"):
        Domain.check_config(vqvae.config.domain or {}, vqvae.config.num_class_embeds)
    return vqvae


@dataclass(frozen=True)
class StageOne:
    """A VQ-VAE to be saved on its own, with a format version and a card."""

    vqvae: RamanVQModel

    def save_pretrained(self, folder: PathLike) -> None:
        with saving(folder, "vqvae") as draft:
            self.vqvae.save_pretrained(draft)
            write_generator_card(draft, self.vqvae, None, whole=False)
