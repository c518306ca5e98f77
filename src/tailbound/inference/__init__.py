"""Summaries of data, and the intervals, sequences, comparisons, plans and fits built on them."""
