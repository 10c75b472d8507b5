"""Spectra to square Raman figures with pixels in 0..255, and back."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..labels import class_means

WHITE = 255
PAPER_SIDE = 32


def stretch(spectra: np.ndarray, points: int) -> np.ndarray:
    """Interpolate each row linearly to `points` points, keeping both ends."""
    position = np.linspace(0, spectra.shape[1] - 1, points)
    left = np.minimum(position.astype(int), spectra.shape[1] - 2)
    share = (position - left).astype(spectra.dtype)
    return spectra[:, left] * (1 - share) + spectra[:, left + 1] * share


def unit_range(rows: np.ndarray) -> np.ndarray:
    span = np.ptp(rows, axis=1, keepdims=True)
    return (rows - rows.min(axis=1, keepdims=True)) / np.where(span > 0, span, 1)


def fold(rows: np.ndarray) -> np.ndarray:
    """Fill the smallest square line by line, and pad it with the last value."""
    side = math.isqrt(rows.shape[1] - 1) + 1
    return np.pad(rows, ((0, 0), (0, side**2 - rows.shape[1])), "edge").reshape(-1, side, side)


@dataclass(frozen=True)
class PaperCodec:
    """Eq. 1: 1024 points, and each spectrum scaled by its own minimum and maximum.

    Eq. 1 drops those two numbers, so `ranges` keeps each class's (minimum, span) pairs.
    """

    points: int
    ranges: list[list[list[float]]]

    @classmethod
    def fit(cls, spectra: np.ndarray, classes: np.ndarray) -> "PaperCodec":
        pairs = np.stack([spectra.min(axis=1), np.ptp(spectra, axis=1)], axis=1)
        return cls(spectra.shape[1], [pairs[classes == k].tolist() for k in np.unique(classes)])

    def picture(self, spectra: np.ndarray) -> np.ndarray:
        return fold(WHITE * unit_range(stretch(spectra, PAPER_SIDE**2)))

    encode = picture

    def decode(self, figures: np.ndarray, classes: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Spectra. Each of `draws`, in 0..1, picks a training spectrum's minimum and span."""
        pools = [self.ranges[k] for k in classes]
        picks = [
            pool[min(int(u * len(pool)), len(pool) - 1)]
            for pool, u in zip(pools, draws, strict=True)
        ]
        low, span = np.array(picks).T[..., None]
        shapes = figures.reshape(len(figures), -1).clip(0, WHITE) / WHITE
        return low + span * stretch(shapes, self.points)


@dataclass(frozen=True)
class LosslessCodec:
    """A pixel for each point and one scale for all spectra, so that nothing is dropped.

    Attributes:
        points: The length of a spectrum.
        low, high: The intensities that become black and white.
        knee: Pixels follow asinh((intensity − base) / knee), which turns the tenfold differences
            in brightness of raw counts into offsets. None keeps them linear.
        base: The intensity where that compression starts.
        normalised: Every training spectrum ran from `low` to `high`, so synthetic ones must.
        saturated: Several points stood at `high`, so it is the detector's limit.
    """

    points: int
    low: float
    high: float
    knee: float | None = None
    base: float = 0.0
    normalised: bool = False
    saturated: bool = False

    @classmethod
    def fit(cls, spectra: np.ndarray, classes: np.ndarray) -> "LosslessCodec":
        lows, highs = spectra.min(axis=1), spectra.max(axis=1)
        linear = cls(spectra.shape[1], float(lows.min()), float(highs.max()))
        span = linear.high - linear.low
        if max(np.ptp(lows), np.ptp(highs)) < 1e-5 * span:
            return replace(linear, normalised=True)
        linear = replace(linear, saturated=bool(np.count_nonzero(spectra == highs.max()) > 2))
        # The knee under which classes look most Gaussian, as Box and Cox choose a power.
        every = math.ceil(spectra.size / 2**19)
        sample = spectra[:, every // 2 :: every].astype(float)
        base = float(np.quantile(sample, 0.01))
        warped = [replace(linear, base=base, knee=span / 3**power) for power in range(8)]
        best = max(warped, key=lambda codec: codec._log_likelihood(sample, classes))
        gain = best._log_likelihood(sample, classes) - linear._log_likelihood(sample, classes)
        return best if gain > 0.05 else linear

    def picture(self, spectra: np.ndarray) -> np.ndarray:
        """Eq. 1 without its interpolation, for people to look at."""
        return fold(WHITE * unit_range(spectra))

    def encode(self, spectra: np.ndarray) -> np.ndarray:
        black, white = self._warp(np.array([self.low, self.high])).tolist()
        return fold((self._warp(spectra) - black) * (WHITE / (white - black)))

    def decode(self, figures: np.ndarray, classes: np.ndarray, draws: np.ndarray) -> np.ndarray:
        shades = figures.reshape(len(figures), -1)[:, : self.points].astype(float) / WHITE
        black, white = self._warp(np.array([self.low, self.high]))
        spectra = black + (white - black) * (unit_range(shades) if self.normalised else shades)
        if self.knee:
            # Straight on beyond the training range, where sinh would run away.
            inside = spectra.clip(black, white)
            spectra = self.base + self.knee * (
                np.sinh(inside) + np.cosh(inside) * (spectra - inside)
            )
        return spectra.clip(
            0 if self.low >= 0 else -np.inf, self.high if self.saturated else np.inf
        )

    def _warp(self, spectra: np.ndarray) -> np.ndarray:
        return np.arcsinh((spectra - self.base) / self.knee) if self.knee else spectra

    def _log_likelihood(self, spectra: np.ndarray, classes: np.ndarray) -> float:
        warped = self._warp(spectra)
        deviations = warped - class_means(warped, classes)[classes]
        slopes = 1 / np.hypot(self.knee, spectra - self.base) if self.knee else np.ones((1, 1))
        varying = deviations.std(axis=0) > 1e-9 * np.ptp(warped)
        spread = deviations.std(axis=0)[varying]
        terms = np.broadcast_to(np.log(slopes).mean(axis=0), varying.shape)[varying] - np.log(
            spread
        )
        return float(terms.sum() / len(varying))


Codec = PaperCodec | LosslessCodec
CODECS: dict[str, type[Codec]] = {"paper": PaperCodec, "lossless": LosslessCodec}


def codec_to_config(codec: Codec) -> dict[str, Any]:
    kind = next(name for name, family in CODECS.items() if isinstance(codec, family))
    return {"kind": kind, **asdict(codec)}


def codec_from_config(config: dict[str, Any]) -> Codec:
    settings = dict(config)
    return CODECS[settings.pop("kind")](**settings)
