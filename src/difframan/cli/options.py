"""The flags for reading and preprocessing, which every command and script shares."""

import argparse
import sys
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..preprocessing import Preprocessing
    from ..spectra import SpectraSet

DATA_HELP = "a file, a folder, a Hub data set, 'simulated' or 'wound-bacteria'"


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--laser", type=float, metavar="NM", help="the laser's wavelength, for an axis in nm")


def load_data(source: str, options: argparse.Namespace, **overrides: Any) -> "SpectraSet":
    """Read DATA as the flags say, and print the notices."""
    from ..io import read_spectra

    return read_spectra(source)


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
    add("--background", metavar="METHOD", help="arpls, asls, snip or polynomial")
    add("--smooth", type=int, metavar="POINTS", help="an odd Savitzky-Golay window")
    add("--normalize", "--normalise", metavar="METHOD", help="minmax, max, l2, area or snv")


def preprocessing_from(options: argparse.Namespace) -> "Preprocessing | None":
    """The treatment that the flags ask for, or None if they ask for nothing."""
    from ..preprocessing import Preprocessing, calibrate

    steps = _given(options, Preprocessing)
    if options.calibrate:
        standard = load_data(options.calibrate, argparse.Namespace(), laser=options.laser)
        line = calibrate(standard, options.standard)
        steps["calibration"] = (line.offset, line.scale)
        print(
            f"note: {line.bands} bands of {options.standard} give shift = {line.scale:.5f} * "
            f"measured {line.offset:+.2f} cm-1, which leaves them {line.residual:.2f} cm-1 off",
            file=sys.stderr,
        )
    recipe = Preprocessing.named(options.recipe) if options.recipe else Preprocessing()
    treatment = replace(recipe, **steps)
    return treatment if treatment.to_config() else None


def _given(options: argparse.Namespace, settings: Any) -> dict[str, Any]:
    """The flags that were set and that bear the name of a field of the dataclass `settings`."""
    values = {field.name: getattr(options, field.name, None) for field in fields(settings)}
    return {name: value for name, value in values.items() if value is not None}
