"""The experiments of the DiffRaman paper (arXiv 2412.08131), on any labelled data."""

from .design import Design
from .run import reproduce

__all__ = ["Design", "reproduce"]
