"""Inequalities that need no data, the reduction to bounded noise, and the audit of a guarantee."""

from .auditing import Audit, audit
from .bound import Bound
from .coupling import Coupled, couple
from .differences import mcdiarmid
from .exponential import Conjugate, chernoff, conjugate, markov
from .extremal import ExtremalLaw, reduction_floor
from .formula import LiftedFormula, lift_formula
from .lifting import Lifted, lift
from .maximum import max_of
from .moments import moment_bound
from .reduction import reduction_bound
from .sums import mean_of, sum_of

__all__ = [
    "Audit",
    "Bound",
    "Conjugate",
    "Coupled",
    "ExtremalLaw",
    "Lifted",
    "LiftedFormula",
    "audit",
    "chernoff",
    "conjugate",
    "couple",
    "lift",
    "lift_formula",
    "markov",
    "max_of",
    "mcdiarmid",
    "mean_of",
    "moment_bound",
    "reduction_bound",
    "reduction_floor",
    "sum_of",
]
