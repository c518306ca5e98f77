"""Where rows come from: `folders` finds the files, `files` and `pipes` give their bytes, and `origins` opens them."""

from .files import File, reading

__all__ = ["File", "reading"]
