"""A bound on the optimality gap from the gradients that any optimiser saw."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from .domains import Domain, require_domain
from .ledger import Ledger
from .noise_sums import Epochs
from .norm_check import NormCheck
from .oracle import Oracle
from .vectors import as_vector

_FIRST_EPOCH = 32


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GapResult(Result):
    """f(x) − min f ≤ gap, where x is the average of the n points at which gradients were drawn."""

    x: Floats
    gap: float
    n: int
    _premise: str

    def claim(self) -> str:
        return (
            f"With probability at least {confidence(self.delta)}, the average of {counted(self.n, 'iterate')} "
            f"is within {round_up(self.gap)} of the minimum."
        )

    def premise(self) -> str:
        return self._premise


class GapCertificate:
    """Certifies the average of any optimiser's iterates, at all times at once, so you may stop when you like.

    f must be convex on `domain`. Each gradient must be unbiased given the past, with `tail` about the norm of its
    noise. If you know the most steps that you will take, give it as `horizon`: the gap near it is then
    smaller. `lipschitz`, a bound on ‖∇f‖, lets the gradients be checked against `tail`, and is needed with `growth`
    (see `sgd_bound`). Proof: docs/proofs/gap-certificate.md.

    >>> from tailbound import Ball, BoundedNoise
    >>> certificate = GapCertificate(Ball([0, 0], 1), BoundedNoise(0.1), horizon=100)
    >>> for _ in range(100):
    ...     certificate.update([0.5, 0], [1, 0])
    >>> round(certificate.gap, 1)
    1.5
    """

    def __init__(
        self,
        domain: Domain,
        tail: Tail,
        delta: float = 0.05,
        *,
        horizon: int | None = None,
        lipschitz: float | None = None,
        growth: float = 0.0,
    ) -> None:
        self._domain = require_domain(domain)
        self._oracle = Oracle.checked(tail, lipschitz, growth)
        self._delta = checks.probability("delta", delta)
        self._horizon = None if horizon is None else checks.count("horizon", horizon)
        epochs = Epochs(self._horizon or _FIRST_EPOCH, endless=horizon is None)
        self._ledger = Ledger(domain, self._oracle, self._delta, epochs)
        self._check = NormCheck(self._oracle)

    def update(self, x: ArrayLike, g: ArrayLike) -> None:
        """Counts the noisy gradient g that was drawn at x. Pass x as it was before the step that uses g."""
        if self.n == self._horizon:
            raise TailboundError(
                f"The horizon of {counted(self.n, 'step')} is used up. To run without a limit, leave horizon out."
            )
        point = self._domain.require_inside(x, f"The point of step {self.n + 1:,}")
        gradient = as_vector(g, f"The gradient of step {self.n + 1:,}", self._domain.dimension)
        squared_norm = float(np.vdot(gradient, gradient))
        self._check.admit([squared_norm])
        self._ledger.add(point, gradient, squared_norm)

    @property
    def n(self) -> int:
        return self._ledger.n

    @property
    def x(self) -> Floats:
        """The point that is certified: the average of the iterates, not the last one."""
        if self.n == 0:
            raise TailboundError("There is no point to certify yet. Call update(x, g) first.")
        return self._ledger.average()

    @property
    def gap(self) -> float:
        """At least f(self.x) − min f; infinite before the first update."""
        return self._ledger.gap() if self.n else math.inf

    @property
    def result(self) -> GapResult:
        """The present certificate as a frozen result."""
        tail, premise = self._oracle.tail, self._oracle.premise()
        return GapResult(
            x=self.x, gap=self.gap, n=self.n, delta=self._delta, tail=tail, method="best", _premise=premise
        )

    def __repr__(self) -> str:
        return repr(self.result) if self.n else "A gap certificate that has seen no gradient yet."
