"""`difframan restore`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .options import DATA_HELP, add_data_arguments, add_device_argument, load_data_with_gaps

if TYPE_CHECKING:
    from ..io import SpectraSet


def register(commands: Any) -> None:
    parser = commands.add_parser("restore", help="denoise spectra, and fill in rays and gaps")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub repo or 'wound-bacteria'")
    add("data", metavar="DATA", nargs="+", help=DATA_HELP)
    add("-o", "--output", metavar="FILE", required=True, help=".csv, .tsv, .xlsx, .npz or .parquet")
    add("--uncertainty", metavar="FILE", help="also write the two edges of each 95%% band")
    add("--draws", type=int, default=0, metavar="N", help="write N draws in place of each mean")
    add("--seed", type=int, default=0, metavar="N", help="of the draws (default: %(default)s)")
    add("--plot", metavar="FILE", help="draw a few before and after: .png, .svg or .pdf")
    add_device_argument(parser)
    add_data_arguments(parser)
    parser.set_defaults(action=restore)


def restore(options: argparse.Namespace) -> None:
    import numpy as np
    import torch

    from ..errors import DiffRamanError, check_integer
    from ..io import PICTURE_SUFFIXES, check_output
    from ..io.files import atomic_file
    from ..models.devices import pick_device
    from ..pipelines.restoration import DiffRamanRestorePipeline
    from ..pipelines.restoration.plots import before_and_after

    seed = check_integer(options.seed, "--seed", 0, 2**63 - 1)
    check_integer(options.draws, "--draws", minimum=0)
    device = pick_device(options.device)
    pipeline = DiffRamanRestorePipeline.from_pretrained(options.model).to(device)
    # Saturation does no harm outside the model's axis.
    kept = pipeline.wavenumbers.min(), pipeline.wavenumbers.max()
    data, gaps = load_data_with_gaps(options.data, options, saturation_range=kept)
    output = check_output(options.output, data.sources)
    edges = options.uncertainty and check_output(options.uncertainty, data.sources)
    picture = options.plot and check_output(options.plot, data.sources, PICTURE_SUFFIXES)
    if edges and edges.resolve() == output.resolve():
        raise DiffRamanError("--uncertainty needs another file than -o.")

    generator = torch.Generator().manual_seed(seed)
    result = pipeline(data, gaps, generator=generator, num_draws=options.draws, find_faults=True)
    found = {"noise": result.noise, "filled points": result.mask.sum(axis=1)}
    restored = result.to_spectra_set(_with_columns(data, found))
    if options.draws:
        _stacked(restored, "draw", dict(enumerate(result.draws, 1))).save(output)
    else:
        restored.save(output)
    if edges:
        _stacked(restored, "edge", {"low": result.low, "high": result.high}).save(edges)
    if picture:
        with atomic_file(picture) as draft:
            before_and_after(result).savefig(draft, dpi=110)
    print(
        f"Restored {len(data):,} spectra to {output}. Their median noise was "
        f"{np.median(result.noise):.3g}, and {result.mask.any(axis=1).sum():,} had points filled."
    )


def _stacked(data: "SpectraSet", column: str, versions: dict[Any, Any]) -> "SpectraSet":
    """Several versions of each row, which `column` tells apart."""
    import numpy as np

    rows = data[np.tile(np.arange(len(data)), len(versions))]
    rows = _with_columns(rows, {column: np.repeat(list(versions), len(data))})
    return replace(rows, spectra=np.vstack(list(versions.values())))


def _with_columns(data: "SpectraSet", added: dict[str, Any]) -> "SpectraSet":
    """The user's own column of such a name stays, as `original_<name>`."""
    own = {f"original_{k}" if k in added else k: values for k, values in data.columns.items()}
    return replace(data, columns=own | added)
