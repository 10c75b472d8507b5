from .naming import open_plain_table

__all__ = ["open_plain_table"]
