"""Comparisons that hold at every time."""
