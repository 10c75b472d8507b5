"""Recipes, the loop, the two stages and checkpoints."""

from .loop import Run, Schedule
from .recipes import FAST, PAPER, Recipe
from .stages import train_pipeline, train_vqvae

__all__ = ["FAST", "PAPER", "Recipe", "Run", "Schedule", "train_pipeline", "train_vqvae"]
