"""The cells that one table or figure is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..scores import row_percentages
from .design import RATIO
from .lab import Cell, Lab
from .tasks import Task


@dataclass(frozen=True)
class Grid:
    """Every combination of its fields. With no protocol, only the generators are needed."""

    lab: Lab
    methods: Sequence[str]
    sizes: Sequence[int]
    trials: range
    protocol: str = ""
    ratios: Sequence[int] = (RATIO,)

    def __iter__(self) -> Iterator[Cell]:
        for method, shots, ratio in product(self.methods, self.sizes, self.ratios):
            yield from self.cells(method, shots, ratio)

    def cells(self, method: str, shots: int, ratio: int = RATIO) -> list[Cell]:
        """One for each trial."""
        ratio = ratio if self.lab.generates(method) else RATIO
        return [Cell(method, shots, trial, self.protocol, ratio) for trial in self.trials]

    def accuracy(self, task: Task, method: str, shots: int, ratio: int = RATIO) -> np.ndarray:
        """In percent, for each trial."""
        cells = self.cells(method, shots, ratio)
        return np.array([task.accuracy(*self._answers(cell)) for cell in cells])

    def confusion(self, task: Task, method: str, shots: int) -> np.ndarray:
        """The percentage of each true class (row) given each answer. NaN for an untested class."""
        counts = np.sum([task.counts(*self._answers(c)) for c in self.cells(method, shots)], axis=0)
        return row_percentages(counts)

    def amounts(self, shots: int, ratio: int = RATIO) -> str:
        return f"{self.lab.count(shots)} + {ratio * self.lab.count(shots)}"

    def _answers(self, cell: Cell) -> tuple[np.ndarray, np.ndarray]:
        return self.lab.targets(cell.trial), self.lab[cell]["chances"]
