"""Projected SGD, with a bound on its optimality gap before the run and a certificate after it."""

from .certificate import GapCertificate, GapResult
from .descent import SGDResult, sgd
from .domains import Ball, Box, ConvexSet, Simplex
from .fitted_point import certify
from .plan import SGDBound, sgd_bound

__all__ = [
    "Ball",
    "Box",
    "ConvexSet",
    "GapCertificate",
    "GapResult",
    "SGDBound",
    "SGDResult",
    "Simplex",
    "certify",
    "sgd",
    "sgd_bound",
]
