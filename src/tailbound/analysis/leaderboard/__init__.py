"""Ranks and selection, from tables and evaluation logs."""
