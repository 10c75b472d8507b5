from .sample_sheets import open_plain_table  # noqa: F401
