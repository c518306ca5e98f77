"""How far the model with the least training loss can be from the best of its class. Proof: docs/proofs/erm.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..assumptions import Tail, require_tail
from ..bounds import mean_of
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..inference.fitting.contradiction import checked_summary
from ..numerics.margins import nudged_up
from ..reduction import lift
from .complexity import Rademacher

METHODS = ("best", "rebeschini", "rebeschini-remark")
# A bound for losses of range 1, as a function of log(1/delta).
UnitBound = Callable[[float], float]


@dataclass(frozen=True, kw_only=True, repr=False)
class ERMBound(Result):
    """The result of `erm_bound`.

    Attributes
    ----------
    value : float
        The most by which the risk of an exact minimiser of the mean loss exceeds the least risk in its class.
    n : int
        The number of examples.
    trivial : bool
        Whether the bound says no more than the range of the losses does.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.erm_bound(tb.Bounded(0, 1), 3, class_size=100).trivial
    True
    """

    value: float
    n: int
    trivial: bool
    _class: str

    def claim(self) -> str:
        """The bound, and whether it is trivial."""
        subject = f"the model with the least loss on {counted(self.n, 'example')}"
        if math.isinf(self.value):
            return f"The excess risk of {subject} has no finite bound."
        return (
            f"With probability at least {confidence(self.delta)}, {subject} has an excess risk of at most "
            f"{round_up(self.value)}.{' That is no more than the range of the losses shows.' if self.trivial else ''}"
        )

    def premise(self) -> str:
        """What the examples and the class must be."""
        return (
            "the examples are independent draws from one distribution, that their number and the class were fixed "
            f"without a look at them, that {self._class}"
        )


def erm_bound(
    tail: Tail,
    n: int,
    class_size: int | None = None,
    *,
    delta: float = 0.05,
    method: str = "best",
    expected_rademacher: float | None = None,
    rademacher: Rademacher | None = None,
    expected_statistics: float | None = None,
) -> ERMBound:
    """A bound on the excess risk of the model that has the least mean loss in its class.

    Describe the class in exactly one of four ways. It must be fixed before the examples are seen.

    Parameters
    ----------
    tail : Tail
        For a `class_size` or a table, the assumption on each model's loss. For other classes, a range that holds every
        loss, or an assumption on the largest noise over the class.
    n : int
        The number of examples.
    class_size : int, optional
        The number of models. For a list of models this is nearly always the narrowest.
    delta : float
        The probability that the bound is wrong.
    method : {"best", "rebeschini", "rebeschini-remark"}
        "rebeschini" is Proposition 6.9 or Theorem 6.13 of Rebeschini's lecture 6, and "rebeschini-remark" is
        Remark 6.14.
    expected_rademacher : float, optional
        A bound on the loss class's complexity, averaged over samples.
    rademacher : Rademacher, optional
        The result of `rademacher` or `linear_rademacher` on the same n examples.
    expected_statistics : float, optional
        A bound on E[sup(risk − mean loss) + sup(mean loss − risk)].

    Returns
    -------
    ERMBound

    Raises
    ------
    TailboundError
        If the class is not described in exactly one way, or `tail` cannot describe a whole class at once.
    AssumptionViolated
        If the table that `rademacher` measured contradicts `tail`.

    Examples
    --------
    >>> from tailbound import Bounded
    >>> round(erm_bound(Bounded(0, 1), 1000, class_size=100).value, 3)
    0.1
    """
    tail, n, delta = require_tail(tail), checks.count("n", n), checks.probability("delta", delta)
    checks.one_of("method", method, METHODS)
    given = sum(each is not None for each in (class_size, expected_rademacher, rademacher, expected_statistics))
    if given != 1:
        raise TailboundError(
            "Give exactly one of class_size, expected_rademacher, rademacher and expected_statistics, "
            f"but {given} were given."
        )
    if method == "rebeschini-remark" and expected_rademacher is None:
        raise TailboundError('method="rebeschini-remark" is about expected_rademacher. Give that, or another method.')

    description = "the class is no more complex than stated"
    if class_size is not None:
        models = checks.count("class_size", class_size)
        value = _finite_class(tail, n, delta, method, models)
        description = f"it has {counted(models, 'model')}"
    elif rademacher is not None:
        value = _measured_class(tail, n, delta, method, rademacher)
        description = rademacher.premise()
    else:
        if expected_rademacher is not None:
            mean = _symmetrisation(method) * checks.at_least("expected_rademacher", expected_rademacher, 0)
        else:
            mean = checks.at_least("expected_statistics", expected_statistics, 0)
        union = math.log(2) if method == "rebeschini-remark" else 0.0
        value = mean + _scale_up(lambda y: math.sqrt(2 * (y + union) / n), tail, n, delta)[0]
    if class_size is None and (rademacher is None or rademacher.losses is None) and math.isinf(_span(tail)):
        description += ", that the tail describes the largest noise over the class"
    else:
        description += ", that the tail describes each model's loss"
    if method == "best":
        value = min(nudged_up(value), _span(tail))
    trivial = value >= _span(tail)
    return ERMBound(value=value, n=n, trivial=trivial, delta=delta, tail=tail, method=method, _class=description)


def _span(tail: Tail) -> float:
    return tail.support[1] - tail.support[0]


def _symmetrisation(method: str) -> int:
    """The multiple of Rad in the bound. The best model is fixed, so the default needs only one of two suprema."""
    return 2 if method == "best" else 4


def _scale_up(unit: UnitBound, tail: Tail, n: int, delta: float, models: int | None = None) -> tuple[float, float]:
    """The bound under `tail`, and the range of each model's loss that it stands on."""
    if models is None and math.isinf(_span(tail)) and not tail.bounds_norm:
        raise TailboundError(
            f"For a class that is not a list, tail must hold for all models at once, which {tail!r:.80} cannot say. "
            "Use Bounded(low, high), or BoundedNoise or SubWeibull for the largest noise over the class."
        )
    if math.isfinite(width := min(_span(tail), 2 * tail.noise_radius)):
        return width * unit(-math.log(delta)), width
    # Every model's loss on every example is one call of the oracle.
    calls = checks.count("n times class_size", n * (models or 1))
    lifted = lift(lambda bound, failure: 2 * bound * unit(-math.log(failure)), tail, calls, delta)
    return lifted.value, 2 * lifted.noise_bound


