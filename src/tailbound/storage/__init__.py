"""Saved state: the file's envelope and its lock, and which classes go in it. Each class writes its own record."""
