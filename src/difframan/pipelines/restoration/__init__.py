"""Denoising and filling in measured spectra. docs/restoring.md explains the method."""

from .pipeline import DiffRamanRestoreOutput, DiffRamanRestorePipeline

__all__ = ["DiffRamanRestoreOutput", "DiffRamanRestorePipeline"]
