"""The parts of the `fast` preset. docs/method.md explains each step."""

from .parts import FastParts

__all__ = ["FastParts"]
