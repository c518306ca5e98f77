"""The bounded oracle, really built, and an algorithm run on both oracles. Proofs: docs/proofs/reduction.md."""

import copy
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..assumptions import Tail, require_tail
from ..bounds.reduction import METHODS
from ..core import checks
from ..core.arrays import as_floats
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import counted, round_up
from .bounded_law import BoundedLaw, by_averaging, by_rejection
from .laws import Law, Norm, from_distribution, from_population
from .vector_laws import NormalLaw, Radial, RadialLaw

Ask = Callable[..., Any]
# Preparing a law costs far more than drawing from it, and most oracles return the same few.
_MOST_REMEMBERED = 64
_remember = lru_cache(maxsize=_MOST_REMEMBERED)
_BUILDERS = {"best": _remember(by_averaging), "attia-koren": _remember(by_rejection)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Coupled(Result):
    """An algorithm's outputs on the real and on the bounded oracle, which differ in at most a share `delta` of runs.

    Attributes
    ----------
    real, bounded : object
        The two outputs.
    identical : bool
        Whether they are equal.
    noise_bound : float
        The largest B among the bounded run's queries.
    changed, calls : int
        How many of the bounded run's answers were altered, and how many it asked for.

    Examples
    --------
    >>> run = couple(lambda ask: ask(), lambda query: [-1, 1], 1, rng=0)
    >>> run.identical, run.changed, run.calls
    (True, 0, 1)
    """

    real: Any
    bounded: Any
    identical: bool
    noise_bound: float
    changed: int
    calls: int

    def claim(self) -> str:
        """How the two runs compare, as a sentence."""
        return (
            f"The output on the real oracle {'is identical to' if self.identical else 'differs from'} that on one "
            f"with noise at most {round_up(self.noise_bound)}, which changed {self.changed:,} of "
            f"{counted(self.calls, 'answer')}; they differ with probability at most {round_up(self.delta)}."
        )

    def premise(self) -> str:
        """What is assumed of the algorithm and the oracle."""
        return "the algorithm's output depends on the oracle's answers alone, and each distribution on its query alone"


def couple(
    algorithm: Callable[[Ask], Any],
    oracle: Callable[[Any], Any],
    n: int,
    delta: float = 0.05,
    *,
    rng: Any = None,
    method: str = "best",
    tail: Tail | Callable[[Any], Tail] | None = None,
    norm: Norm | None = None,
) -> Coupled:
    """Runs an algorithm on the real oracle and on a bounded one with the same means, sharing their randomness.

    Proofs: docs/proofs/reduction.md.

    Parameters
    ----------
    algorithm : callable
        `algorithm(ask)` returns the output, and `ask(query)` draws one answer. If the algorithm has randomness of its
        own, it must seed it.
    oracle : callable
        `oracle(query)` is the distribution of the answer: a scalar SciPy distribution, a `multivariate_normal`, a
        `Radial`, or a finite population as an array with one scalar or vector per row.
    n : int
        The most calls of `ask`.
    delta : float
        The most probability with which any answer differs.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    method : {"best", "attia-koren"}
        The first replaces the farthest delta/n of each distribution by its average. The second is Lemma 1's rejection
        sampler, and needs `tail`.
    tail : Tail or callable, optional
        An assumption, or a function from the query to one. It sets B, which is otherwise read off each distribution.
        A `Radial` whose direction has a mean other than 0 may get a larger B.
    norm : callable, optional
        Measures the vectors of a population. Everything else is measured by the Euclidean norm.

    Returns
    -------
    Coupled
        Both outputs, and the B that was used.

    Raises
    ------
    AssumptionViolated
        If a distribution needs a larger B than `tail` gives.
    TailboundError
        If the algorithm asks more than n times, or the oracle returns something else.

    Examples
    --------
    >>> run = couple(lambda ask: sum(ask(None) for _ in range(5)), lambda query: [0] * 999 + [1000], 5, rng=0)
    >>> run.identical, round(run.noise_bound)
    (True, 99)
    """
    for name, function in (("algorithm", algorithm), ("oracle", oracle), ("norm", norm or abs)):
        if not callable(function):
            checks.refuse(name, function, "a function")
    n, delta = checks.count("n", n), checks.probability("delta", delta)
    if checks.one_of("method", method, METHODS) == "attia-koren" and tail is None:
        raise TailboundError('method "attia-koren" takes its radius from an assumption. Pass tail=SubWeibull(...).')
    seed = int(checks.generator(rng).integers(2**63))
    build = _BUILDERS[method]
    tails: dict[Tail, None] = {}
    seen: dict[Any, tuple[Any, Law]] = {}

    def law_at(query: Any) -> Law:
        answer = oracle(query)
        if not isinstance(query, int | str | None):
            return _read(answer, norm)
        # The same object for the same query is the same law, and a large population is slow to read again.
        if query not in seen or seen[query][0] is not answer:
            if len(seen) >= _MOST_REMEMBERED:
                seen.clear()
            seen[query] = answer, _read(answer, norm)
        return seen[query][1]

    def bounded_law(query: Any) -> BoundedLaw:
        law = law_at(query)
        if tail is None:
            return build(law, None, n, delta)
        assumption = require_tail(tail(query) if callable(tail) else tail)
        tails[assumption] = None
        return build(law, assumption, n, delta)

    real_run, bounded_run = (_Run(bounded_law, n, seed, bounded) for bounded in (False, True))
    real = algorithm(real_run.ask)
    # The algorithm may return one container that it refills.
    real = copy.copy(real) if isinstance(real, list | dict | np.ndarray) else real
    bounded = algorithm(bounded_run.ask)
    return Coupled(
        delta=delta,
        tail=next(iter(tails)) if len(tails) == 1 else tuple(tails) or None,
        method=method,
        real=real,
        bounded=bounded,
        identical=_same(real, bounded),
        noise_bound=bounded_run.noise_bound,
        changed=bounded_run.changed,
        calls=bounded_run.calls,
    )


class _Run:
    """One interaction. Two runs with one seed get the same random numbers at each call, whatever they ask."""

    def __init__(self, law_of: Callable[[Any], BoundedLaw], n: int, seed: int, bounded: bool) -> None:
        self._law_of, self._n, self._bounded = law_of, n, bounded
        self._draws, self._repairs = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1])
        self.calls, self.changed, self.noise_bound = 0, 0, 0.0

    def ask(self, query: Any = None) -> Any:
        if self.calls == self._n:
            raise TailboundError(f"The algorithm asked more than n = {self._n} times. Raise n to cover every call.")
        self.calls += 1
        law, u = self._law_of(query), max(self._draws.random(), math.ulp(0))
        answer = law.real.at(u)
        if self._bounded:
            self.noise_bound = max(self.noise_bound, law.noise_bound)
            if (replacement := law.replace(u, self._repairs)) is not None:
                self.changed += not np.array_equal(replacement, answer)
                answer = replacement
        # The algorithm may write to its answer.
        return copy.copy(answer) if np.ndim(answer) else float(answer)


def _read(law: Any, norm: Norm | None) -> Law:
    if not hasattr(law, "cdf") and not isinstance(law, Radial):
        # An oracle may refill one array, so a population is known by its contents.
        values = as_floats(law, "the oracle's population")
        return _read_population(values.tobytes(), values.shape, norm)
    if norm is not None:
        raise TailboundError("norm is for populations of vectors. Leave it out for a distribution.")
    if isinstance(law, Radial):
        return RadialLaw(law)
    if hasattr(law, "cov_object"):
        return NormalLaw(law)
    return _read_distribution(law) if isinstance(law, Hashable) else from_distribution(law)


_read_distribution = _remember(from_distribution)


@_remember
def _read_population(contents: bytes, shape: tuple[int, ...], norm: Norm | None) -> Law:
    return from_population(np.frombuffer(contents).reshape(shape), norm)


def _same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if hasattr(a, "__array__") or isinstance(a, float):
        left, right = np.asarray(a), np.asarray(b)
        return np.array_equal(left, right, equal_nan=left.dtype.kind == right.dtype.kind == "f")
    if type(a) is type(b) and getattr(a, "__dict__", None):
        return _same(vars(a), vars(b))
    return bool(a == b)
