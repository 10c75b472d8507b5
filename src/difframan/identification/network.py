"""Moved to `networks.training`."""

from .networks.training import DiagnosticNetwork, check_architecture, train_network

__all__ = ["DiagnosticNetwork", "check_architecture", "train_network"]
