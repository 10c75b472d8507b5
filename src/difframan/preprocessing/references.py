"""Corrections against a measured spectrum: of the bare substrate, or of a typical sample (EMSC)."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import DiffRamanError
from ..spectra import Spectra
from .axis import polynomial_basis
from .spikes import despike

_EMSC_ORDER, _SUBSTRATE_ORDER = 5, 3  # of the polynomial that stands for the background
_SUBSTRATE_ROUNDS = 40
_MIN_CORRELATION = 0.05


@dataclass(frozen=True, repr=False)
class Reference:
    """The mean of some raw spectra. It is fixed when it is made, and is stored with a model.

    Attributes:
        digests: A hash of each spectrum in the mean, so that none is later tested on. Not stored.
    """

    wavenumbers: tuple[float, ...]
    intensities: tuple[float, ...]
    digests: frozenset[bytes] = field(default=frozenset(), compare=False)

    @classmethod
    def of(cls, value: Any, name: str) -> "Reference":
        """From a SpectraSet, or from what `to_config` gave. `name` is for the error message."""
        if isinstance(value, Reference):
            return value
        if isinstance(value, Spectra) and len(value):
            mean = despike(value.spectra, value.wavenumbers).mean(axis=0, dtype=float)
            digests = frozenset(map(digest, value.spectra))
        elif isinstance(value, Mapping) and set(value) == {"wavenumbers", "intensities"}:
            value = Spectra(np.array([value["intensities"]], object), value["wavenumbers"])
            mean, digests = value.spectra[0], frozenset()
        else:
            raise DiffRamanError(
                f"{name} must be measured spectra, such as read_spectra('{name}.txt') gives, "
                f"not {value!r:.60}"
            )
        if not np.ptp(mean):
            raise DiffRamanError(f"the spectrum given for {name} is flat")
        return cls(tuple(value.wavenumbers.tolist()), tuple(mean.tolist()), digests)

    def to_config(self) -> dict[str, list[float]]:
        return {"wavenumbers": list(self.wavenumbers), "intensities": list(self.intensities)}

    def __repr__(self) -> str:
        return f"a spectrum from {self.wavenumbers[0]:g} to {self.wavenumbers[-1]:g} cm-1"


def digest(spectrum: np.ndarray) -> bytes:
    return hashlib.blake2b(spectrum.astype(np.float32).tobytes(), digest_size=8).digest()


def subtract_substrate(rows: np.ndarray, axis: np.ndarray, substrate: np.ndarray) -> np.ndarray:
    """Subtract from each row as much of the substrate's spectrum as fits under it.

    The substrate and a polynomial are fitted together. Points that stand above the fit by more
    than its error are the sample's bands, so they are lowered and the fit is repeated.
    """
    substrate = substrate / (np.ptp(substrate) or np.inf)
    design = np.column_stack([substrate, polynomial_basis(axis, _SUBSTRATE_ORDER)])
    solve, lowered = np.linalg.pinv(design).T, rows.copy()
    for _ in range(_SUBSTRATE_ROUNDS):
        fit = lowered @ solve @ design.T
        np.minimum(lowered, fit + (lowered - fit).std(axis=1, keepdims=True), out=lowered)
    return rows - np.outer((lowered @ solve[:, 0]).clip(0), substrate)


def emsc(rows: np.ndarray, axis: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Extended multiplicative signal correction (Martens and Stark, 1991).

    Each row is fitted as gain × reference + polynomial, and becomes (row − polynomial) / gain.
    """
    basis = polynomial_basis(axis, _EMSC_ORDER)
    bands, reference_bands = (values - values @ basis @ basis.T for values in (rows, reference))
    size = np.linalg.norm(reference_bands)
    if size <= 1e-9 * np.linalg.norm(reference):
        raise DiffRamanError("the spectrum given for emsc has no bands in the range that is kept")
    gain = bands @ reference_bands / size**2
    # A blank has no gain to speak of, and must not be turned upside down or blown up without limit.
    floor = _MIN_CORRELATION * np.linalg.norm(bands, axis=1) / size
    gain = np.maximum(gain, floor).clip(np.finfo(float).tiny)
    return bands / gain[:, None] + (reference - reference_bands)
