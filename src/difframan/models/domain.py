"""What a model's figures stand for."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ..io import SpectraSet
from ..preprocessing import Preprocessing
from ..saving.validation import check_arguments, check_types
from .figures import CODECS, Codec


@dataclass(frozen=True, eq=False)
class Domain:
    """The axis, classes and scaling of a model's training spectra.

    Attributes:
        wavenumbers: The axis, ascending. Figures run along it.
        column_order: `spectra[:, column_order]` has its columns as the user gave them.
        labels: The class names, in the order of their ids.
        counts: The number of training spectra in each class.
        codec: Turns spectra into figures and back.
        preprocessing: What was done to the training spectra first.
    """

    wavenumbers: np.ndarray
    column_order: np.ndarray
    labels: list[str]
    counts: list[int]
    codec: Codec
    preprocessing: Preprocessing

    @property
    def columns(self) -> np.ndarray:
        """The shift of each column, in the user's order."""
        return self.wavenumbers[self.column_order]

    def preprocess(self, data: SpectraSet) -> SpectraSet:
        return self.preprocessing.onto(self.wavenumbers)(data)

    def to_config(self) -> dict[str, Any]:
        """As JSON and not as tensors, so that no cast to half precision can round the axis."""
        return {
            "wavenumbers": self.columns.tolist(),
            "labels": self.labels,
            "counts": self.counts,
            "codec": {"kind": self.codec.kind, **asdict(self.codec)},
            "preprocessing": self.preprocessing.to_config(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        axis, order = np.unique(np.array(config["wavenumbers"], float), return_inverse=True)
        settings = dict(config["codec"])
        codec = CODECS[settings.pop("kind")](**settings)
        preprocessing = Preprocessing.from_config(config["preprocessing"])
        return cls(axis, order, config["labels"], config["counts"], codec, preprocessing)

    @classmethod
    def check_config(cls, config: dict[str, Any], classes: int) -> None:
        """Refuse a damaged config. Unlike the sizes of layers, no weight's shape confirms it."""
        check_types(config, labels=list[str], counts=list[int], wavenumbers=list[float], codec=dict)
        domain = cls.from_config(config)
        check_arguments(type(domain.codec), vars(domain.codec))
        if not len(set(domain.labels)) == len(domain.labels) == len(domain.counts) == classes:
            raise ValueError(f"its {classes} classes need a distinct label and a count each")
        if not domain.codec.points == len(domain.wavenumbers) == len(domain.column_order):
            raise ValueError(f"its codec is not one for {len(domain.wavenumbers)} wavenumbers")
        if min(domain.counts) < 1 or not domain.codec.is_valid(classes):
            raise ValueError("its counts or its codec's range of intensities are not valid")
        domain.preprocessing.onto(domain.wavenumbers)
