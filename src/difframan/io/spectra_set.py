from ..spectra import SpectraSet

__all__ = ["SpectraSet"]
