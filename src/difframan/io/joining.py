"""Bringing blocks onto one ascending axis of Raman shifts, without gaps."""

from collections import Counter

import numpy as np

from ..errors import DiffRamanError
from ..preprocessing import resample
from ..preprocessing.axis import in_holes
from ..spectra import as_floats, check_size
from .axes import check_raman, to_shifts
from .block import Block, counted, some
from .options import ReadOptions

_LONGEST_GAP = 5  # missing points in a row that may be interpolated
_SAME_PLACE = 0.01  # of a step: shifts closer than this differ by rounding alone


def clean_block(block: Block, options: ReadOptions) -> None:
    """Convert and sort the axis of a block, and deal with its missing intensities."""
    check_raman(block, options)
    if not np.isfinite(block.axis).all() or block.spectra.shape[1:] != block.axis.shape:
        raise DiffRamanError("the axis has gaps, or not as many points as the spectra")
    block.spectra = as_floats(block.spectra, "spectra")
    block.axis = to_shifts(block, options)
    if not (block.axis[1:] > block.axis[:-1]).all():
        _sort(block)
    if not np.isfinite(block.spectra.sum()):
        _drop_empty(block)
        if options.keep_gaps:
            _bridge_gaps(block)
        elif len(block.spectra):
            _fill_gaps(block, options)


def _sort(block: Block) -> None:
    if (block.axis[1:] < block.axis[:-1]).all():
        block.axis, block.spectra = block.axis[::-1], block.spectra[:, ::-1]
        return
    steps = np.diff(block.axis)
    if (steps > 0).any() and (steps < 0).any():
        block.notices.append("the shifts were not in order, and were sorted")
    order = np.argsort(block.axis, kind="stable")
    axis, starts, counts = np.unique(block.axis[order], return_index=True, return_counts=True)
    spectra = block.spectra.take(order, axis=1)
    if repeated := np.count_nonzero(counts > 1):
        copies = np.array_equal(spectra, spectra[:, starts].repeat(counts, axis=1), equal_nan=True)
        if repeated > len(axis) / 2 and not copies:
            raise DiffRamanError(
                "most shifts are repeated with other intensities, and no column tells "
                "the spectra apart: add one that names each spectrum"
            )
        block.notices.append(f"averaged the intensities at {counted(repeated, 'repeated shift')}")
        spectra = np.add.reduceat(spectra, starts, axis=1) / counts
    block.axis, block.spectra = axis, spectra


def _drop_empty(block: Block) -> None:
    empty = ~np.isfinite(block.spectra).any(axis=1)
    if empty.any():
        rows = np.arange(1, len(empty) + 1) if block.rows is None else block.rows
        numbers = some(rows[empty].tolist())
        block.notices.append(f"left out empty spectra, which have no intensities: number {numbers}")
        block.spectra = block.spectra[~empty]
        block.columns = {name: values[~empty] for name, values in block.columns.items()}


def _bridge_gaps(block: Block) -> None:
    """Draw a straight line through every gap, and record where the gaps were."""
    block.spectra, block.missing = block.spectra.copy(), ~np.isfinite(block.spectra)
    for spectrum, gap in zip(block.spectra, block.missing, strict=True):
        if gap.any():
            spectrum[gap] = np.interp(block.axis[gap], block.axis[~gap], spectrum[~gap])


def _fill_gaps(block: Block, options: ReadOptions) -> None:
    """Interpolate short gaps, cut off ends that some spectra lack, and refuse long gaps."""
    known = np.isfinite(block.spectra)
    measured = known.any(axis=0)
    first, after = known.argmax(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1)
    kept = measured.copy()
    kept[: first.max()] = kept[after.min() :] = False
    if kept.sum() < max(2, options.min_overlap * measured.sum()):
        raise DiffRamanError(
            f"spectrum {(after - first).argmin() + 1} lacks so many intensities at its ends that "
            f"only {kept.sum()} of {measured.sum()} points are common to all: "
            "remove it, or lower --min-overlap"
        )
    axis, spectra, known = block.axis[measured], block.spectra[:, measured], known[:, measured]
    inner = kept[measured]
    for row in np.flatnonzero(~known[:, inner].all(axis=1)):
        places = np.flatnonzero(known[row])
        if (gaps := np.diff(places) - 1).max() > _LONGEST_GAP:
            raise DiffRamanError(
                f"spectrum {row + 1} lacks {gaps.max()} intensities in a row after "
                f"{axis[places[gaps.argmax()]]:g} cm-1, too many to interpolate; "
                "`difframan restore` can fill them in"
            )
        spectra[row, ~known[row]] = np.interp(axis[~known[row]], axis[places], spectra[row, places])
    if filled := np.count_nonzero(~known[:, inner]):
        block.notices.append(f"interpolated {counted(filled, 'missing value')} from the neighbours")
    if left := np.count_nonzero(~kept):
        block.notices.append(f"left out {counted(left, 'point')} with missing intensities")
    block.axis, block.spectra = axis[inner], spectra[:, inner]


