"""The one error that bad input raises."""


class DiffRamanError(ValueError):
    """Bad input. The message names the cause, and is all that the command line prints."""
