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
from ..core.errors import TailboundError
from .certificate import GapResult
from .domains import Domain, require_domain
from .ledger import Ledger
from .noise_sums import Epochs
from .norm_check import NormCheck
from .oracle import Oracle
from .plan import METHODS, Run, make_plan
from .vectors import as_vector

Gradient = Callable[[Floats], Any]
_FIRST_CHECKPOINT = 16
_CHECKPOINT_RATIO = 1.2
_LONGEST_BLOCK = 4096


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SGDResult(GapResult):
    """`gaps[k]` bounds the gap of the average of the first `steps[k]` iterates, and all of them hold together.

    The last entries are `n` and `gap`. A planned bound says nothing of earlier steps, so where `gap` is one, they are
    the only entries. `step` is the last step size. `reached` says whether the target was met, if there was one.
    """

    step: float
    reached: bool | None
    steps: NDArray[np.int64]
    gaps: Floats

    def claim(self) -> str:
        return super().claim() + (" That is short of the target." if self.reached is False else "")


def sgd(
    gradient: Gradient,
    domain: Domain,
    n: int,
    tail: Tail,
    *,
    lipschitz: float,
    delta: float = 0.05,
    method: str = "best",
    target: float | None = None,
    start: ArrayLike | None = None,
    growth: float = 0.0,
    smoothness: float | None = None,
    interior: bool = False,
) -> SGDResult:
    """Minimises a convex f over `domain` in n steps. Returns the average iterate `.x`, and `.gap` ≥ f(x) − min f.

    `gradient(x)` returns an estimate of ∇f(x) that is unbiased given the past. The run begins at `start`, or at the
    domain's centre. With a `target` it stops once the gap is that small, and n is the most steps that it may take.
    The other parameters are those of `sgd_bound`, whose step is used with `smoothness` or a published method.
    Otherwise the step is R/√(n(G² + v)), for a start within R of every point and noise of variance at most v.

    By default the gap is a certificate from the gradients that were seen (proof: docs/proofs/gap-certificate.md).
    It is the planned bound (docs/proofs/sgd-bound.md) with `method="attia-koren"`, and where `interior=True` brings
    that below the certificate's allowance for noise.

    >>> from tailbound import Ball, BoundedNoise
    >>> rng = np.random.default_rng(0)
    >>> noisy = lambda x: x - [2, 0] + rng.uniform(-0.5, 0.5, size=2)
    >>> result = sgd(noisy, Ball([0, 0], 1), 10_000, BoundedNoise(0.71), lipschitz=3)
    >>> round(float(result.x[0]), 1), result.gap < 0.05
    (1.0, True)
    """
    if not callable(gradient):
        checks.refuse("gradient", gradient, "a function from a point to a noisy gradient")
    oracle = Oracle.checked(tail, checks.scale("lipschitz", lipschitz), growth, smoothness, interior)
    x = require_domain(domain).center if start is None else domain.project(domain.require_inside(start, "start"))
    run = Run(checks.count("n", n), domain.diameter, domain.farthest(x), checks.probability("delta", delta))
    checks.one_of("method", method, METHODS)
    if target is not None:
        target = checks.positive("target", target)
        if method != "best":
            raise TailboundError(f'method="{method}" holds only after all n steps. Leave out method or target.')

    ledger = Ledger(domain, oracle, run.delta, _epochs(oracle, run, target))
    check = NormCheck(oracle)
    follows_plan = target is None and (method != "best" or oracle.smoothness is not None)
    planned = _planned_gap(oracle, run, method, ledger) if follows_plan else None
    history: dict[int, float] = {}
    for end in _checkpoints(run.n):
        horizon = run.n if target is None else end
        step = make_plan(oracle, run, method).step if follows_plan else _typical_step(oracle, run, horizon)
        while ledger.n < end:
            x = _descend(gradient, domain, x, step, min(end - ledger.n, _LONGEST_BLOCK), ledger, check)
        if planned is None:
            history[end] = ledger.gap()
            if target is not None and history[end] <= target:
                break
    if planned is not None:
        history[run.n] = planned
    return SGDResult(
        # Rounding can leave an average of boundary points just outside.
        x=domain.nearest(ledger.average()),
        gap=history[ledger.n],
        n=ledger.n,
        step=step,
        reached=None if target is None else history[ledger.n] <= target,
        steps=np.array(list(history)),
        gaps=np.array(list(history.values())),
        delta=run.delta,
        tail=tail,
        method=method,
        _premise=oracle.premise(),
    )


def _descend(
    gradient: Gradient, domain: Domain, x: Floats, step: float, count: int, ledger: Ledger, check: NormCheck
) -> Floats:
    """Takes `count` steps from x and returns the next iterate."""
    shape, dtype, vdot, nearest, add = x.shape, x.dtype, np.vdot, domain.nearest, ledger.add
    limit, backward = checks.LARGEST**2, np.array(-step)
    squared_norms: list[float] = []
    for _ in range(count):
        # The copy lets the caller's function keep or overwrite its argument.
        g = gradient(x.copy())
        usual = type(g) is np.ndarray and g.dtype is dtype and g.shape == shape
        squared_norm = float(vdot(g, g)) if usual else math.nan
        if not squared_norm <= limit:
            g = as_vector(g, f"The gradient of step {ledger.n + 1:,}", len(x))
            squared_norm = float(vdot(g, g))
        squared_norms.append(squared_norm)
        add(x, g, squared_norm)
        moved = g * backward
        moved += x
        x = nearest(moved)
    check.admit(squared_norms)
    return x


def _checkpoints(n: int) -> Iterator[int]:
    end = _FIRST_CHECKPOINT
    while end < n:
        yield end
        end = math.ceil(end * _CHECKPOINT_RATIO)
    yield n


def _planned_gap(oracle: Oracle, run: Run, method: str, ledger: Ledger) -> float | None:
    """The planned bound, if it is to be reported in place of the certificate. No data enter this choice."""
    value = make_plan(oracle, run, method).value
    if method != "best":
        return value
    if not oracle.interior:
        return None
    return value if value < min(ledger.allowance(run.n, run.delta) / run.n, oracle.lipschitz * run.diameter) else None


def _epochs(oracle: Oracle, run: Run, target: float | None) -> Epochs:
    """Spends delta only from about the time when the allowance for noise can first fit under the target."""
    if target is not None:
        spread = run.diameter * math.sqrt(oracle.worst_tail.variance_bound) / target
        earliest = -2 * math.log(run.delta) * spread * spread
        # Splitting delta about doubles the steps needed, which does not pay if n is that near.
        if 4 * earliest < run.n:
            return Epochs(max(math.ceil(2 * earliest), _FIRST_CHECKPOINT), endless=True)
    return Epochs(run.n, endless=False)


def _typical_step(oracle: Oracle, run: Run, t: int) -> float:
    """The step for t gradients of typical size. The certificate holds for any step, so it needs no safety margin."""
    return run.distance / math.sqrt(t * (oracle.lipschitz**2 + oracle.worst_tail.variance_bound))
