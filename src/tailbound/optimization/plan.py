"""The step size of projected SGD, and a bound on its gap, before any gradient is drawn."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..assumptions import BoundedNoise, Tail
from ..assumptions.bounded import is_noiseless
from ..bounds import reduction_bound
from ..core import checks
from ..core.result import Result
from ..core.text import counted, exact
from ..numerics.margins import nudged_up
from ..reduction import lift
from .noise_sums import curved_allowance, drift, energy
from .oracle import Oracle, checked_delta
from .wording import gap_claim

METHODS = ("best", "attia-koren")
# The sum of squares concentrates fast, so it needs little of delta.
_ENERGY_SHARE = 0.05


@dataclass(frozen=True, kw_only=True, repr=False)
class SGDBound(Result):
    """A step size for projected SGD, and a bound on the gap of the average iterate.

    Attributes
    ----------
    value : float
        At least f(mean of the iterates) − min f after `n` steps, except with probability `delta`.
    step : float
        The step size.
    decays : bool
        If True, step t has the size `step / t`. Only `strong_convexity` leads to that.
    n : int
        The number of steps.

    Examples
    --------
    >>> import tailbound as tb
    >>> plan = tb.sgd_bound(tb.BoundedNoise(0), 10_000, diameter=2, lipschitz=1)
    >>> round(plan.step, 6), round(plan.value, 6)
    (0.02, 0.02)
    """

    value: float
    step: float
    decays: bool
    n: int
    _premise: str
    _oracle: Oracle
    _trivial_gap: float

    def claim(self) -> str:
        """The step and the bound, as a sentence."""
        step = f"{self.step:.4g}/t at time t" if self.decays else f"{self.step:.4g}"
        subject = f"the average of {counted(self.n, 'SGD iterate')} with step {step}"
        return gap_claim(subject, self.value, self._trivial_gap, self.delta, self._oracle)

    def premise(self) -> str:
        """What is assumed of f, its gradients and the domain."""
        return self._premise


class Plan(NamedTuple):
    value: float
    step: float
    decays: bool = False


class Run(NamedTuple):
    """n steps in a set of this diameter, from a start within `distance` of a minimiser."""

    n: int
    diameter: float
    distance: float
    delta: float


def sgd_bound(
    tail: Tail,
    n: int,
    *,
    diameter: float,
    lipschitz: float,
    delta: float = 0.05,
    method: str = "best",
    growth: float = 0.0,
    smoothness: float | None = None,
    interior: bool = False,
    distance: float | None = None,
    strong_convexity: float = 0.0,
) -> SGDBound:
    """The step for n steps of projected SGD on a convex f, and a bound on the gap of the average iterate.

    Proof: docs/proofs/sgd-bound.md.

    Parameters
    ----------
    tail : BoundedNoise or SubWeibull
        Bounds the norm of a gradient's noise, which has mean 0, given the past.
    n : int
        The number of steps.
    diameter : float
        A bound on the distance between any two points of the domain.
    lipschitz : float
        A bound on ‖∇f‖ over the domain.
    delta : float
        The probability that the bound is wrong; at least 1e-300.
    method : {"best", "attia-koren"}
        The second is their Theorem 4 for bounded noise and Corollary 5 otherwise. It uses none of the last four facts.
    growth : float
        σ₁ of affine noise: the tail's radius or sigma, σ₀, becomes √(σ₀² + σ₁²‖∇f(x)‖²) at x.
    smoothness : float, optional
        A Lipschitz constant of ∇f.
    interior : bool
        f is that smooth on the whole space, and its unconstrained minimiser lies in the domain. Affine noise then
        fades as the run converges.
    distance : float, optional
        A bound on the way from the start to a minimiser.
    strong_convexity : float
        A μ for which f − μ‖x‖²/2 is convex. The bound then falls as log(n)/n, with a step that decays.

    Returns
    -------
    SGDBound
        Its `.step` and `.value`.

    Raises
    ------
    TailboundError
        If a parameter is out of range, or `tail` is not about a norm.

    Examples
    --------
    >>> import tailbound as tb
    >>> noise = tb.SubWeibull(gamma=2, sigma=1)
    >>> round(tb.sgd_bound(noise, 10_000, diameter=2, lipschitz=1, method="attia-koren").value, 3)
    1.427
    >>> round(tb.sgd_bound(noise, 10_000, diameter=2, lipschitz=1).value, 1)
    0.1
    """
    oracle = Oracle.checked(tail, checks.scale("lipschitz", lipschitz), growth, strong_convexity, smoothness, interior)
    diameter = checks.scale("diameter", diameter)
    distance = diameter if distance is None else min(checks.scale("distance", distance), diameter)
    run = Run(checks.count("n", n), diameter, distance, checked_delta(delta))
    plan = make_plan(oracle, run, checks.one_of("method", method, METHODS))
    premise = f"{oracle.premise()}, that the domain is convex with a diameter of at most {exact(diameter)}"
    if method == "best" and distance < diameter:
        premise += f", that the start is within {exact(distance)} of a minimiser"
    return SGDBound(
        **plan._asdict(),
        n=run.n,
        delta=run.delta,
        tail=tail,
        method=method,
        _premise=f"{premise}, that the number of steps was fixed in advance",
        _oracle=oracle,
        _trivial_gap=oracle.lipschitz * diameter,
    )


@lru_cache(maxsize=256)
def make_plan(oracle: Oracle, run: Run, method: str) -> Plan:
    if method == "attia-koren":
        return _published(oracle, run)
    # No candidate depends on data, so taking the least costs nothing.
    plans = _constrained(oracle, run)
    if oracle.interior and oracle.smoothness is not None:
        plans.append(_interior(oracle, run, oracle.smoothness))
    if oracle.strong_convexity:
        plans.append(_strongly_convex(oracle, run))
    best = min(plans)
    return best._replace(value=min(nudged_up(best.value), oracle.lipschitz * run.diameter))


def _published(oracle: Oracle, run: Run) -> Plan:
    n, diameter, _, delta = run
    bound = oracle.worst_tail.noise_radius
    if math.isinf(bound):
        delta /= 2
        bound = reduction_bound(oracle.worst_tail, n, delta, method="attia-koren")
    size = math.hypot(oracle.lipschitz, bound)
    value = diameter * (2 * size + bound * math.sqrt(-2 * math.log(delta))) / math.sqrt(n)
    return Plan(value, diameter / (size * math.sqrt(2 * n)))


def _constrained(oracle: Oracle, run: Run) -> list[Plan]:
    """The plans that hold wherever the minimiser lies."""
    n, diameter, distance, delta = run
    tail, slope = oracle.worst_tail, oracle.lipschitz
    if math.isfinite(tail.noise_radius):
        squares, wander = n * tail.noise_radius**2, drift(tail, n, delta)
    else:
        squares, wander = energy(tail, n, delta * _ENERGY_SHARE), drift(tail, n, delta * (1 - _ENERGY_SHARE))
    # Cauchy-Schwarz gives a second bound on the same sum, which is the better one in a very short run.
    wander = min(wander, math.sqrt(n) * math.sqrt(squares))
    size = math.sqrt(n * slope * slope + 2 * slope * wander + squares)
    plans = [Plan((distance * size + diameter * wander) / n, distance / size)]
    if (beta := oracle.smoothness) is not None:
        size = math.sqrt(squares)
        total = distance * (slope + beta * distance / 2 + size) + diameter * wander
        plans.append(Plan(total / n, 1 / (beta + size / distance)))
    return plans


def _strongly_convex(oracle: Oracle, run: Run) -> Plan:
    """Steps of 2/(μt): half of the curvature pays for the distance to the minimiser, and half for the noise."""
    allowance, bound = curved_allowance(oracle, run.diameter, run.n, run.delta)
    step, size = 1 / allowance.curvature, oracle.lipschitz + bound
    return Plan((step * size * size * (1 + math.log(run.n)) / 2 + allowance.size) / run.n, step, decays=True)


def _interior(oracle: Oracle, run: Run, beta: float) -> Plan:
    """Uses ‖∇f‖² ≤ 2β(f − min f): the gradients and their affine noise shrink with the gap."""
    n, diameter, distance, delta = run

    def squares(bound: float, total: float) -> tuple[float, float]:
        """Bounds on the sums of squared norms of the noise and of the true gradients, if the gaps sum to `total`."""
        gradients, growth = 2 * beta * total, bound * oracle.relative_growth
        return n * bound * bound + growth * growth * gradients, gradients

    def guarantee(bound: float, failure: float) -> float:
        def implied(total: float) -> float:
            noise, gradients = squares(bound, total)
            return distance * math.sqrt(noise + gradients) + diameter * math.sqrt(-2 * math.log(failure) * noise)

        # implied(s) ≤ implied(0) + implied(1)·√s, so this starts above the fixed point, and each round stays above.
        root = math.sqrt(implied(0)) + implied(1)
        total = root * root
        for _ in range(64):
            total = implied(total)
        return total / n if math.isfinite(total) else math.inf

    # The growth is carried as a multiple of B, so B may not be 0.
    tail = BoundedNoise(oracle.tail.noise_radius) if is_noiseless(oracle.tail) else oracle.tail
    lifted = lift(guarantee, tail, n, delta)
    if math.isinf(lifted.value):
        return Plan(math.inf, 0.0)
    return Plan(lifted.value, distance / math.sqrt(sum(squares(lifted.noise_bound, n * lifted.value))))