def _finite_class(tail: Tail, n: int, delta: float, method: str, models: int) -> float:
    if method == "rebeschini":
        return _scale_up(lambda y: math.sqrt(2 * (math.log(2 * models) + y) / n), tail, n, delta, models)[0]
    if models == 1:
        return 0.0

    def jointly(y: float) -> float:
        return (math.sqrt(math.log(models - 1) + y) + math.sqrt(y)) / math.sqrt(2 * n)

    # No candidate depends on data, so taking the least costs nothing.
    candidates = [_scale_up(jointly, tail, n, delta, models)[0]]
    if tail.variance_proxy is not None:
        candidates.append(2 * math.sqrt(tail.variance_proxy) * jointly(-math.log(delta)))
    mean = mean_of(tail, n)
    if (each_rival := delta / 2 / (models - 1)) > 0:
        candidates.append(mean.radius(each_rival, side="lower") + mean.radius(delta / 2, side="upper"))
    return min(candidates)


def _measured_class(tail: Tail, n: int, delta: float, method: str, measured: Rademacher) -> float:
    if not isinstance(measured, Rademacher):
        rule = "the result of rademacher or linear_rademacher (a number goes in expected_rademacher)"
        checks.refuse("rademacher", measured, rule)
    if measured.n != n:
        checks.refuse("n", n, f"the number of examples on which rademacher was measured ({measured.n:,})")
    models = None
    if measured.losses is not None:
        _check_losses(measured.losses, tail)
        models = measured.losses.shape[1]
    factor = _symmetrisation(method)
    sensitivity = 1 + factor / 2
    deviation, width = _scale_up(lambda y: sensitivity * math.sqrt(2 * y / n), tail, n, delta, models)
    if math.isinf(deviation):
        return math.inf
    # The simulation joins the same Chernoff bound at the same λ, which is chosen before the data: no delta is split.
    lam = n * (deviation / width) / (sensitivity**2 * width)
    return factor * measured.estimate + deviation + lam * (factor * measured.error_scale) ** 2 / 2


def _check_losses(losses: Floats, tail: Tail) -> None:
    for index, column in enumerate(losses.T):
        checked_summary(column, tail, f"losses, column {index}", false_alarm=FALSE_ALARM / losses.shape[1])
