"""Naming spectra: the classifier, and the diagnostic networks of the paper.

Only `architectures` and `network` import torch, so the default classifier runs without it.
"""
