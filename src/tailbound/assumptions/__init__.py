"""Frozen descriptions of noise. Engines ask them the questions of `Tail`, and never what type they are."""

from .base import Tail, require_tail, shown_tails
from .bounded import Bounded, BoundedNoise
from .capped import Capped
from .difference import Difference
from .finite_variance import FiniteVariance
from .log_mgf import LogMGF
from .no_heavier_than import NoHeavierThan
from .spec import parse_tail, tail_from_dict
from .sub_gamma import SubGamma, SubGaussian
from .sub_weibull import SubWeibull
from .two_sided import TwoSided

__all__ = [
    "Bounded",
    "BoundedNoise",
    "Capped",
    "Difference",
    "FiniteVariance",
    "LogMGF",
    "NoHeavierThan",
    "SubGamma",
    "SubGaussian",
    "SubWeibull",
    "Tail",
    "TwoSided",
    "parse_tail",
    "require_tail",
    "shown_tails",
    "tail_from_dict",
]
