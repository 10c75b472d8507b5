"""Knowing an axis by its values, and turning it into Raman shifts."""

import re

import numpy as np

from ..errors import DiffRamanError
from .block import Block
from .options import ReadOptions

FEWEST_POINTS = 16
_LARGEST_SHIFT = 10_000


def is_count(values: np.ndarray) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., either way round: pixels or row numbers."""
    if len(values) < 2 or abs(values[-1] - values[0]) != len(values) - 1:
        return False
    return min(values[0], values[-1]) in (0, 1) and bool((np.abs(np.diff(values)) == 1).all())


def in_runs(values: np.ndarray) -> bool:
    """Whether the values nearly always move one way, as an axis does even if it starts again."""
    rising = np.count_nonzero(values[1:] > values[:-1])
    falling = np.count_nonzero(values[1:] < values[:-1])
    return len(values) > 1 and bool(max(rising, falling) >= 0.9 * (len(values) - 1))


def is_even(values: np.ndarray) -> bool:
    """Whether the distinct values are spaced like the pixels of a detector: smoothly."""
    steps = np.diff(np.unique(values))
    return len(steps) > 3 and bool(np.median(np.abs(np.diff(steps)) / steps[1:]) < 0.25)


def looks_like_axis(values: np.ndarray) -> bool:
    values = values[~np.isnan(values)]
    if in_runs(values):
        return True
    # Shuffled or interleaved, an axis still has each of its values about equally often.
    _, counts = np.unique(values, return_counts=True)
    return (
        len(counts) >= FEWEST_POINTS
        and np.mean(counts == np.median(counts)) > 0.9
        and is_even(values)
    )


def same_axis_in_nm(wavelengths: np.ndarray, shifts: np.ndarray) -> bool:
    """Whether one laser line turns these wavelengths into these shifts."""
    return bool(wavelengths.min() > 150 and np.ptp(1e7 / wavelengths + shifts) < 10)


def continues(cell: str, start: np.ndarray) -> bool:
    """Whether a cell holds, among other characters, the shift before an axis that starts so."""
    if len(start) < 2 or not (number := re.search(r"-?\d+([.,]\d+)?", cell)):
        return False
    step = start[1] - start[0]
    return bool(
        abs(float(number[0].replace(",", ".")) + step - start[0])
        < 0.3 * abs(step)
        < abs(start[0]) / 30
    )


def check_not_peak_list(axis: np.ndarray) -> None:
    if len(axis) >= 150:
        return
    steps = np.diff(np.unique(axis[~np.isnan(axis)]))
    if len(steps) + 1 < FEWEST_POINTS or (
        np.median(steps) > 5 and not is_even(axis[~np.isnan(axis)])
    ):
        raise DiffRamanError(
            f"too few or too scattered points for a spectrum ({len(axis)}): "
            "this looks like a peak list, or a truncated file"
        )


def to_shifts(block: Block, options: ReadOptions) -> np.ndarray:
    """The axis of a block in cm⁻¹ from the laser line. It has no gaps here."""
    axis, unit = block.axis, block.unit
    if options.wavenumbers is not None and (unit == "pixel" or is_count(axis)):
        if len(options.wavenumbers) != len(axis):
            raise DiffRamanError(
                f"there are {len(axis)} pixels, but {len(options.wavenumbers)} wavenumbers"
            )
        axis, unit = options.wavenumbers[np.argsort(np.argsort(axis))], "shift"
    low, high = axis.min(), axis.max()
    span = f"{low:g} to {high:g}"
    if options.axis_unit:
        unit = "nm" if options.axis_unit == "nm" else "shift"
    elif is_count(axis) if unit is None else unit == "pixel" and low >= 0 and not (axis % 1).any():
        raise DiffRamanError(
            f"the axis counts pixels ({span}), not Raman shifts: export calibrated spectra, "
            "give the shifts with --wavenumbers FILE, or pass --axis-unit cm-1 if these are shifts"
        )
    elif unit == "pixel" or (unit == "wavelength" and (low < 170 or high > 1750 or high > 5 * low)):
        block.notices.append(f"the axis is headed {unit}, but {span} can only be Raman shifts")
        unit = "shift"
    elif (
        unit is None and low > 240 and high < min(1200, 1.5 * low) and high - low < 0.5 * len(axis)
    ):
        unit = "wavelength"  # so narrow and so finely spaced that it can hardly be in cm⁻¹

    if unit in ("nm", "wavelength"):
        if low <= 0:
            raise DiffRamanError(f"an axis from {span} is not in nm: pass --axis-unit cm-1")
        kind = "is" if unit == "nm" else "seems to be"
        return _laser_line(block, options, f"{kind} in nm ({span})") - 1e7 / axis
    if unit != "shift" and low > 5000 and high < 70_000:
        return _laser_line(block, options, f"holds absolute wavenumbers ({span})") - axis
    if max(-low, high) > _LARGEST_SHIFT and not block.native:
        raise DiffRamanError(f"an axis from {span} cannot be Raman shifts in cm-1")
    return axis


def _laser_line(block: Block, options: ReadOptions, finding: str) -> float:
    laser = options.laser or block.laser
    if not laser:
        raise DiffRamanError(
            f"the axis {finding} and the file names no laser: give its wavelength, "
            "as in --laser 532, or pass --axis-unit cm-1 if these are Raman shifts"
        )
    differs = block.laser and abs(block.laser - laser) > 0.5
    block.notices.append(
        f"the axis {finding}, and was converted for a {laser:g} nm laser"
        + (f", though the file says {block.laser:g} nm" if differs else "")
    )
    return 1e7 / laser
