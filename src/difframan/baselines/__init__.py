"""Generators of synthetic spectra behind one interface, so that they can be compared."""

from .base import SpectrumGenerator
from .cdcgan import ConditionalDCGAN
from .cvae import ConditionalVAE
from .diffusion import DiffRaman
from .perturbation import Jitter, Perturbation
from .pixel_ddpm import PixelDDPM

__all__ = [
    "ConditionalDCGAN",
    "ConditionalVAE",
    "DiffRaman",
    "Jitter",
    "Perturbation",
    "PixelDDPM",
    "SpectrumGenerator",
]
