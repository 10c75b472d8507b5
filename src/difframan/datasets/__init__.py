"""Data sets that are made by a call, and not read from files."""
