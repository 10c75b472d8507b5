"""Simulated spectra of any size and seed. `read_spectra("simulated")` gives the default set."""

from ..io.public.simulated import simulate

__all__ = ["simulate"]
