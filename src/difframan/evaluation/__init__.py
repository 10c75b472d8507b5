"""Whether synthetic spectra help on a data set, and which model to use.

`report` (the `evaluate` command) and `paper` (`reproduce`) work in the same way. They prepare a
`study`, make its `splits`, list `jobs` for some of the `methods`, and give them to the `runner`.
PyTorch is imported only when a method needs it.
"""

from .jobs import train_method
from .report import Report, evaluate
from .settings import Settings

__all__ = ["Report", "Settings", "evaluate", "train_method"]
