"""Comparisons of quantiles."""
