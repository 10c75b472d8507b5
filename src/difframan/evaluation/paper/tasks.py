"""The questions that one model's answers are scored on: three for Bacteria-ID, otherwise one."""

from dataclasses import dataclass

import numpy as np

from ...io.public.bacteria_id import ISOLATES, TASKS

ALL, TREATMENTS, MRSA = "30 isolates", "8 treatments", "MSSA/MRSA"
# The simulator's families follow Bacteria-ID's, number for number.
_SIMULATED = tuple(f"simulated-{number:02}" for number in range(len(ISOLATES)))


@dataclass(frozen=True)
class Task:
    """`groups` holds each class's index in `names`, or −1 if the task does not concern it."""

    title: str
    names: list[str]
    groups: np.ndarray

    def counts(self, targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The confusion matrix. The answer is the group of the likeliest class in the task."""
        answers = np.where(self.groups >= 0, scores, -np.inf).argmax(axis=1)
        asked = self.groups[targets] >= 0
        table = np.zeros((len(self.names),) * 2)
        np.add.at(table, (self.groups[targets[asked]], self.groups[answers[asked]]), 1)
        return table

    def accuracy(self, targets: np.ndarray, scores: np.ndarray) -> float:
        """In percent of the spectra, as in the paper, so that large groups count for more."""
        table = self.counts(targets, scores)
        return 100 * table.trace() / table.sum() if table.any() else np.nan

    def commonest(self, targets: np.ndarray) -> float:
        """The best accuracy that a constant answer gets."""
        sizes = self.counts(targets, np.zeros((len(targets), len(self.groups)))).sum(axis=1)
        return 100 * sizes.max() / sizes.sum() if sizes.any() else np.nan


def is_bacteria_id(classes: list[str]) -> bool:
    return set(classes) == set(ISOLATES)


def tasks_for(classes: list[str]) -> list[Task]:
    isolates = next((known for known in (ISOLATES, _SIMULATED) if set(known) == set(classes)), None)
    if isolates is None:
        return [Task(f"{len(classes)} classes", classes, np.arange(len(classes)))]
    tasks = []
    for title, members in zip((ALL, TREATMENTS, MRSA), TASKS.values(), strict=True):
        group = {isolates[n]: index for index, own in enumerate(members.values()) for n in own}
        names = list(isolates if title == ALL else members)
        tasks.append(Task(title, names, np.array([group.get(name, -1) for name in classes])))
    return tasks
