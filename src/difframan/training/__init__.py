"""Recipes, the loop, the two stages and checkpoints."""
