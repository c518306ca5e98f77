"""Intervals at a sample size that was fixed in advance, and planning that size."""
