"""Saved state: the file's envelope and its lock."""
