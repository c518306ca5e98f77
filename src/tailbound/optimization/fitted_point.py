"""The optimality gap of a point that was found elsewhere."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import AssumptionViolated
from ..core.text import counted
from .certificate import GapResult, shared_fields
from .domains import TOLERANCE, Domain, require_domain
from .ledger import Ledger
from .noise_sums import Epochs
from .norm_check import NormCheck
from .oracle import Oracle, checked_delta
from .vectors import as_vector, length


def certify(
    x: ArrayLike,
    gradient: Callable[[Floats], Any],
    domain: Domain,
    n: int,
    tail: Tail,
    delta: float = 0.05,
    *,
    lipschitz: float | None = None,
    growth: float = 0.0,
    strong_convexity: float = 0.0,
) -> GapResult:
    """Bounds f(x) − min f for a point that was fitted elsewhere, from n fresh gradients at it.

    Proof: docs/proofs/gap-certificate.md.

    Parameters
    ----------
    x : array_like
        The point, inside the domain. It may not depend on the gradients that are drawn here.
    gradient : callable
        Returns an unbiased estimate of ∇f at its argument, with fresh randomness at each call.
    domain : Ball, Box, Simplex or ConvexSet
        The set over which the minimum is taken. f must be convex on it.
    n : int
        The number of gradients to draw. One is enough if they are exact.
    tail : BoundedNoise or SubWeibull
        Bounds the norm of the noise at x, given the earlier draws. `BoundedNoise(0)` stands for exact gradients.
    delta : float
        The probability that the gap is wrong.
    lipschitz, growth, strong_convexity : float, optional
        As in `GapCertificate`.

    Returns
    -------
    GapResult
        Its `.gap` is at least f(x) − min f.

    Raises
    ------
    AssumptionViolated
        If the gradients contradict `tail` or `lipschitz`.
    TailboundError
        If x is outside the domain, or a gradient is not a finite vector of its size.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.certify([0.3, 0.001], lambda x: x - [0.3, 0], tb.Ball([0, 0], 1), 1, tb.BoundedNoise(0))
    >>> round(result.gap, 6)
    0.001001
    """
    if not callable(gradient):
        checks.refuse("gradient", gradient, "a function from a point to a noisy gradient")
    oracle = Oracle.checked(tail, lipschitz, growth, strong_convexity)
    point = require_domain(domain).require_inside(x, "x").copy()
    n, delta = checks.count("n", n), checked_delta(delta)
    ledger = Ledger(domain, oracle, delta, Epochs(n, endless=False), n, reach=float(domain.farthest(point)))
    check = NormCheck(oracle)
    for draw in range(1, n + 1):
        g = as_vector(gradient(point.copy()), f"Gradient {draw:,}", domain.dimension)
        if draw == 1:
            first = g.copy()
        _require_near(first, g, draw, oracle.worst_tail.noise_radius)
        squared_norm = float(np.vdot(g, g))
        check.admit([squared_norm])
        ledger.add(point, g, squared_norm)
    fields = shared_fields(ledger, oracle, domain, delta)
    fields["_subject"] = f"the given point, judged by {counted(n, 'gradient')},"
    if not oracle.is_exact:
        fields["_premise"] += ", that the point was chosen before these gradients were drawn"
    return GapResult(x=point, gap=ledger.gap(), method="best", **fields)


def _require_near(first: Floats, later: Floats, draw: int, noise_radius: float) -> None:
    """Two gradients at one point differ only by their noise."""
    if (distance := length(later - first)) > 2 * noise_radius + TOLERANCE * (noise_radius + length(first)):
        raise AssumptionViolated(
            f"Gradients 1 and {draw:,} at the same point are {distance:.4g} apart, which is more than tail allows. "
            "Widen tail; BoundedNoise(0) is only for exact gradients."
        )
