"""Comparisons adjusted by a covariate from before assignment."""
