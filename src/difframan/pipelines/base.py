"""What the pipelines share: their components, the denoising step, and loading and saving."""

import copy
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from diffusers import DDPMScheduler, DiffusionPipeline
from torch import Tensor

from ..errors import DiffRamanError, check_integer
from ..io import SpectraSet
from ..io.files import PathLike, user_path
from ..labels import class_ids
from ..models import RamanUNet2DModel, RamanVQModel
from ..models.base import split_loading_options
from ..models.devices import running_on
from ..models.domain import Domain
from ..saving import hub
from ..saving.folders import saving
from ..spectra import as_floats, check_size
from .cards import write_generator_card
from .loading import load_components
from .scheduling import check_schedule, check_steps, ddpm, nearest_faithful_steps

Labels = str | int | Sequence[str | int] | np.ndarray | Tensor


class RamanPipeline(DiffusionPipeline):
    """The base of `DiffRamanPipeline` and `DiffRamanRestorePipeline`.

    Args:
        vqvae: Decodes latents to figures, and knows the axis and the classes.
        unet: Denoises latents.
        scheduler: `DDPMScheduler`, or one made from its config.
        inference_steps: The default number of denoising steps, if not the UNet's own.
        training: How the model was trained, for its card.
    """

    model_cpu_offload_seq = "unet->vqvae"

    def __init__(
        self,
        vqvae: RamanVQModel,
        unet: RamanUNet2DModel,
        scheduler: DDPMScheduler,
        inference_steps: int | None = None,
        training: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        classes = {vqvae.config.num_class_embeds, unet.config.num_class_embeds}
        if vqvae.latent_shape != unet.latent_shape or classes != {len(vqvae.domain.labels)}:
            raise DiffRamanError("The VQ-VAE and the UNet differ in their latents or classes.")
        self.register_modules(vqvae=vqvae, unet=unet, scheduler=scheduler)
        self.register_to_config(inference_steps=inference_steps, training=training)

    @property
    def domain(self) -> Domain:
        return self.vqvae.domain

    @property
    def labels(self) -> list[str]:
        """The class names, in the order of their ids."""
        return list(self.domain.labels)

    @property
    def wavenumbers(self) -> np.ndarray:
        return self.domain.columns

    def preprocess(self, data: SpectraSet) -> SpectraSet:
        """Treat real spectra as the training spectra were, and put them on the model's axis."""
        return self.domain.preprocess(data)

    def _ids(self, labels: Labels, count: int | None = None) -> Tensor:
        ids, device = torch.from_numpy(class_ids(labels, self.labels)), self._execution_device
        if not len(ids):
            raise DiffRamanError("labels is empty. Name a class, or pass None for all of them.")
        if count is not None and len(ids) not in (1, count):
            raise DiffRamanError(
                f"There are {len(ids)} labels. Give one, or one for each spectrum ({count})."
            )
        with running_on(device):
            return ids.to(device).expand(count or len(ids))

    def _ascending_rows(self, spectra: Any) -> np.ndarray:
        """An array in the model's columns and units, or a raw `SpectraSet`, on the sorted axis."""
        domain, points = self.domain, len(self.domain.wavenumbers)
        if isinstance(spectra, SpectraSet):
            if not len(spectra):
                raise DiffRamanError("There are no spectra in this set.")
            return domain.preprocessing.onto(domain.wavenumbers).transform(spectra).spectra
        given = spectra.detach().cpu() if isinstance(spectra, Tensor) else spectra
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        rows = np.atleast_2d(as_floats(given, "spectra"))
        if rows.ndim != 2 or rows.shape[1] != points or not len(rows):
            raise DiffRamanError(
                f"spectra must have shape (n, {points}), not {rows.shape}. "
                "For spectra on another axis, pass a SpectraSet."
            )
        if isinstance(spectra, pd.DataFrame):
            _check_shifts(spectra.columns, self.wavenumbers)
        check_size(*rows.shape)
        return rows.take(domain.column_order.argsort(), axis=1)

    def _new_scheduler(self, steps: int | None) -> Any:
        """A scheduler for one call. It keeps state, so threads must not share it."""
        check_schedule(self.scheduler, self.unet.config.noise_schedule)
        spreads = self.vqvae.decoder.latent_spreads
        if steps is None:  # another scheduler may need more than the model's default
            steps = self.config.inference_steps or self.unet.config.num_inference_steps
            steps = steps or self.scheduler.config.num_train_timesteps
            steps = nearest_faithful_steps(self.scheduler, steps, spreads) or steps
        steps = check_integer(steps, "num_inference_steps")
        check_steps(self.scheduler, steps, spreads)
        scheduler = copy.deepcopy(self.scheduler)
        scheduler.set_timesteps(steps)  # on the CPU, where reading one costs no wait
        return scheduler

    def _predict(self, noisy: Tensor, time: Tensor, ids: Tensor, batch_size: int = 1024) -> Tensor:
        noisy = noisy.to(next(self.unet.parameters()).dtype)  # `unet.dtype` is slow
        batches = zip(noisy.split(batch_size), ids.split(batch_size), strict=True)
        return torch.cat([self.unet(rows, time, own, False)[0] for rows, own in batches]).float()

    @classmethod
    def from_pipe(cls, pipeline: "RamanPipeline", **components: Any) -> Self:
        """Share the components of `pipeline`, on their device and in their precision."""
        settings = {name: pipeline.config[name] for name in ("inference_steps", "training")}
        arguments = pipeline.components | settings
        if unknown := components.keys() - arguments.keys():
            raise DiffRamanError(f"from_pipe takes {', '.join(arguments)}, not {min(unknown)}.")
        return cls(**arguments | components)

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
        subfolder: str | None = None,
        **options: Any,
    ) -> Self:
        """Load from a folder or a Hub repo. No code in it runs, nor any class that it names.

        Args:
            scheduler, unet, vqvae: Components to use in place of the saved ones.
            subfolder: Where the model is within a local folder.
            options: `dtype`, for the UNet alone, as half precision is too coarse for spectra;
                `device_map`, which names one device; `use_safetensors=True`; and those of a
                download, such as `revision` and `token`. Any other is refused by name.
        """
        dtype, device, hub_options = split_loading_options(options)
        source = pretrained_model_name_or_path
        if subfolder and not (source := user_path(source) / subfolder).is_dir():
            raise DiffRamanError(f"subfolder must be within a local folder, but {source} is not.")
        given = {"scheduler": scheduler, "unet": unet, "vqvae": vqvae}
        pipeline = cls(**load_components(hub.locate(source, **hub_options), dtype, **given))
        return pipeline.to(device) if device else pipeline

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
        for name in ("variant", "max_shard_size"):
            if push_options.pop(name, None):
                raise DiffRamanError(f"{name} is not supported: a network is saved as one file.")
        if push_options and not push_to_hub:
            raise DiffRamanError(
                f"save_pretrained does not take {', '.join(push_options)} without push_to_hub."
            )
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


def _check_shifts(names: pd.Index, shifts: np.ndarray) -> None:
    """Refuse columns that are named by other shifts. Names that only count say nothing."""
    named = np.asarray(pd.to_numeric(names, errors="coerce"), float)
    counting = any(
        np.array_equal(x - x[0], np.arange(len(x))) and x[0] in (0, 1) for x in (named, shifts)
    )
    if not counting and (abs(named - shifts) > 1).any():  # names may be rounded
        raise DiffRamanError(
            "The table's columns are other shifts than the model's, or in another order. "
            "Pass read_spectra(table), which is put on the model's axis."
        )
