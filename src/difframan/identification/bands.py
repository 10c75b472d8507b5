"""Plots of the Raman bands behind a call, and of those that tell two classes apart."""

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import find_peaks

from ..plots import COLOURS
from ..spectra import as_text
from .confidence import Predictions
from .saving import State

MARKED_BANDS = 6


def call_figure(
    classifier: State, spectrum: np.ndarray, chosen: int, rival: int, predictions: Predictions
) -> Figure:
    ensemble, names = classifier.ensemble, as_text(classifier.classes)
    probabilities = predictions.probabilities[0] * predictions.reliability[0]
    title = ", not ".join(f"{names[k]:.40} ({probabilities[k]:.0%})" for k in (chosen, rival))
    if predictions.unknown[0]:
        title = f"Unknown. Closest: {title}"
    evidence = ensemble.evidence(spectrum, chosen, rival)
    legends = [f"speaks for {names[k]:.40}" for k in (chosen, rival)]
    sides = (evidence.clip(min=0), evidence.clip(max=0))
    return _figure(classifier, title, (chosen, rival), sides, legends, spectrum)


def contrast_figure(classifier: State, first: int, second: int) -> Figure:
    ensemble, names = classifier.ensemble, as_text(classifier.classes)
    one, other = classifier.ensemble.class_means[[first, second]]
    evidence = (ensemble.evidence(one, first, second) + ensemble.evidence(other, second, first)) / 2
    higher = ensemble.difference(first, second) > 0
    sides = (evidence.clip(min=0) * higher, -evidence.clip(min=0) * ~higher)
    legends = [f"stronger in {names[k]:.40}" for k in (first, second)]
    title = f"What tells {names[first]:.40} from {names[second]:.40}"
    return _figure(classifier, title, (first, second), sides, legends)


def _figure(
    classifier: State,
    title: str,
    pair: tuple[int, int],
    sides: tuple[np.ndarray, np.ndarray],
    legends: list[str],
    spectrum: np.ndarray | None = None,
) -> Figure:
    """Spectra above. Below, the evidence on the side of each class, with its main bands marked."""
    shown = classifier.ensemble.columns
    axis, names = classifier.preprocessor.axis[shown], as_text(classifier.classes)
    figure = Figure(figsize=(11, 6), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    curves = [(f"mean of {names[k]:.40}", classifier.ensemble.class_means[k]) for k in pair]
    curves += [] if spectrum is None else [("this spectrum", spectrum)]
    for (name, curve), colour, layer in zip(curves, (*COLOURS, "0.6"), (3, 2, 1), strict=False):
        part = curve[shown] - curve[shown].mean()
        above.plot(axis, part / (part.std() or 1), color=colour, lw=0.9, label=name, zorder=layer)
    for side, colour, legend in zip(sides, COLOURS, legends, strict=True):
        below.fill_between(axis, side[shown], color=colour, linewidth=0, label=legend)

    net, apart = (sides[0] + sides[1])[shown], max(len(axis) / 35, 1)
    peaks = np.concatenate([find_peaks(np.abs(side[shown]), distance=apart)[0] for side in sides])
    for peak in peaks[np.argsort(-np.abs(net[peaks]))[:MARKED_BANDS]]:
        above.axvline(axis[peak], color="0.85", linewidth=0.8, zorder=0)
        below.annotate(
            f"{axis[peak]:.0f}",
            (axis[peak], net[peak]),
            (0, 5 if net[peak] > 0 else -12),
            textcoords="offset points",
            ha="center",
            fontsize=9,
        )
    above.set_title(title, loc="left", parse_math=False)
    above.set_ylabel("Standardised intensity")
    below.set_ylabel("Log odds per point")
    below.set_xlabel("Point" if classifier.preprocessor.numbered else "Raman shift (cm⁻¹)")
    for axes in (above, below):
        axes.margins(x=0, y=0.15)
        axes.spines[["top", "right"]].set_visible(False)
        for text in axes.legend(frameon=False, fontsize=9).get_texts():
            text.set_parse_math(False)
    return figure
