"""Inequalities that need no data: sums, maxima, the classical ones, and the reduction's bound B that they use."""

from .bound import Bound
from .exponential import Conjugate, chernoff, conjugate, markov
from .maximum import max_of
from .mcdiarmid_inequality import mcdiarmid
from .moments import moment_bound
from .reduction import reduction_bound
from .sums import mean_of, sum_of

__all__ = [
    "Bound",
    "Conjugate",
    "chernoff",
    "conjugate",
    "markov",
    "max_of",
    "mcdiarmid",
    "mean_of",
    "moment_bound",
    "reduction_bound",
    "sum_of",
]
