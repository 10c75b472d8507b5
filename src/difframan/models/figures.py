"""Spectra to square Raman figures with pixels in 0..255, and back.

Everything here takes NumPy arrays or tensors, so that generation can stay on its device.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import torch

WHITE = 255
PAPER_SIDE = 32

Array: TypeAlias = Any  # np.ndarray or torch.Tensor


def _namespace(array: Array) -> Any:
    return torch if isinstance(array, torch.Tensor) else np


def stretch(spectra: Array, points: int) -> Array:
    """Interpolate each row linearly to `points` points, keeping both ends."""
    position = np.linspace(0, spectra.shape[1] - 1, points)
    left = np.minimum(position.astype(int), spectra.shape[1] - 2)
    share = _namespace(spectra).asarray(position - left, dtype=spectra.dtype, device=spectra.device)
    return spectra[:, left] * (1 - share) + spectra[:, left + 1] * share


def unit_range(rows: Array) -> Array:
    xp = _namespace(rows)
    heights = rows - xp.amin(rows, 1, keepdims=True)
    span = xp.amax(heights, 1, keepdims=True)
    return heights / xp.where(span > 0, span, 1)


def fold(rows: Array) -> Array:
    """Fill the smallest square line by line, and pad it with the last value."""
    xp, side = _namespace(rows), math.isqrt(rows.shape[1] - 1) + 1
    padding = xp.broadcast_to(rows[:, -1:], (len(rows), side**2 - rows.shape[1]))
    return xp.concatenate([rows, padding], axis=1).reshape(-1, side, side)


def to_signed(pixels: torch.Tensor) -> torch.Tensor:
    """Pixels in 0..255 as the VQ-VAE takes them: in −1..1, with shape (n, 1, side, side)."""
    return (pixels / (WHITE / 2) - 1).float()[:, None]


def from_signed(figures: torch.Tensor) -> torch.Tensor:
    return (figures[:, 0].float() + 1) * (WHITE / 2)


@dataclass(frozen=True)
class PaperCodec:
    """Eq. 1: 1024 points, and each spectrum scaled by its own minimum and maximum.

    Eq. 1 drops those two numbers, so `ranges` keeps each class's (minimum, span) pairs.
    """

    kind: ClassVar[str] = "paper"
    points: int
    ranges: list[list[tuple[float, float]]]

    @classmethod
    def fit(cls, spectra: np.ndarray, classes: np.ndarray) -> Self:
        pairs = np.stack([spectra.min(axis=1), np.ptp(spectra, axis=1)], axis=1)
        return cls(spectra.shape[1], [pairs[classes == k].tolist() for k in np.unique(classes)])

    def is_valid(self, classes: int) -> bool:
        return len(self.ranges) == classes and all(self.ranges)

    def picture(self, spectra: Array) -> Array:
        return fold(WHITE * unit_range(stretch(spectra, PAPER_SIDE**2)))

    encode = picture

    def decode(self, figures: Array, classes: Array, draws: Array) -> Array:
        """Spectra. Each of `draws`, in 0..1, picks a training spectrum's minimum and span."""
        pools = [self.ranges[k] for k in classes.tolist()]
        picks = [
            pool[min(int(u * len(pool)), len(pool) - 1)]
            for pool, u in zip(pools, draws.tolist(), strict=True)
        ]
        ranges = _namespace(figures).asarray(picks, dtype=figures.dtype, device=figures.device)
        shapes = figures.reshape(len(figures), -1).clip(0, WHITE) / WHITE
        return ranges[:, :1] + ranges[:, 1:] * stretch(shapes, self.points)


@dataclass(frozen=True)
class LosslessCodec:
    """A pixel for each point and one scale for all spectra, so that nothing is dropped.

    Attributes:
        points: The length of a spectrum.
        low, high: The intensities that become black and white.
        knee, base: Models of format 1 may have pixels that follow asinh((intensity − base) / knee).
        normalised: Every training spectrum ran from `low` to `high`, so synthetic ones must.
        saturated: Several points stood at `high`, so it is the detector's limit.
    """

    kind: ClassVar[str] = "lossless"
    points: int
    low: float
    high: float
    knee: float | None = None
    base: float = 0.0
    normalised: bool = False
    saturated: bool = False

    @classmethod
    def fit(cls, spectra: np.ndarray, classes: np.ndarray) -> Self:
        lows, highs = spectra.min(axis=1), spectra.max(axis=1)
        low, high = float(lows.min()), float(highs.max())
        normalised = bool(max(np.ptp(lows), np.ptp(highs)) < 1e-5 * (high - low))
        saturated = not normalised and bool(np.count_nonzero(spectra == highs.max()) > 2)
        return cls(spectra.shape[1], low, high, normalised=normalised, saturated=saturated)

    def is_valid(self, classes: int) -> bool:
        return self.low < self.high and (self.knee is None or self.knee > 0)

    def picture(self, spectra: Array) -> Array:
        """Eq. 1 without its interpolation, for people to look at."""
        return fold(WHITE * unit_range(spectra))

    def encode(self, spectra: Array) -> Array:
        black, white = self._warp(np.array([self.low, self.high])).tolist()
        return fold((self._warp(spectra) - black) * (WHITE / (white - black)))

    def decode(self, figures: Array, classes: Array, draws: Array) -> Array:
        xp, shades = _namespace(figures), figures.reshape(len(figures), -1)[:, : self.points]
        black, white = self._warp(np.array([self.low, self.high])).tolist()
        shares = unit_range(shades) if self.normalised else shades / WHITE
        spectra = black + (white - black) * shares
        if self.knee:  # straight on beyond the training range, where sinh would run away
            inside = spectra.clip(black, white)
            warped = xp.sinh(inside) + xp.cosh(inside) * (spectra - inside)
            spectra = self.base + self.knee * warped
        floor, ceiling = 0 if self.low >= 0 else -np.inf, self.high if self.saturated else np.inf
        return spectra.clip(floor, ceiling)

    def _warp(self, spectra: Array) -> Array:
        if not self.knee:
            return spectra
        return _namespace(spectra).arcsinh((spectra - self.base) / self.knee)


Codec = PaperCodec | LosslessCodec
CODECS: dict[str, type[Codec]] = {"paper": PaperCodec, "lossless": LosslessCodec}
