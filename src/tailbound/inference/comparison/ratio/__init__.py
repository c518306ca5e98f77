"""Ratios of two means over units."""
