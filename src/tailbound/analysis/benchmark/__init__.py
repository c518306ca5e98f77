"""Benchmarks: running two programs or two suites in random pairs, and what their results mean."""
