"""What `difframan inspect` shows: the facts, as JSON, as text and as a plot."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..preprocessing import despike
from .block import counted, some
from .files import atomic_file
from .quality import find_faults
from .spectra_set import SpectraSet
from .vocabulary import MARKS, SOURCE_ROW, natural_order

_MOST_PANELS, _MOST_LINES, _MOST_MEDIANS, _MOST_DESPIKED = 30, 25, 10, 5000


def summarize(data: SpectraSet) -> dict[str, Any]:
    """The facts about a data set, as plain JSON."""
    axis = data.wavenumbers
    steps = np.diff(axis) if len(axis) > 1 else np.zeros(1)
    labels, groups = (_names(data, names) for names in (data.labels, data.groups))
    replicates: dict[str, Counter[str]] = defaultdict(Counter)
    for label, group in zip(labels, groups, strict=True):
        replicates[label][group] += 1
    classes = {label: replicates[label] for label in _in_order(replicates) if label}
    return {
        "spectra": len(data),
        **{mark: int(_marked(data, mark).sum()) for mark in MARKS},
        "unlabelled": labels.count(""),
        "files": len(data.sources),
        "axis": {
            "points": len(axis),
            "first": float(axis[0]),
            "last": float(axis[-1]),
            "smallest_step": float(steps.min()),
            "largest_step": float(steps.max()),
        },
        "intensity": {"lowest": float(data.spectra.min()), "highest": float(data.spectra.max())},
        "classes": {label: counts.total() for label, counts in classes.items()},
        "replicates": {
            label: {group: counts[group] for group in _in_order(counts) if group}
            for label, counts in classes.items()
        },
        "columns": [name for name in data.columns if name != SOURCE_ROW],
        "faults": {kind: np.flatnonzero(rows).tolist() for kind, rows in find_faults(data).items()},
        "notices": [*data.notices, *_advice(data, classes)],
    }


def _names(data: SpectraSet, names: np.ndarray | None) -> list[str]:
    return [""] * len(data) if names is None else names.tolist()


def _marked(data: SpectraSet, mark: str) -> np.ndarray:
    mask = getattr(data, mark)
    return np.zeros(len(data), bool) if mask is None else mask


def _in_order(names: Iterable[str]) -> list[str]:
    """Names that begin with a number, such as "0.25 mM", by its value; then the others."""

    def key(name: str) -> tuple[float, tuple[str, str]]:
        number = re.match(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", name, re.IGNORECASE)
        return float(number[0].replace(",", ".")) if number else np.inf, natural_order(name)

    return sorted(names, key=key)


def _spread(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced indices below `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def _advice(data: SpectraSet, classes: dict[str, Counter[str]]) -> list[str]:
    advice = []
    sample = data.spectra[_spread(len(data), _MOST_DESPIKED)]
    if struck := (despike(sample, data.wavenumbers) != sample).any(axis=1).sum():
        advice.append(
            f"cosmic rays in {struck:,} of {counted(len(sample))} examined; see --despike"
        )
    if data.wavenumbers[0] < 50:
        advice.append("the axis reaches the laser line, which can outweigh every band; see --crop")
    if not classes:
        advice.append(
            "no labels: put the files into a folder per class, "
            "or use --label-column, --pattern or --sample-sheet"
        )
    elif single := [label for label, counts in classes.items() if counts.total() == 1]:
        advice.append(f"classes with a single spectrum: {some(single)}")
    if classes and data.groups is None and data.synthetic is None:
        advice.append("no replicates are named, so accuracy on a new culture cannot be measured")
    return advice


def as_text(summary: dict[str, Any]) -> str:
    axis, intensity = summary["axis"], summary["intensity"]
    kinds = [f"{summary[kind]:,} {kind}" for kind in (*MARKS, "unlabelled") if summary[kind]]
    facts = {
        "spectra": f"{summary['spectra']:,}" + (f" ({', '.join(kinds)})" if kinds else ""),
        "files": f"{summary['files']:,}" if summary["files"] else "",
        "axis": f"{axis['points']:,} points from {axis['first']:g} to {axis['last']:g} cm-1, "
        f"{axis['smallest_step']:.3g} to {axis['largest_step']:.3g} apart",
        "intensity": f"{intensity['lowest']:g} to {intensity['highest']:g}",
        "columns": some(summary["columns"], 10),
        "classes": str(len(summary["classes"])),
    }
    lines = [f"{name:<10} {value}" for name, value in facts.items() if value]
    if summary["classes"]:
        width = max(5, *map(len, summary["classes"]))
        lines += ["", f"{'class':<{width}}  spectra  replicates"]
        for label, count in summary["classes"].items():
            groups = [f"{group} ({n})" for group, n in summary["replicates"][label].items()]
            lines.append(f"{label:<{width}}  {count:>7,}  {some(groups, 6) or '-'}")
    if summary["notices"]:
        lines += ["", *(f"note: {notice}" for notice in summary["notices"])]
    return "\n".join(lines)


def plot(data: SpectraSet, path: str | os.PathLike[str]) -> None:
    """A panel per class: some of its spectra, and the median of each replicate."""
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure

    labels, groups = (np.array(_names(data, names)) for names in (data.labels, data.groups))
    classes = _in_order(set(labels.tolist()))
    shown = classes[:_MOST_PANELS]
    across = 1 if len(shown) < 4 else 2 if len(shown) < 11 else 3
    down = -(-len(shown) // across)
    # The laser line would flatten all else, so it runs off the top.
    bands = np.abs(data.wavenumbers) > 150 if data.wavenumbers[-1] > 300 else slice(None)
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(max(9, 5.5 * across), 1 + 2.1 * down), layout="constrained")
        for index, label in enumerate(shown):
            panel = figure.add_subplot(down, across, index + 1)
            rows = np.flatnonzero(labels == label)
            sample = data.spectra[rows[_spread(len(rows), _MOST_LINES)]]
            panel.plot(data.wavenumbers, sample.T, color="0.7", linewidth=0.4, alpha=0.7)
            replicates = _in_order(set(groups[rows].tolist()))
            names = replicates[:_MOST_MEDIANS]
            medians = np.array(
                [np.median(data.spectra[rows[groups[rows] == g]], axis=0) for g in names]
            )
            panel.set_prop_cycle(color=[colormaps["tab10"](number) for number in range(10)])
            lines = panel.plot(data.wavenumbers, medians.T, linewidth=1)
            if any(names):
                panel.legend(lines, names, fontsize=7, ncols=5, frameon=False, loc="upper right")
            seen = np.vstack([sample, medians])[:, bands]
            low, high = (
                float(seen.min()),
                float(max(np.quantile(seen, 0.999), medians[:, bands].max())),
            )
            if high > low:
                panel.set_ylim(low - 0.05 * (high - low), high + 0.2 * (high - low))
            count = counted(len(rows))
            for mark in MARKS:
                if marked := _marked(data, mark)[rows].sum():
                    count += f", {marked:,} {mark}"
            if len(replicates) > len(names):
                count += f"; medians of the first {len(names)} of {len(replicates)} replicates"
            panel.set_title(f"{label[:60] or 'no label'} ({count})", loc="left")
            panel.margins(x=0)
            panel.spines[["top", "right"]].set_visible(False)
        more = f"; the first {len(shown)} of {len(classes)} classes" * (len(classes) > len(shown))
        figure.suptitle(
            f"Up to {_MOST_LINES} single spectra in grey, medians in colour{more}",
            x=0.01,
            ha="left",
        )
        figure.supxlabel("Raman shift (cm⁻¹)")
        figure.supylabel("Intensity")
        with atomic_file(path) as draft:
            figure.savefig(draft, dpi=130)
