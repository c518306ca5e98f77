"""Drawing until a mean is known to a margin. Proof: docs/proofs/sequence.md."""

import math
from collections.abc import Callable
from typing import Any

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import as_column, drop_missing
from ...core.errors import TailboundError
from ...core.text import round_up
from ..capping import capped_sample
from ..fitting.contradiction import check_support
from ..interval import MeanInterval
from .monitor import Monitor

_LARGEST_DRAW = 1 << 20
_DRAWN = "the result of draw"


class MarginNotReached(TailboundError):
    """`estimate_mean` used all of `max_draws`, and its interval is still wider than was asked.

    Attributes
    ----------
    result : RunningInterval
        The interval that was reached. It is as valid as any other.

    Examples
    --------
    >>> import tailbound as tb
    >>> try:
    ...     tb.estimate_mean(lambda count: [0.5] * count, tb.Bounded(0, 1), 1e-6, max_draws=100)
    ... except tb.TailboundError as error:
    ...     print(error.result.n)
    100
    """

    result: MeanInterval


def estimate_mean(
    draw: Callable[[int], Any],
    tail: Tail,
    margin: float,
    delta: float = 0.05,
    *,
    relative: bool = False,
    max_draws: int = 10**9,
) -> MeanInterval:
    """Draws fresh values until their mean is known to within a margin.

    Parameters
    ----------
    draw : callable
        `draw(count)` returns that many new, independent values.
    tail : Tail
        The assumption on one value.
    margin : float
        The greatest half-width of the interval.
    delta : float
        The probability that the interval misses the mean.
    relative : bool
        If true, `margin` is a share of the mean's size: 0.01 asks for 1%. It is measured against the limit that is
        nearer to 0, so a mean of exactly 0 never reaches it.
    max_draws : int
        The most values to draw.

    Returns
    -------
    RunningInterval
        The first interval that is narrow enough.

    Raises
    ------
    MarginNotReached
        If `max_draws` values are not enough. Its `.result` is the interval that they reached.
    AssumptionViolated
        If the values contradict `tail`, or their mean moves.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> result = tb.estimate_mean(rng.random, tb.Bounded(0, 1), 0.02, relative=True)
    >>> result.width / 2 <= 0.02 * result.low
    True
    """
    monitor = Monitor(tail, delta)
    margin, max_draws = checks.positive("margin", margin), checks.count("max_draws", max_draws)
    while True:
        interval = monitor.interval
        half_width = interval.width / 2
        allowed = margin * max(interval.low, -interval.high, 0) if relative else margin
        # A known range may be narrow enough by itself, but it gives no estimate.
        if monitor.n and half_width <= allowed and math.isfinite(half_width):
            return interval
        if monitor.n >= max_draws:
            error = MarginNotReached(
                f"{max_draws:,} draws reached a half-width of {round_up(half_width)}, "
                f"not {margin:g}{' times the mean' if relative else ''}. Raise max_draws or the margin. {interval}"
            )
            error.result = interval
            raise error
        # Widths fall no faster than about 1/n, so growing by the root of the ratio wastes few draws.
        hoped = margin * max(abs(interval.low), abs(interval.high)) if relative else margin
        growth = math.sqrt(half_width / hoped) if half_width < 4 * hoped else 2
        target = max(monitor.next_refresh, int(monitor.n * growth))
        monitor.update(_drawn(draw, min(target - monitor.n, max_draws - monitor.n, _LARGEST_DRAW), tail))


def _drawn(draw: Callable[[int], Any], count: int, tail: Tail) -> Any:
    values = drop_missing(as_column(draw(count), _DRAWN), _DRAWN)
    if len(values) != count:
        raise TailboundError(f"draw({count}) must return {count} values, but it returned {len(values)}.")
    check_support(capped_sample(values, tail, _DRAWN)[0], tail, _DRAWN)
    return values
