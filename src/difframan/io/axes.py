"""Recognising an axis by its values, and turning it into Raman shifts."""

import re
from collections.abc import Sequence

import numpy as np

from ..errors import DiffRamanError
from .block import Block
from .options import ReadOptions

FEWEST_POINTS = 16
_LARGEST_SHIFT = 10_000
_MOST_STRAYS = 10


def is_count(values: np.ndarray) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., either way round: pixels or row numbers."""
    if len(values) < 2 or abs(values[-1] - values[0]) != len(values) - 1:
        return False
    return min(values[0], values[-1]) in (0, 1) and bool((np.abs(np.diff(values)) == 1).all())


def mostly_monotonic(values: np.ndarray) -> bool:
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
    if mostly_monotonic(values):
        return True
    # Shuffled or interleaved, an axis still has each of its values about equally often.
    _, counts = np.unique(values, return_counts=True)
    return (
        len(counts) >= FEWEST_POINTS
        and np.mean(counts == np.median(counts)) > 0.9
        and is_even(values)
    )


def is_lone_axis(values: np.ndarray) -> bool:
    """Whether a lone row or column is an axis. No measured spectrum rises or falls so steadily."""
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    if len(values) < FEWEST_POINTS or not (steps > 0).all():
        return False
    small, large = np.quantile(steps, [0.05, 0.95])
    return bool(large < 5 * small)


def stray_shifts(shifts: np.ndarray) -> np.ndarray:
    """Mark the numbers that stand far off the spacing of the axis, such as a column named 0."""
    strays = np.zeros(len(shifts), bool)
    sizes = np.abs(steps := shifts[1:] - shifts[:-1])
    if (
        len(shifts) <= FEWEST_POINTS
        or sizes.max() <= 3 * sizes.min()
        or not mostly_monotonic(shifts)
    ):
        return strays
    jumps = steps / np.median(steps)
    breaks = np.flatnonzero(np.abs(jumps) > 3)
    runs = np.split(np.arange(len(shifts)), breaks[:_MOST_STRAYS] + 1)
    longest = max(runs, key=len)
    if len(longest) < FEWEST_POINTS or len(breaks) >= _MOST_STRAYS:
        return strays  # chosen bands, or many spectra one after another
    for run in (run for run in runs if run is not longest):
        values = shifts[run]
        around = jumps[[step for step in (run[0] - 1, run[-1]) if 0 <= step < len(jumps)]]
        backwards, outer = (around < 0).any(), len(around) == 1
        if is_count(values) or values.tolist() in ([0], [1]):  # as R and pandas name columns
            strays[run] = backwards or not is_count(shifts[longest])
        elif len(run) <= _MOST_STRAYS and not np.isin(values, shifts[longest]).all():
            strays[run] = backwards or (outer and around[0] > 30)
    return strays


def same_axis_in_nm(wavelengths: np.ndarray, shifts: np.ndarray) -> bool:
    """Whether one laser line turns these wavelengths into these shifts."""
    return bool(wavelengths.min() > 150 and np.ptp(1e7 / wavelengths + shifts) < 10)


def precedes_axis(cell: str, start: np.ndarray) -> bool:
    """Whether a mistyped cell, such as ~400, holds the shift that would precede `start`."""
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


def length_mismatch(found: str, sizes: Sequence[int], points: int) -> DiffRamanError:
    """The refusal for intensities that do not fit the axis that came with them."""
    hint = "; one number too many is often a last column of classes" * (points + 1 in sizes)
    return DiffRamanError(f"the axis has {points} points, but there are {found}{hint}")


def calibrate_pixels(block: Block, shifts: np.ndarray | None) -> None:
    """Put `shifts` in the place of an axis that counts pixels."""
    if shifts is not None and (block.unit == "pixel" or is_count(block.axis)):
        if len(shifts) != len(block.axis):
            raise length_mismatch(f"{len(block.axis)} pixels", [len(block.axis)], len(shifts))
        block.axis, block.unit = shifts[np.argsort(np.argsort(block.axis))], "shift"


def check_raman(block: Block, options: ReadOptions) -> None:
    if block.absorption and not options.axis_unit:
        raise DiffRamanError(
            f"this is infrared or other absorption data, not Raman ({block.absorption}); "
            "if the file is wrong about that, pass --axis-unit cm-1"
        )
    if block.absorption:
        block.notices.append(f"read as Raman spectra, although {block.absorption}")


def to_shifts(block: Block, options: ReadOptions) -> np.ndarray:
    """The axis of a block in cm⁻¹ from the laser line. The axis must hold no NaN."""
    calibrate_pixels(block, options.wavenumbers)
    axis, unit = block.axis, block.unit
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
