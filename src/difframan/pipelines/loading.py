"""Saving, loading and pushing a pipeline, with safer defaults than the stock methods have."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from diffusers import DiffusionPipeline

from ..errors import DiffRamanError
from ..io.files import PathLike
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.figures import PaperCodec, codec_from_config
from ..preprocessing import Preprocessing
from ..saving import hub
from ..saving.folders import MANIFEST, loading, read_json, read_manifest, saving
from ..saving.validation import check_arguments, check_types, reporting_corruption
from .cards import write_generator_card
from .scheduling import check_schedule, ddpm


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
        with loading(folder, "pipeline"):
            index = read_json(folder / "model_index.json")
            schedule = read_json(folder / "scheduler" / "scheduler_config.json")
            vqvae = vqvae or load_vqvae(folder)
            unet = unet or RamanUNet2DModel.from_pretrained(
                folder / "unet", dtype=dtype or torch_dtype
            )
        with reporting_corruption(f"The model in {folder}"):
            settings = {name: index.get(name) for name in ("inference_steps", "training")}
            check_arguments(cls.__init__, settings)
            check_types(schedule, num_train_timesteps=int, beta_start=float, beta_end=float)
        return cls(vqvae, unet, scheduler or ddpm(schedule), **settings)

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
    if (folder / MANIFEST).exists():
        kind = read_manifest(folder, "pipeline", "vqvae")["kind"]
        folder = folder / "vqvae" if kind == "pipeline" else folder
    vqvae = RamanVQModel.from_pretrained(folder)
    with reporting_corruption(f"The model in {folder}"):
        _check_domain(vqvae.config.domain or {}, vqvae.config.num_class_embeds)
    return vqvae


def _check_domain(domain: dict[str, Any], classes: int) -> None:
    """The part of a config that no weight's shape bears out."""
    check_types(domain, labels=list[str], counts=list[int], wavenumbers=list[float], codec=dict)
    labels, axis = domain["labels"], domain["wavenumbers"]
    if not len(set(labels)) == len(labels) == len(domain["counts"]) == classes:
        raise ValueError(f"its {classes} classes need a distinct label and a count each")
    Preprocessing.from_config(domain["preprocessing"]).onto(axis)
    codec = codec_from_config(domain["codec"])
    check_arguments(type(codec), vars(codec))
    if codec.points != len(axis):
        raise ValueError(f"its codec is not one for {len(axis)} wavenumbers")
    if isinstance(codec, PaperCodec):
        sizes = {len(pair) for pairs in codec.ranges for pair in pairs}
        sound = sizes == {2} and len(codec.ranges) == classes and all(codec.ranges)
    else:
        sound = codec.low < codec.high and (codec.knee is None or codec.knee > 0)
    if not sound:
        raise ValueError("its codec has no valid range of intensities")
