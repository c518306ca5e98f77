"""Projected stochastic gradient descent that certifies its own answer."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..assumptions import Tail
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError
from .certificate import GapResult, shared_fields
from .domains import Domain, require_domain
from .ledger import Ledger
from .noise_sums import Epochs
from .oracle import Oracle, checked_delta
from .plan import METHODS, Plan, Run, make_plan
from .stepping import Stepper, StepRule

_FIRST_CHECKPOINT = 16
_CHECKPOINT_RATIO = 1.2


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SGDResult(GapResult):
    """The average iterate of a run of `sgd`, and its gap.

    Attributes
    ----------
    x : ndarray
        The average of the iterates.
    gap : float
        At least f(x) − min f, except with probability `delta`.
    n : int
        The number of steps that were taken.
    step : float
        The last step size.
    reached : bool or None
        Whether the target was met, if there was one.
    steps, gaps : ndarray
        `gaps[k]` bounds the gap of the average of the first `steps[k]` iterates, and all of them hold together. The
        last entries are `n` and `gap`. A planned bound says nothing of earlier steps, so it has only those.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.sgd(lambda x: x - 0.5, tb.Box(-1, 1), 10_000, tb.BoundedNoise(0), target=0.01)
    >>> result.reached, result.n < 1000
    (True, True)
    """

    step: float
    reached: bool | None
    steps: NDArray[np.int64]
    gaps: Floats

    def claim(self) -> str:
        """The gap as a sentence, which says so if the target was missed."""
        return super().claim() + (" That is short of the target." if self.reached is False else "")


def sgd(
    gradient: Callable[[Floats], Any],
    domain: Domain,
    n: int,
    tail: Tail,
    *,
    lipschitz: float | None = None,
    delta: float = 0.05,
    method: str = "best",
    target: float | None = None,
    start: ArrayLike | None = None,
    growth: float = 0.0,
    smoothness: float | None = None,
    interior: bool = False,
    strong_convexity: float = 0.0,
) -> SGDResult:
    """Minimises a convex f by projected SGD, and bounds how far the average iterate is from the minimum.

    The step adapts to the gradients, as AdaGrad's does, and the gap is a certificate from the gradients that were seen
    (proof: docs/proofs/gap-certificate.md). The step and gap are those of `sgd_bound` (docs/proofs/sgd-bound.md) with
    `method="attia-koren"`, and where `interior=True` brings that bound below the least possible certificate.

    Parameters
    ----------
    gradient : callable
        Returns an estimate of ∇f at its argument that is unbiased given the past.
    domain : Ball, Box, Simplex or ConvexSet
        The set over which f is minimised.
    n : int
        The number of steps; with a `target`, the most.
    tail : BoundedNoise or SubWeibull
        Bounds the norm of a gradient's noise, given the past. `BoundedNoise(0)` stands for exact gradients.
    lipschitz : float, optional
        A bound on ‖∇f‖ over the domain. It can narrow the gap, and lets the gradients be checked against `tail`.
    delta : float
        The probability that any of the gaps is wrong.
    method : {"best", "attia-koren"}
        The second is the published step and bound, and needs `lipschitz`.
    target : float, optional
        Stop once the gap is this small.
    start : array_like, optional
        The first iterate; by default the domain's centre.
    growth, smoothness, interior, strong_convexity : optional
        More facts about f and the noise, as in `sgd_bound`.

    Returns
    -------
    SGDResult
        The average iterate `.x`, and `.gap` ≥ f(x) − min f.

    Raises
    ------
    AssumptionViolated
        If the gradients contradict what was stated.
    TailboundError
        If a parameter is out of range, or a gradient is not a finite vector of the right size.

    Examples
    --------
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> noisy = lambda x: x - [2, 0] + rng.uniform(-0.5, 0.5, size=2)
    >>> result = tb.sgd(noisy, tb.Ball([0, 0], 1), 10_000, tb.BoundedNoise(0.71), lipschitz=3)
    >>> round(float(result.x[0]), 1), result.gap < 0.05
    (1.0, True)
    """
    if not callable(gradient):
        checks.refuse("gradient", gradient, "a function from a point to a noisy gradient")
    oracle = Oracle.checked(tail, lipschitz, growth, strong_convexity, smoothness, interior)
    x = require_domain(domain).center if start is None else domain.project(domain.require_inside(start, "start"))
    run = Run(checks.count("n", n), domain.diameter, float(domain.farthest(x)), checked_delta(delta))
    target = None if target is None else checks.positive("target", target)
    if checks.one_of("method", method, METHODS) != "best":
        if target is not None:
            raise TailboundError(f'method="{method}" holds only after all n steps. Leave out method or target.')
        if lipschitz is None:
            raise TailboundError("The published step needs a bound on ‖∇f‖.", Remedy("To state one", lipschitz=...))

    ledger = Ledger(domain, oracle, run.delta, _epochs(oracle, run, target), run.n, domain.diameter)
    plan = None if target is not None else _plan_to_follow(oracle, run, method, ledger)
    rule = StepRule.adaptive(oracle, run.distance) if plan is None else StepRule.planned(plan)
    stepper = Stepper(gradient, domain, x, rule, oracle, ledger)
    history: dict[int, float] = {}
    for end in _checkpoints(run.n) if plan is None else [run.n]:
        stepper.advance_to(end)
        history[end] = ledger.gap() if plan is None else plan.value
        if target is not None and history[end] <= target:
            break
    return SGDResult(
        # Rounding can leave an average of boundary points just outside.
        x=domain.nearest(ledger.average()),
        gap=history[ledger.n],
        step=stepper.step,
        reached=None if target is None else history[ledger.n] <= target,
        steps=np.array(list(history)),
        gaps=np.array(list(history.values())),
        method=method,
        **shared_fields(ledger, oracle, domain, run.delta),
    )


def _checkpoints(n: int) -> Iterator[int]:
    end = _FIRST_CHECKPOINT
    while end < n:
        yield end
        end = math.ceil(end * _CHECKPOINT_RATIO)
    yield n


def _plan_to_follow(oracle: Oracle, run: Run, method: str, ledger: Ledger) -> Plan | None:
    """The plan, if its bound is to be reported in place of the certificate. No data enter this choice."""
    if method != "best":
        return make_plan(oracle, run, method)
    if not oracle.interior or math.isinf(oracle.lipschitz):
        return None
    plan = make_plan(oracle, run, method)
    return plan if plan.value < min(ledger.least_allowance(run.n) / run.n, ledger.trivial_gap) else None


def _epochs(oracle: Oracle, run: Run, target: float | None) -> Epochs:
    """Spends delta only from about the time when the allowance for stated noise can first fit under the target."""
    if target is not None:
        spread = run.diameter * math.sqrt(oracle.worst_tail.variance_bound) / target
        earliest = -2 * math.log(run.delta) * spread * spread
        # Splitting delta about doubles the steps needed, which does not pay if n is that near.
        if 4 * earliest < run.n:
            return Epochs(max(math.ceil(2 * earliest), _FIRST_CHECKPOINT), endless=True)
    return Epochs(run.n, endless=False)
