"""Naming spectra and samples.

`estimator` fits and predicts, and `classifier` adds tables, plots and saving to it. A spectrum
passes through `preprocessor`, `drift`, `views`, `discriminant` and `ensemble`, and `confidence`
turns the result into probabilities. `fitting` trains all that. `verdicts`, `composition` and `maps`
say what whole samples hold. Only `networks` imports torch, so the default classifier runs without.
"""
