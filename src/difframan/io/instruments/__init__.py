"""Instruments' own file formats, each through the library that knows it."""
