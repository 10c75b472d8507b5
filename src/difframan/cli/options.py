"""The flags for reading and preprocessing, which every command and script shares."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    from ..io import ReadOptions, SpectraSet
    from ..preprocessing import Preprocessing

DATA_HELP = "files or folders, a Hub data set, 'simulated' or 'wound-bacteria'"

Sources = str | Sequence[str]


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each field of `ReadOptions`. DATA itself is the command's to add."""
    add = parser.add_argument_group(
        "labels and replicates (seldom needed for folders and tables)"
    ).add_argument
    add("--label-column", metavar="NAME", help="the column that holds the class")
    add("--group-column", "--replicate-column", metavar="NAME", help="the one for the replicate")
    add("--pattern", help="how file names are made, such as '{label}_{replicate}_*'")
    add("--sample-sheet", metavar="FILE", help="a table that gives each file or sample its label")
    add(
        "--similar-labels",
        choices=("merge", "keep"),
        help="what to do with labels that differ only in letter case or spaces",
    )
    add = parser.add_argument_group("reading").add_argument
    add("--laser", type=float, metavar="NM", help="the laser's wavelength, for an axis in nm")
    add("--axis-unit", choices=("cm-1", "nm"), help="where files name no unit, or the wrong one")
    add("--wavenumbers", metavar="FILE", help="the shifts, for data with no axis or one in pixels")
    add("--layout", choices=("rows", "columns"), help="where a table has its spectra, if in doubt")
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if in doubt")
    add("--sheet", metavar="NAME", help="the one sheet of a workbook to read")
    add("--exclude", action="append", metavar="GLOB", help="files to pass over; may be repeated")
    add(
        "--drop",
        action="append",
        choices=("duplicate", "saturated", "flat"),
        help="leave such spectra out; may be repeated",
    )
    add(
        "--min-overlap",
        type=float,
        metavar="SHARE",
        help="how much of the widest axis all spectra must cover (default: 0.8)",
    )
    add("--split", metavar="NAME", help="of Bacteria-ID, a Hub data set or a train/test folder")
    add("--task", choices=("isolates", "treatments", "mrsa"), help="the labels of Bacteria-ID")


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", metavar="NAME", help="cpu, cuda, cuda:1 or mps (default: a GPU if there is one)"
    )


def load_data(
    source: Sources, options: argparse.Namespace, *, quiet: bool = False, **overrides: Any
) -> "SpectraSet":
    """Read DATA as the flags and `overrides` say, and print the notices unless `quiet`."""
    from ..io.reading import load

    data = load(source, _read_options(options, overrides))
    if not quiet:
        print_notices(data)
    return data


def load_data_with_gaps(
    source: Sources, options: argparse.Namespace, **overrides: Any
) -> tuple["SpectraSet", "np.ndarray"]:
    """Read DATA with its gaps bridged. The mask is True where an intensity was missing."""
    from ..io.reading import load_with_gaps

    data, missing = load_with_gaps(source, _read_options(options, overrides))
    print_notices(data)
    return data, missing


def _read_options(options: argparse.Namespace, overrides: dict[str, Any]) -> "ReadOptions":
    from ..io import ReadOptions
    from ..preprocessing import Preprocessing

    # Saturation does no harm in a part that is cropped off.
    crop = getattr(options, "crop", None)
    if not crop and getattr(options, "recipe", None):
        crop = Preprocessing.named(options.recipe).crop
    return replace(ReadOptions(saturation_range=crop), **given(options, ReadOptions) | overrides)


def print_notices(data: "SpectraSet") -> None:
    for notice in data.notices:
        print(f"note: {notice}", file=sys.stderr)


def load_unlabelled(source: Sources, options: argparse.Namespace) -> "SpectraSet":
    """Read more spectra as DATA is read, less the flags that say where its labels are."""
    naming = ("label_column", "group_column", "pattern", "sample_sheet", "split", "task")
    return load_data(source, argparse.Namespace(**vars(options) | dict.fromkeys(naming)))


def data_name(source: Sources) -> str:
    """A short name for DATA, for a title."""
    sources = [source] if isinstance(source, str) else source
    names = [Path(name).resolve().name for name in sources]
    return " + ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def add_preprocessing_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("preprocessing, in this order (none unless asked)").add_argument
    add("--recipe", metavar="NAME", help="bacteria-id or fingerprint; the flags below change it")
    add("--calibrate", metavar="FILE", help="correct the shifts by this spectrum of a standard")
    add(
        "--standard",
        default="polystyrene",
        metavar="NAME",
        help="polystyrene (default), paracetamol, cyclohexane or silicon",
    )
    add("--despike", action=argparse.BooleanOptionalAction, help="remove cosmic rays")
    add("--crop", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the shifts to keep, in cm-1")
    add("--resample", type=float, metavar="STEP", help="put the points STEP cm-1 apart")
    add(
        "--min-snr",
        type=float,
        metavar="RATIO",
        help="leave out spectra whose tallest band is less than RATIO times their noise",
    )
    add("--substrate", metavar="FILE", help="subtract this spectrum of the bare substrate, to fit")
    add("--background", metavar="METHOD", help="arpls, asls or polynomial")
    add("--smooth", type=int, metavar="POINTS", help="an odd Savitzky-Golay window")
    add("--emsc", metavar="FILE", help="correct gain and background by EMSC, to these spectra")
    add("--normalize", "--normalise", metavar="METHOD", help="minmax, max, l2, area or snv")


def preprocessing_from(options: argparse.Namespace) -> "Preprocessing | None":
    """The preprocessing that the flags ask for, or None if they ask for nothing."""
    from ..preprocessing import Preprocessing, calibrate

    steps = given(options, Preprocessing)
    reading = argparse.Namespace(laser=getattr(options, "laser", None))
    for name in steps.keys() & {"substrate", "emsc"}:
        steps[name] = load_data(steps[name], reading)
    if options.calibrate:
        line = calibrate(load_data(options.calibrate, reading), options.standard)
        steps["calibration"] = (line.offset, line.scale)
        print(
            f"note: {line.bands} bands of {options.standard} give shift = {line.scale:.5f} * "
            f"measured {line.offset:+.2f} cm-1, which leaves them {line.residual:.2f} cm-1 off",
            file=sys.stderr,
        )
    recipe = Preprocessing.named(options.recipe) if options.recipe else Preprocessing()
    preprocessing = replace(recipe, **steps)
    return preprocessing if preprocessing.to_config() else None


def given(options: argparse.Namespace, settings: Any) -> dict[str, Any]:
    """The flags that were set and that bear the name of a field of the dataclass `settings`."""
    values = {field.name: getattr(options, field.name, None) for field in fields(settings)}
    return {name: value for name, value in values.items() if value is not None}
