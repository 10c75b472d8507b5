"""Generators of synthetic spectra behind one interface, so that they can be compared."""

from .base import SpectrumGenerator
from .diffusion import DiffRaman
from .perturbation import Perturbation

__all__ = ["DiffRaman", "Perturbation", "SpectrumGenerator"]
