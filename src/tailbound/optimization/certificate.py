"""A bound on the optimality gap from the gradients that any optimiser saw."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import counted
from .domains import Domain, require_domain
from .ledger import Ledger
from .noise_sums import Epochs
from .norm_check import NormCheck
from .oracle import Oracle, checked_delta
from .vectors import as_vector
from .wording import gap_claim

_FIRST_EPOCH = 32


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GapResult(Result):
    """A point, and how far its value can be above the minimum over the domain.

    Attributes
    ----------
    x : ndarray
        The point that is certified: the average of the points at which gradients were drawn.
    gap : float
        At least f(x) − min f, except with probability `delta`.
    n : int
        The number of gradients.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.certify([0.25], lambda x: 2 * x, tb.Box(-1, 1), 1, tb.BoundedNoise(0))
    >>> result.x, round(result.gap, 6)
    (array([0.25]), 0.625)
    """

    x: Floats
    gap: float
    n: int
    _subject: str
    _premise: str
    _oracle: Oracle
    _trivial_gap: float

    def claim(self) -> str:
        """The gap, as a sentence."""
        return gap_claim(self._subject, self.gap, self._trivial_gap, self.delta, self._oracle)

    def premise(self) -> str:
        """What is assumed of f, its gradients and the domain."""
        return self._premise


def shared_fields(ledger: Ledger, oracle: Oracle, domain: Domain, delta: float) -> dict[str, Any]:
    """What every `GapResult` takes from its run."""
    return {
        "n": ledger.n,
        "delta": delta,
        "tail": oracle.tail,
        "_subject": f"the average of {counted(ledger.n, 'iterate')}",
        "_premise": ", that ".join([oracle.premise(), *domain.premises()]),
        "_oracle": oracle,
        "_trivial_gap": ledger.trivial_gap,
    }


class GapCertificate:
    """Certifies the average of any optimiser's iterates, at all times at once, so you may stop when you like.

    The gap follows the noise that is observed, so a generous `tail` costs little in a long run.
    Proof: docs/proofs/gap-certificate.md.

    Parameters
    ----------
    domain : Ball, Box, Simplex or ConvexSet
        The set over which f is minimised. f must be convex on it.
    tail : BoundedNoise or SubWeibull
        Bounds the norm of each gradient's noise, which has mean 0, given the point and the past.
    delta : float
        The probability that any gap that is ever read is wrong.
    horizon : int, optional
        The most steps that you will take. The gap near that step is then smaller.
    lipschitz : float, optional
        A bound on ‖∇f‖ over the domain. It can narrow the gap, and lets the gradients be checked against `tail`.
    growth : float
        σ₁ of affine noise, as in `sgd_bound`. It needs `lipschitz`.
    strong_convexity : float
        A μ for which f − μ‖x‖²/2 is convex.

    Raises
    ------
    TailboundError
        If a parameter is out of range, or `tail` is not about a norm.

    Examples
    --------
    >>> import tailbound as tb
    >>> certificate = tb.GapCertificate(tb.Ball([0, 0], 1), tb.BoundedNoise(0.1), horizon=100)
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
        strong_convexity: float = 0.0,
    ) -> None:
        self._domain = require_domain(domain)
        self._oracle = Oracle.checked(tail, lipschitz, growth, strong_convexity)
        self._delta = checked_delta(delta)
        self._horizon = None if horizon is None else checks.count("horizon", horizon)
        epochs = Epochs(self._horizon or _FIRST_EPOCH, endless=horizon is None)
        self._ledger = Ledger(domain, self._oracle, self._delta, epochs, self._horizon, domain.diameter)
        self._check = NormCheck(self._oracle)

    def update(self, x: ArrayLike, g: ArrayLike) -> None:
        """Counts the noisy gradient g that was drawn at x. Pass x as it was before the step that uses g.

        Raises `AssumptionViolated`, and counts nothing, if the gradients' norms contradict `tail` and `lipschitz`.
        """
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
        """The number of gradients so far."""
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
        fields = shared_fields(self._ledger, self._oracle, self._domain, self._delta)
        return GapResult(x=self.x, gap=self.gap, method="best", **fields)

    def __repr__(self) -> str:
        return repr(self.result) if self.n else "A gap certificate that has seen no gradient yet."
