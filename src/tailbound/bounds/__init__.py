"""Inequalities that need no data, the reduction to bounded noise, and the audit of a guarantee."""

from .bound import Bound
from .exponential import chernoff, conjugate, markov
from .reduction import reduction_bound
from .sums import mean_of, sum_of

__all__ = ["Bound", "chernoff", "conjugate", "markov", "mean_of", "reduction_bound", "sum_of"]
