"""Checks that data do not refute their assumption. Proof: docs/proofs/checks.md."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from ...assumptions import Bounded, Capped, Tail
from ...core.arrays import Floats, NanPolicy, as_column, locate
from ...core.errors import FALSE_ALARM, AssumptionViolated, TailboundError
from ...core.text import exact, round_down, round_up
from ...numerics.margins import nudged_up
from ..fixed.mean_above import MeanAbove
from ..summaries.bins import Bins
from ..summaries.summary import Summary, summarize_column
from .covering_tail import covering_tail

# The shares of values beyond the thresholds that are tested: 1/2, 1/4, 1/8, and then ever more sparsely.
_LOG_SHARES = -math.log(2) * np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40, 46, 54, 64, 80])
# Where the sides are told apart, the false alarm is shared by the counts on both sides together, the counts on each
# side, and the mean's place between the sides.
_CHECKS_OF_SIDES = 3


def checked_summary(
    x: Any, tail: Tail, name: str, nan_policy: NanPolicy = "raise", false_alarm: float = FALSE_ALARM
) -> Summary:
    """The summary of data that are not empty and do not contradict the assumption."""
    column = None if isinstance(x, Summary) else as_column(x, name)
    summary = x if column is None else summarize_column(column, name, nan_policy)
    if summary.n == 0:
        raise TailboundError(f"{name} has no values{' that are not missing' if summary.omitted else ''}.")
    floor, ceiling = tail.support
    if summary.min < floor or summary.max > ceiling:
        if column is not None:
            check_support(column, tail, name)
        raise outside_support(f"{name}: one value", summary.min if summary.min < floor else summary.max, tail.support)
    if isinstance(tail, Bounded) or tail.is_open:
        return summary  # known ends say nothing more that could be refuted
    check_tail(summary.bins, tail, false_alarm, name)
    if _tells_sides_apart(tail):
        _check_mean_is_a_centre(summary, tail, false_alarm / _CHECKS_OF_SIDES, name)
    return summary


def check_support(values: Floats, tail: Tail, name: str) -> None:
    floor, ceiling = tail.support
    if (outside := (values < floor) | (values > ceiling)).any():
        row = int(outside.argmax())
        if isinstance(tail, Capped) and values[row] > ceiling:
            raise TailboundError(
                f"{locate(name, row)} is above the cap, which this method does not apply. Cap it first."
            )
        raise outside_support(locate(name, row), float(values[row]), tail.support)


def outside_support(where: str, value: float, support: tuple[float, float]) -> AssumptionViolated:
    floor, ceiling = support
    limit = (
        f"below the stated floor of {exact(floor)}"
        if value < floor
        else f"above the stated ceiling of {exact(ceiling)}"
    )
    return AssumptionViolated(f"{where} is {exact(value)}, {limit}. Correct the value or the assumption.")


def check_tail(bins: Bins, tail: Tail, false_alarm: float = FALSE_ALARM, name: str = "x") -> None:
    """Refuses if too many values lie far out, wherever the centre is. The tail need hold only given the past."""
    if _tells_sides_apart(tail):
        false_alarm /= _CHECKS_OF_SIDES
        lowest, highest = _possible_centres(bins, tail, false_alarm)
        if lowest > highest:
            finding = (
                f"the high values need a mean of at least {round_down(lowest)}, "
                f"and the low ones a mean of at most {round_up(highest)}"
            )
            raise contradicted(finding, bins, tail, name)
    _check_both_sides_together(bins, tail, false_alarm, name)


def _possible_centres(bins: Bins, tail: Tail, false_alarm: float) -> tuple[float, float]:
    """The least centre that leaves few enough values far above it, and the greatest that leaves few enough below."""
    below, above = _side_thresholds(tail)
    running = bins.counts.cumsum()
    allowed = _most_outside(int(running[-1]), false_alarm / (2 * len(_LOG_SHARES)))
    tested = allowed < running[-1]
    # More than the allowed count of values are at most `lows`, and as many are at least `highs`.
    lows = bins.highs[running.searchsorted(allowed[tested] + 1)]
    highs = bins.lows[running.searchsorted(running[-1] - allowed[tested])]
    rounding = 4 * math.ulp(max(-bins.lows[0], bins.highs[-1]))
    lowest, highest = np.max(highs - above[tested], initial=-np.inf), np.min(lows + below[tested], initial=np.inf)
    return float(lowest) - rounding, float(highest) + rounding


@lru_cache(maxsize=256)
def _most_outside(n: int, level: float) -> Floats:
    """For each share p, a count that Bin(n, p) exceeds with probability at most `level`."""
    exceeded, enough = np.full(len(_LOG_SHARES), -1.0), np.full(len(_LOG_SHARES), float(n))
    for _ in range(n.bit_length()):
        middle = np.maximum((exceeded + enough) // 2, 0)
        is_rare = special.betainc(middle + 1, n - middle, np.exp(_LOG_SHARES)) <= level
        exceeded, enough = np.where(is_rare, exceeded, middle), np.where(is_rare, middle, enough)
    return enough


def _check_mean_is_a_centre(summary: Summary, tail: Tail, false_alarm: float, name: str) -> None:
    """Counts cannot see a pile of values that is too far from the mean, since they may put the centre next to it."""
    lowest, highest = _possible_centres(summary.bins, tail, false_alarm)
    if lowest <= summary.mean <= highest:
        return
    log_level = math.log(false_alarm / 2)
    if summary.mean > highest:
        side, log_p = "below", MeanAbove(summary.bins, tail, log_level).log_p(highest)
    else:
        side, log_p = "above", MeanAbove(summary.bins.negated(), tail.mirrored, log_level).log_p(-lowest)
    if log_p <= log_level:
        raise contradicted(f"too many values lie too far {side} their mean", summary.bins, tail, name)


def _check_both_sides_together(bins: Bins, tail: Tail, false_alarm: float, name: str) -> None:
    """A binomial test of how many values lie far out, from whichever centre makes that count least."""
    distances = _thresholds(tail)
    # The margin keeps the rounding of values that are exactly at a bound from counting against it.
    distances = distances + 4 * math.ulp(max(-bins.lows[0], bins.highs[-1]))
    spread = float(bins.highs[-1] - bins.lows[0])
    if spread <= 2 * distances[0]:
        return
    if too_far_apart(bins.lows[0], bins.highs[-1], tail.noise_radius):
        finding = f"they span {round_down(spread)}, more than twice {round_up(tail.noise_radius)}"
        raise contradicted(finding, bins, tail, name)
    below = np.append(0, bins.counts.cumsum())
    n, shares, level = below[-1], np.exp(_LOG_SHARES), false_alarm / len(_LOG_SHARES)

    def chance(outside: Floats, share: Floats) -> Floats:
        return np.where(outside > 0, special.betainc(np.maximum(outside, 1), n - outside + 1, share), 1)

    # The median is one possible centre, and clears most thresholds without a search.
    middle = bins.middle()
    inside = (
        below[bins.lows.searchsorted(middle + distances, "right")] - below[bins.highs.searchsorted(middle - distances)]
    )
    for index in np.flatnonzero(chance(n - inside, shares) < level):
        reached = bins.lows.searchsorted(bins.highs + 2 * distances[index], "right")
        outside = n - (below[reached] - below[:-1]).max()
        if chance(outside, shares[index]) < level:
            finding = (
                f"wherever the mean is, {outside:,.0f} of {n:,.0f} values are more than "
                f"{round_down(distances[index], 3)} from it, "
                f"but the assumption allows about {round_up(n * shares[index], 2)}"
            )
            raise contradicted(finding, bins, tail, name)


def too_far_apart(least: float, greatest: float, reach: float) -> bool:
    """Whether no mean is within `reach` of both values, with room for rounding."""
    return greatest - least > 2 * (nudged_up(reach) + 4 * math.ulp(max(-least, greatest)))


def check_that_a_mean_fits(bins: Bins, tail: Tail, name: str) -> None:
    """For limits that crossed. That may be one of the misses that delta allows, unless they cross at any delta."""
    log_alpha = math.log(FALSE_ALARM / 2)
    if MeanAbove(bins, tail, log_alpha).limit() > -MeanAbove(bins.negated(), tail.scaled(-1), log_alpha).limit():
        raise contradicted("they rule out every mean, which a far outlier can do", bins, tail, name)


@lru_cache(maxsize=256)
def _thresholds(tail: Tail) -> Floats:
    return tail.inverse_log_survival(_LOG_SHARES)


@lru_cache(maxsize=256)
def _side_thresholds(tail: Tail) -> tuple[Floats, Floats]:
    return tail.distance_below(_LOG_SHARES), tail.mirrored.distance_below(_LOG_SHARES)


def _tells_sides_apart(tail: Tail) -> bool:
    return not np.array_equal(*_side_thresholds(tail))


def contradicted(finding: str, bins: Bins, tail: Tail, name: str = "x") -> AssumptionViolated:
    """The error for a refuted tail, with an estimated assumption that would fit."""
    suggestion: Tail | None = covering_tail(bins)
    remedy = "Check the data for errors."
    if suggestion is not None:
        suggestion = suggestion.within(*tail.support)
        remedy = f"Check the data for errors, or state a wider assumption; {suggestion!r} would fit."
    subject = "The data" if name == "x" else f"The values of {name}"
    return AssumptionViolated(
        f"{subject} contradict the assumption {tail!r}: {finding}. {remedy}", suggestion=suggestion
    )
