"""Tables of verdicts, for spectra or for whole samples."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import DiffRamanError

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Calls:
    """Probabilities, shape (n, classes); which rows are unknown; and further columns."""

    chances: np.ndarray
    unknown: np.ndarray
    details: dict[str, np.ndarray]


def per_sample(calls: Calls, samples: np.ndarray) -> Calls:
    """Average each sample's known spectra. It is unknown if most of its spectra are.

    Multiplying the probabilities would take spectra of one culture for independent witnesses.
    """
    if samples.shape != calls.unknown.shape:
        raise DiffRamanError(f"There are {len(calls.unknown)} spectra, but {samples.size} samples.")
    if (nameless := samples == "").any():
        raise DiffRamanError(f"Spectrum {nameless.argmax() + 1} belongs to no sample.")
    index, names = pd.factorize(samples)
    counts, strangers = np.bincount(index), np.bincount(index, calls.unknown).astype(int)
    unknown = strangers > counts / 2
    voters = ~calls.unknown | unknown[index]
    chances = pd.DataFrame(calls.chances[voters]).groupby(index[voters]).mean().to_numpy()
    agree = ~calls.unknown & (calls.chances.argmax(1) == chances.argmax(1)[index])
    details = {
        "sample": names,
        "spectra": counts,
        "agreeing": np.bincount(index, agree).astype(int),
        "unknown_spectra": strangers,
    }
    return Calls(chances, unknown, details)


def table(
    calls: Calls, names: np.ndarray, groupings: Mapping[str, np.ndarray], all_probabilities: bool
) -> pd.DataFrame:
    """`groupings` give the group of each class, whose probability is the sum of its classes'."""
    rows = np.arange(len(calls.chances))
    best = calls.chances.argmax(1)
    second = np.where(np.arange(len(names)) == best[:, None], -1, calls.chances).argmax(1)
    details = dict(calls.details)
    columns = {"sample": details.pop("sample")} if "sample" in details else {}
    columns |= {
        "prediction": np.where(calls.unknown, UNKNOWN, names[best]),
        "unknown": calls.unknown,
        "closest": names[best],
        "probability": calls.chances[rows, best],
        "runner_up": names[second],
        "runner_up_probability": calls.chances[rows, second],
        **details,
    }
    for title, groups in groupings.items():
        while title in columns or f"{title}_probability" in columns:
            title += "_group"
        distinct = np.unique(groups)
        summed = calls.chances @ (groups[:, None] == distinct)
        columns[title] = np.where(calls.unknown, UNKNOWN, distinct[summed.argmax(1)])
        columns[f"{title}_probability"] = summed.max(1)
    if all_probabilities:
        columns |= {f"p({name})": own for name, own in zip(names, calls.chances.T, strict=True)}
    return pd.DataFrame(columns)
