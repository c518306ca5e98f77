"""The reduction to bounded noise at work: lifting a guarantee, the coupling, the extremal law, and audits."""

from .auditing import Audit, audit
from .coupling import Coupled, couple
from .endless import LiftedSequence
from .extremal import ExtremalLaw, reduction_floor
from .formula import LiftedFormula, lift_formula
from .lifting import Lifted, lift
from .vector_laws import Radial

__all__ = [
    "Audit",
    "Coupled",
    "ExtremalLaw",
    "Lifted",
    "LiftedFormula",
    "LiftedSequence",
    "Radial",
    "audit",
    "couple",
    "lift",
    "lift_formula",
    "reduction_floor",
]
