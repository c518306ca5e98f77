"""Measurements of width, coverage and speed. `python -m benchmarks` writes them to docs/benchmarks.md."""
