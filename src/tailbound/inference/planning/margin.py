"""How many rows a margin needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...bounds import mean_of
from ...core import checks
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import AssumptionViolated, TailboundError
from ...core.result import Result
from ...core.text import confidence, counted, exact, round_up
from ...numerics.roots import least_where
from ..fixed.mean_above import MeanAbove
from ..interval import INDEPENDENT_ROWS
from ..summaries.bins import Bins

MOST_ROWS = 10**15
# After this many guesses, or where there is none, a search grows by this factor or bisects.
_INTERPOLATIONS, _GROWTH = 12, 8


@dataclass(frozen=True, kw_only=True, repr=False)
class SamplePlan(Result):
    """`n` rows reach the margin: surely for the sample mean, or, if `expected`, on average for `mean_interval`.

    Attributes
    ----------
    n : int
        The number of rows.
    margin : float
        The distance from the true mean, or the half-width, that they reach.
    sd : float or None
        The pilot's standard deviation, if one was given.
    expected : bool
        Whether the plan rests on `sd`, and so is an expectation.
    side : {"two-sided", "upper", "lower"}
        The side on which the margin holds.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.plan(tb.Bounded(0, 1), 0.02, method="hoeffding").statement()
    'With 95% confidence, the mean of 4,612 rows is at most 0.02 from the true mean.'
    """

    n: int
    margin: float
    sd: float | None
    expected: bool
    side: Side

    @property
    def guaranteed(self) -> bool:
        """False if the assumption was estimated, or the plan rests on a pilot."""
        return super().guaranteed and not self.expected

    def claim(self) -> str:
        """The number of rows and the margin that they reach."""
        rows, margin, level = counted(self.n, "row"), exact(self.margin), confidence(self.delta)
        if self.sd is not None:
            return (
                f"If the standard deviation is {exact(self.sd)}, the {level} interval from {rows} is expected to reach "
                f"a margin of {margin}; it will be valid whatever its width."
            )
        where = {"two-sided": "from", "upper": "above", "lower": "below"}[self.side]
        return f"With {level} confidence, the mean of {rows} is at most {margin} {where} the true mean."

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return INDEPENDENT_ROWS


class ExpectedSize(int):
    """A sample size that rests on a pilot's standard deviation. It is an int whose repr says so."""

    expected = True

    def __repr__(self) -> str:
        return f"{int(self)} (expected, not guaranteed)"

    def __str__(self) -> str:
        return str(int(self))


def sample_size(
    tail: Tail,
    margin: float,
    delta: float = 0.05,
    sd: float | None = None,
    method: str = "best",
    *,
    side: Side = "two-sided",
) -> int:
    """The number of rows with which the sample mean is within `margin` of the mean, with probability 1 − delta.

    It is for one mean. For a comparison of arms, use `plan_experiment`.

    Parameters
    ----------
    tail : Tail
        The assumption on each row.
    margin : float
        The wanted distance, in the data's units.
    delta : float, default 0.05
        The probability of being further out.
    sd : float, optional
        A pilot's standard deviation. With it, the answer is instead the n at which `mean_interval` is expected to
        reach a half-width of `margin`.
    method : str, default "best"
        The inequality, as for `mean_of`.
    side : {"two-sided", "upper", "lower"}, default "two-sided"
        The side on which the margin must hold.

    Returns
    -------
    int
        With `sd`, an int whose repr says that it is an expectation.

    Raises
    ------
    TailboundError
        If the margin needs more than 10¹⁵ rows.
    AssumptionViolated
        If `sd` is far more than the assumption allows.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.sample_size(tb.Bounded(0, 1), 0.02, method="hoeffding")
    4612
    """
    planned = plan(tail, margin, delta, sd=sd, method=method, side=side)
    return ExpectedSize(planned.n) if planned.expected else planned.n


