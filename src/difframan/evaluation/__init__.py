"""Whether synthetic spectra help on a data set, and which model to use."""

from .methods import train_method
from .report import Report, evaluate
from .settings import Settings

__all__ = ["Report", "Settings", "evaluate", "train_method"]
