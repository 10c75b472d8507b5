"""Naming spectra: the classifier, and the diagnostic networks of the paper.

Only `architectures`, `network`, `members` and `diagnostic` import torch, so the default classifier
runs without it.
"""
