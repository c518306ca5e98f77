"""Drawing until a mean is known to a margin."""

import math
from collections.abc import Callable
from typing import Any

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import as_column
from ...core.errors import TailboundError
from ...core.text import round_up
from .monitor import Monitor, RunningInterval

_LARGEST_DRAW = 1 << 20


def estimate_mean(
    draw: Callable[[int], Any], tail: Tail, margin: float, delta: float = 0.05, *, max_draws: int = 10**9
) -> RunningInterval:
    """Calls `draw(count)` for fresh values until the interval's half-width is at most `margin`.

    If `max_draws` values are not enough, the error quotes the interval that they reached.
    """
    monitor = Monitor(tail, delta)
    margin, max_draws = checks.positive("margin", margin), checks.count("max_draws", max_draws)
    while (half_width := monitor.interval.width / 2) > margin:
        if monitor.n >= max_draws:
            raise TailboundError(
                f"{max_draws:,} draws reached a half-width of {round_up(half_width)}, not {margin:g}. "
                f"Raise max_draws or the margin. {monitor.interval}"
            )
        # Widths fall no faster than about 1/n, so growing by half of the ratio wastes few draws.
        target = max(monitor.next_refresh, int(monitor.n * min(math.sqrt(half_width / margin), 2)))
        count = min(target - monitor.n, max_draws - monitor.n, _LARGEST_DRAW)
        values = as_column(draw(count), "the result of draw")
        if len(values) != count:
            raise TailboundError(f"draw({count}) must return {count} values, but it returned {len(values)}.")
        monitor._stream.add(values, "the result of draw")
    return monitor.interval
