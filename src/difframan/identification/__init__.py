"""Naming spectra and samples.

`classifier` is the estimator. A spectrum passes through `preprocessor`, `drift`, `views`,
`discriminant` and `ensemble`, and `confidence` turns the result into probabilities. `fitting`
trains all that. `verdicts`, `composition` and `maps` say what whole samples hold. Only `networks`
imports torch, so the default classifier runs without it.
"""
