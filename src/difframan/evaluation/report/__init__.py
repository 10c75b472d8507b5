"""The `evaluate` command's study, and its report."""

from .run import Report, evaluate

__all__ = ["Report", "evaluate"]
