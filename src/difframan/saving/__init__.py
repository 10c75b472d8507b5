"""Model folders: atomic writes, validation, cards and the Hub."""
