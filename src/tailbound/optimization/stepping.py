"""The steps of projected SGD. A certificate holds for any steps, so nothing here protects validity."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from .domains import Domain
from .ledger import Ledger
from .norm_check import NormCheck
from .oracle import Oracle
from .plan import Plan
from .vectors import as_vector

_LONGEST_BLOCK = 4096
# Keeps the step finite while every gradient has been 0.
_LEAST_SQUARES = 1e-300


class StepRule(NamedTuple):
    """1/step = constant + per_step·t + per_norm·√(‖g₁‖² + … + ‖gₜ‖²)."""

    constant: float
    per_step: float
    per_norm: float

    @classmethod
    def adaptive(cls, oracle: Oracle, distance: float) -> "StepRule":
        return cls(oracle.smoothness or 0.0, oracle.strong_convexity / 2, math.sqrt(2) / distance)

    @classmethod
    def planned(cls, plan: Plan) -> "StepRule":
        inverse = 1 / plan.step if plan.step else math.inf
        return cls(0.0, inverse, 0.0) if plan.decays else cls(inverse, 0.0, 0.0)


class Stepper:
    """Draws gradients, checks them, enters them in the ledger and moves."""

    def __init__(
        self,
        gradient: Callable[[Floats], Any],
        domain: Domain,
        x: Floats,
        rule: StepRule,
        oracle: Oracle,
        ledger: Ledger,
    ) -> None:
        self._gradient, self._domain, self._rule, self._ledger = gradient, domain, rule, ledger
        self._x = x.copy()
        self._check = NormCheck(oracle)
        self._squares = _LEAST_SQUARES
        self.step = math.nan

    def advance_to(self, end: int) -> None:
        while (done := self._ledger.n) < end:
            self._take(range(done + 1, min(end, done + _LONGEST_BLOCK) + 1))

    def _take(self, steps: range) -> None:
        # A step takes microseconds, so every name that it uses is made local.
        gradient, nearest, vdot, sqrt = self._gradient, self._domain.nearest, np.vdot, math.sqrt
        hold_point, add_gradient = self._ledger.hold_point, self._ledger.add_gradient
        x, squares, limit = self._x, self._squares, checks.LARGEST**2
        shape, dtype, backward = x.shape, x.dtype, np.zeros(())
        constant, per_step, per_norm = self._rule
        squared_norms: list[float] = []
        for t in steps:
            # Stepping from the ledger's copy lets the caller's function keep or overwrite its argument.
            held = hold_point(x)
            g = gradient(x)
            usual = type(g) is np.ndarray and g.dtype is dtype and g.shape == shape
            squared_norm = float(vdot(g, g)) if usual else math.nan
            if not squared_norm <= limit:
                g = as_vector(g, f"The gradient of step {t:,}", len(x))
                squared_norm = float(vdot(g, g))
            squared_norms.append(squared_norm)
            add_gradient(g, squared_norm)
            squares += squared_norm
            backward[()] = -1 / (constant + per_step * t + per_norm * sqrt(squares))
            moved = g * backward
            moved += held
            x = nearest(moved)
        self._check.admit(squared_norms)
        self._x, self._squares, self.step = x, squares, -float(backward)
