"""Roots, integrals and special functions that err on the safe side."""
