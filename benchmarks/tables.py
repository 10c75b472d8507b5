"""Scores of many tasks and seeds, as Markdown tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

Scores = dict[str, float]


def collect(score: Callable[[Any], Scores], tasks: Iterable[Any]) -> pd.DataFrame:
    """A row for each (task, seed), and a column for each of its scores."""
    return as_frame({(task.name, task.seed): score(task) for task in tasks})


def as_frame(scores: dict[tuple[str, int], Scores]) -> pd.DataFrame:
    if not scores:
        raise SystemExit("None of these data sets suits this benchmark.")
    return pd.DataFrame.from_dict(scores, orient="index").rename_axis(["task", "seed"])


def by_task(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.groupby("task", sort=False).mean()


def print_scores(title: str, scores: pd.DataFrame, digits: int = 1) -> None:
    """A row for each task, and one for their mean. ± is the standard deviation over the seeds."""
    groups = dict(list(scores.groupby("task", sort=False)))
    groups["**mean**"] = scores.groupby("seed").mean()
    rows = [
        [name, *(mean_and_spread(own[column], digits) for column in scores)]
        for name, own in groups.items()
    ]
    print_table(title, ["task", *scores], rows)


def mean_and_spread(values: pd.Series, digits: int = 1) -> str:
    spread = f" ± {values.std():.{digits}f}" if values.count() > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is printed as soon as it comes."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---{'|---:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def strongest_peer(errors: pd.DataFrame) -> str:
    """The peer whose errors have the lowest geometric mean over the tasks."""
    return np.log(by_task(errors).drop(columns="difframan", errors="ignore")).mean().idxmin()


def print_error_ratio(errors: pd.DataFrame) -> None:
    """difframan's errors over the strongest peer's, as a geometric mean, so tasks count alike."""
    peer = strongest_peer(errors)
    means = by_task(errors)
    ratio = np.exp(np.log(means["difframan"] / means[peer]).mean())
    by_seed = np.exp(np.log(errors["difframan"] / errors[peer]).groupby("seed").mean())
    spread = f" ± {by_seed.std():.2f}" if len(by_seed) > 1 else ""
    print(f"\ndifframan makes {ratio:.2f}{spread} of the errors of the strongest peer, {peer}.")