def plan(
    tail: Tail,
    margin: float,
    delta: float = 0.05,
    *,
    sd: float | None = None,
    method: Any = "best",
    side: Side = "two-sided",
) -> SamplePlan:
    """`sample_size` as a result that states its claim and what it assumes.

    Parameters
    ----------
    tail, margin, delta, sd, method, side
        As for `sample_size`.

    Returns
    -------
    SamplePlan

    Raises
    ------
    TailboundError
        As `sample_size` does.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.plan(tb.SubGaussian(1), 0.1, sd=0.5).expected
    True
    """
    tail, margin, log_alpha = require_tail(tail), checks.positive("margin", margin), checks.log_level(delta, side)
    if sd is None:
        n = _rows_needed(lambda n: mean_of(tail, n, method=method).radius(delta, side=side), margin)
    else:
        sd = checks.at_least("sd", sd, 0)
        if method != "best":
            raise TailboundError(f"method={method!r} does not use a pilot's sd. Leave out one of the two.")
        allowed = math.sqrt(tail.variance_bound)
        if sd > 2 * allowed:
            raise AssumptionViolated(f"sd is {exact(sd)}, but the assumption allows at most {round_up(allowed)}.")
        spread = min(sd, allowed)
        sides = [each for each, unused in ((tail, "upper"), (tail.mirrored, "lower")) if side != unused]
        n = _rows_needed(
            lambda n: sum(_typical_margin(each, n, spread, log_alpha) for each in sides) / len(sides), margin
        )
    return SamplePlan(
        n=n, margin=margin, sd=sd, expected=sd is not None, side=side, delta=float(delta), tail=tail, method=method
    )


def _typical_margin(tail: Tail, n: int, sd: float, log_alpha: float) -> float:
    """The distance from the mean to the lower limit on a plain sample with this sd, away from any floor."""
    floor, ceiling = tail.support
    centre = floor + min((ceiling - floor) / 2, 1e4 * tail.noise_scale) if math.isfinite(floor) else 0.0
    noise, counts = _plain_sample(tail, n, sd)
    bins = Bins.of_points(centre + noise[counts > 0], counts[counts > 0])
    return centre - MeanAbove(bins, tail, log_alpha).tested_limit()


def _plain_sample(tail: Tail, n: int, sd: float) -> tuple[Floats, Floats]:
    """Rising values with mean 0, and their counts: ±sd, or lopsided if one side is too short for that."""
    # Each side's length is about where the interval clips it.
    below, above = (float(side.distance_below(math.log(min(3 / n, 0.5)))) for side in (tail, tail.mirrored))
    if n == 1 or below == above or min(below, above) >= sd:
        return sd * np.array([-1.0, 0.0, 1.0]), np.array([n // 2, n % 2, n // 2], dtype=float)
    short = min(below, above)
    far_count = max(math.floor(n / (1 + (sd / short) ** 2)), 1)
    near = min(short, sd * math.sqrt(far_count / (n - far_count)))
    noise, counts = np.array([-near, near * (n - far_count) / far_count]), np.array([n - far_count, far_count], float)
    return (noise, counts) if below < above else (-noise[::-1], counts[::-1])


def least_number(holds: Callable[[float], bool]) -> float:
    """The least t ≥ 0 at which a monotone condition holds, or infinity."""
    return float(least_where(lambda t: np.asarray(holds(float(t)))))


def _rows_needed(margin_at: Callable[[int], float], margin: float) -> int:
    if (n := least_n(margin_at, margin)) is None:
        raise TailboundError(f"A margin of {margin:g} needs more than {MOST_ROWS:.0e} rows. Ask for a wider one.")
    return n


def least_n(margin_at: Callable[[int], float], margin: float, *, start: int = 1000, tolerance: float = 0) -> int | None:
    """An n that was seen to reach the margin, where n − 1 was seen not to; None if there is none up to `MOST_ROWS`.

    With a `tolerance`, n may be too large by about that share.
    """
    short, enough, n, before = 0, MOST_ROWS + 1, min(start, MOST_ROWS), (0, math.nan)
    for attempt in range(200):
        reached = margin_at(n)
        short, enough = (short, n) if reached <= margin else (n, enough)
        if enough - short <= max(1, tolerance * short) or margin * (1 - tolerance / 2) < reached <= margin:
            break
        # Margins fall about like a power of n, so interpolation needs only a few of these costly steps.
        with np.errstate(all="ignore"):
            power = np.log(np.float64(before[1]) / reached) / np.log(n / np.float64(before[0]))
            guess = n * (np.float64(reached) / margin) ** (1 / power if 0.05 < power < 3 else 2) * (1 + tolerance / 2)
        before = n, reached
        if attempt < _INTERPOLATIONS and short <= guess <= enough:
            n = math.ceil(guess)
        else:
            n = _GROWTH * short if enough > MOST_ROWS else (short + enough) // 2
        n = min(max(n, short + 1), enough - 1)
    return enough if enough <= MOST_ROWS else None