def join(blocks: list[Block], options: ReadOptions) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The spectra of all blocks, their axis, and what had to be done to get one."""
    count = sum(len(block.spectra) for block in blocks)
    if len(blocks) == 1:
        spectra = blocks[0].spectra  # left in place if each row is in order in memory
        in_order = spectra.strides[1] == spectra.itemsize
        return spectra if in_order else np.ascontiguousarray(spectra), np.array(blocks[0].axis), []
    distinct: dict[bytes, Block] = {}
    votes: Counter[int] = Counter()
    owners = [distinct.setdefault(block.axis.tobytes(), block) for block in blocks]
    for block, owner in zip(blocks, owners, strict=True):
        votes[id(owner)] += len(block.spectra)
    usual = max(distinct.values(), key=lambda block: (votes[id(block)], len(block.axis)))
    axis, notices = _common_axis(usual, list(distinct.values()), options)
    check_size(count, len(axis))
    spectra = np.empty((count, len(axis)), np.result_type(*{b.spectra.dtype for b in blocks}))
    start = 0
    for block, owner in zip(blocks, owners, strict=True):
        if (owner is usual and not notices) or _same_axis(block.axis, axis):
            rows = block.spectra
        elif options.keep_gaps:
            rows = np.array([np.interp(axis, block.axis, row) for row in block.spectra])
        else:
            rows = resample(block.spectra, block.axis, axis)
        spectra[start : start + len(rows)] = rows
        start += len(rows)
    return spectra, axis, notices


def missing_points(block: Block, axis: np.ndarray) -> np.ndarray:
    """True at each point of the joined `axis` that a spectrum of the block did not measure."""
    if block.missing is not None and _same_axis(block.axis, axis):
        return block.missing
    missing = np.tile(_in_a_hole(block.axis, axis), (len(block.spectra), 1))
    if block.missing is not None:
        missing |= np.array([np.interp(axis, block.axis, row) > 0 for row in block.missing])
    return missing


def _holes(axis: np.ndarray) -> np.ndarray:
    """The index of the last point before each stretch that the axis skips."""
    return np.flatnonzero(in_holes(axis, (axis[1:] + axis[:-1]) / 2))


def _in_a_hole(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(target), bool)
    steps = np.diff(axis)
    if steps.max() > 5 * steps.min():  # most axes are even, and this is quick to see
        margin = _SAME_PLACE * steps.min()
        for left in _holes(axis):
            inside |= (target > axis[left] + margin) & (target < axis[left + 1] - margin)
    return inside


def _same_axis(one: np.ndarray, other: np.ndarray) -> bool:
    return len(one) == len(other) and np.abs(one - other).max() <= _SAME_PLACE * np.diff(one).min()


def _common_axis(
    usual: Block, distinct: list[Block], options: ReadOptions
) -> tuple[np.ndarray, list[str]]:
    """The axis that most spectra have, cut down to what all of them cover."""
    others = [b for b in distinct if b is not usual and not _same_axis(b.axis, usual.axis)]
    if not others:
        return np.array(usual.axis), []
    covered = np.ones(len(usual.axis), bool)
    for block in others:
        _check_not_truncated(block, usual, options)
        before, after = _SAME_PLACE * np.diff(block.axis)[[0, -1]]
        covered &= (usual.axis >= block.axis[0] - before) & (usual.axis <= block.axis[-1] + after)
        if not options.keep_gaps:
            covered &= ~_in_a_hole(block.axis, usual.axis)
    axis = usual.axis[covered]
    widest = max(distinct, key=lambda block: np.ptp(block.axis))
    share = (
        covered.mean() if not len(axis) else min(covered.mean(), np.ptp(axis) / np.ptp(widest.axis))
    )
    limiting = [max(distinct, key=lambda b: b.axis[0]), min(distinct, key=lambda b: b.axis[-1])]
    ranges = "; ".join(dict.fromkeys(_extent(block) for block in [*limiting, widest, others[0]]))
    if len(axis) < 2 or share < options.min_overlap:
        raise DiffRamanError(
            f"the axes overlap by only {share:.0%} ({ranges}): read these spectra apart"
            + (
                f", or keep just the overlap with --min-overlap {int(100 * share) / 100}"
                if share
                else ""
            )
        )
    return axis, [
        f"the axes differ ({ranges}), so the spectra were resampled onto their overlap, "
        f"{len(axis)} points from {axis[0]:g} to {axis[-1]:g} cm-1"
    ]


def _extent(block: Block) -> str:
    axis = block.axis
    extent = f"{block.origin}: {len(axis)} points from {axis[0]:g} to {axis[-1]:g}"
    if (holes := _holes(axis)).size:
        extent += f", with none between {axis[holes[0]]:g} and {axis[holes[0] + 1]:g}"
    return extent


def _check_not_truncated(block: Block, usual: Block, options: ReadOptions) -> None:
    """Refuse a block with the usual shifts that stops early, as it would cut all others short."""
    points = len(block.axis)
    if points >= 0.95 * len(usual.axis) or options.min_overlap < ReadOptions.min_overlap:
        return
    if any(_same_axis(block.axis, end) for end in (usual.axis[:points], usual.axis[-points:])):
        raise DiffRamanError(
            f"{_extent(block)} cm-1 overlap only part of the {len(usual.axis)} that others "
            "have, so it seems to be truncated: remove it, or keep just the overlap with "
            f"--min-overlap {min(0.75, int(90 * points / len(usual.axis)) / 100)}"
        )
