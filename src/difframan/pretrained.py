"""Saving, loading and pushing a pipeline, with safer defaults than the stock methods have."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from diffusers import DiffusionPipeline

from . import hub
from .cards import write_generator_card
from .errors import DiffRamanError
from .models import RamanUNet2DModel, RamanVQModel
from .scheduling import check_schedule, ddpm
from .storage import MANIFEST, PathLike, read_json, read_manifest, saving


class StoredPipeline(DiffusionPipeline):
    """The part of `DiffRamanPipeline` that deals with folders and the Hub."""

    @classmethod
    def download(cls, pretrained_model_name: PathLike, **hub_options: Any) -> str:
        """Fetch a Hub repo's model files into the cache, and return their folder."""
        return str(hub.locate(pretrained_model_name, **hub_options))

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: PathLike,
        *,
        scheduler: Any = None,
        unet: RamanUNet2DModel | None = None,
        vqvae: RamanVQModel | None = None,
        dtype: torch.dtype | None = None,
        torch_dtype: torch.dtype | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load from a folder or a Hub repo. No code in it runs, nor any class that it names.

        `dtype` applies to the UNet, as half precision is too coarse for the spectra themselves.
        `hub_options`: revision, token, cache_dir, local_files_only, force_download.
        """
        folder = hub.locate(pretrained_model_name_or_path, **hub_options)
        read_manifest(folder, "pipeline")
        index = read_json(folder / "model_index.json")
        return cls(
            vqvae or RamanVQModel.from_pretrained(folder / "vqvae"),
            unet or RamanUNet2DModel.from_pretrained(folder / "unet", dtype=dtype or torch_dtype),
            scheduler or ddpm(read_json(folder / "scheduler" / "scheduler_config.json")),
            index.get("inference_steps"),
            index.get("training"),
        )

    def save_pretrained(
        self,
        save_directory: PathLike,
        safe_serialization: bool = True,
        push_to_hub: bool = False,
        repo_id: str | None = None,
        **push_options: Any,
    ) -> None:
        """Save the model and its card. An earlier pipeline there is replaced all at once."""
        if not safe_serialization:
            raise DiffRamanError("Models are saved as safetensors only, never as pickles.")
        if push_options and not push_to_hub:
            raise DiffRamanError(f"{', '.join(push_options)} can only be used with push_to_hub.")
        # The format always holds the scheduler of training, whichever is in use.
        check_schedule(self.scheduler, self.unet.config.noise_schedule)
        stored = type(self)(
            **self.components | {"scheduler": ddpm(self.scheduler.config)},
            inference_steps=self.config.inference_steps,
            training=self.config.training,
        )
        with saving(save_directory, "pipeline") as draft:
            DiffusionPipeline.save_pretrained(stored, draft)
            write_generator_card(draft, self.vqvae, self.config.training)
        if push_to_hub:
            hub.push(save_directory, repo_id or Path(save_directory).resolve().name, **push_options)

    def push_to_hub(self, repo_id: str, **push_options: Any) -> str:
        """Upload the model, privately unless `private=False`, and return the repo's address."""
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return hub.push(folder, repo_id, **push_options)


@dataclass(frozen=True)
class StageOne:
    """A VQ-VAE to be saved on its own, with a format version and a card."""

    vqvae: RamanVQModel

    def save_pretrained(self, folder: PathLike) -> None:
        with saving(folder, "vqvae") as draft:
            self.vqvae.save_pretrained(draft)
            write_generator_card(draft, self.vqvae, None, whole=False)


def load_vqvae(source: PathLike) -> RamanVQModel:
    """Stage one, from where it was saved on its own or as part of a pipeline."""
    folder = hub.locate(source)
    if (folder / MANIFEST).exists() and read_manifest(folder)["kind"] == "pipeline":
        folder /= "vqvae"
    return RamanVQModel.from_pretrained(folder)
