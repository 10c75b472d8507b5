"""`difframan generate`."""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import DiffRamanError
from .options import add_device_argument

if TYPE_CHECKING:
    from ..io import SpectraSet

PART_VALUES = 2**22  # the intensities that are made, and then written, at a time
_SCALES = ("diversity", "guidance_scale")


def register(commands: Any) -> None:
    parser = commands.add_parser("generate", help="write synthetic spectra to a file")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub repo or 'wound-bacteria'")
    add("-o", "--output", metavar="FILE", required=True, help=".csv, .tsv, .xlsx, .npz or .parquet")
    add("--per-class", type=int, default=100, metavar="N", help="default: %(default)s")
    add("--label", action="append", metavar="NAME", help="a class; repeat for more (default: all)")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--steps", type=int, metavar="N", help="denoising steps (default: the model's)")
    add(
        "--for-training",
        action="store_true",
        help="write what DiffRamanSampler adds: less real, and better to train a network on",
    )
    add("--diversity", type=float, metavar="X", help="scales the spread in a class")
    add("--guidance-scale", type=float, metavar="X", help="scales class differences")
    add_device_argument(parser)
    parser.set_defaults(action=generate)


def generate(options: argparse.Namespace) -> None:
    from ..io.writing import check_output, write_parts

    output, per_class = check_output(options.output), options.per_class
    if per_class < 1 or not 0 <= options.seed < 2**63:
        raise DiffRamanError("--per-class must be 1 or more, and --seed from 0 to 2^63 - 1.")

    import torch
    from tqdm.auto import tqdm

    from ..models.devices import pick_device
    from ..pipelines.generation import DiffRamanPipeline
    from ..pipelines.style import FOR_TRAINING

    device = pick_device(options.device)
    pipeline = DiffRamanPipeline.from_pretrained(options.model).to(device)
    labels, points = options.label or pipeline.labels, len(pipeline.wavenumbers)
    count, most = per_class * len(labels), max(1, PART_VALUES // (points * len(labels)))
    _check_room(output, count, points)
    given = {name: value for name in _SCALES if (value := getattr(options, name)) is not None}
    style = (FOR_TRAINING if options.for_training else {}) | given
    generator = torch.Generator(device).manual_seed(options.seed)

    # Both bars show on a terminal only. The steps have their own, as a part of `paper` takes long.
    pipeline.set_progress_bar_config(desc="denoising", disable=None, leave=False, delay=2)
    with tqdm(desc="generating", total=count, unit=" spectra", disable=None) as bar:

        def parts() -> Iterator["SpectraSet"]:
            for done in range(0, per_class, most):
                each = min(most, per_class - done)
                made = pipeline(labels, each, options.steps, generator=generator, **style)
                yield made.to_spectra_set()
                bar.update(each * len(labels))

        write_parts(parts(), count, output)
    print(f"Wrote {count} synthetic spectra to {output}")


def _check_room(output: Path, count: int, points: int) -> None:
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    least, free = 3 * count * points, shutil.disk_usage(folder).free  # as Parquet, the smallest
    if least > free:
        raise DiffRamanError(
            f"{count:,} spectra need at least {least // 10**6:,} MB, and {folder} has "
            f"{free // 10**6:,} MB free."
        )
