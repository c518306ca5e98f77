"""What a randomised experiment says about the period observed. Proof: docs/proofs/drift.md."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....core.checks import Side
from ....core.text import counted
from ...sequential.drift.mean import near_one_centre
from ...sequential.drift.rows import PeriodRows
from ...sequential.horizon import Limits, holding
from ..two_sample import Comparison, RelativeChange, relative_estimate, verdict_of

#: The share of δ for the baseline's own mean, which every relative change divides by. The variants share the rest.
BASELINE_SHARE = 0.05


@dataclass(frozen=True, kw_only=True, repr=False)
class PeriodComparison(Comparison):
    """A `Comparison` of what all the units of a period would have averaged under b, and under a.

    It stays valid however often you look, and says nothing of any other period.

    Attributes
    ----------
    estimate_a, estimate_b : float
        Each arm's plain mean. The estimate of the difference also cancels the drift and any ramp, so it differs from
        the difference of these.
    left_out : int
        The rows of a first batch that came before the period, because nothing was known to measure them against.
    drift : bool
        Always true.

    Examples
    --------
    >>> import tailbound as tb
    >>> monitor = tb.ComparisonMonitor(tb.Bounded(0, 1), split={"a": 0.5, "b": 0.5})
    >>> monitor.update(a=[0, 1] * 200, b=[1, 1, 1, 0] * 100)
    >>> print(monitor.interval.statement())
    With 95% confidence, the mean over the period observed for b minus that for a is between ...: b is higher. ...
    """

    left_out: int = 0
    drift: bool = True

    def claim(self) -> str:
        """The difference, the verdict and the relative change, rounded outward."""
        claim = Comparison.claim(replace(self, quantity=f"{self.quantity or 'the mean'} over the period observed"))
        if self.left_out:
            claim += f" The period starts after the first batch, of {counted(self.left_out, self.row)}."
            if not self.n_a + self.n_b:
                return f"{claim} Pass more batches, or give the rows in time order to an ExperimentMonitor."
        return f"{claim} It holds however often you look, and says nothing of other periods."

    def premise(self) -> str:
        """What is assumed besides the tail."""
        if self.paired:
            return f"the pairs come in time order{near_one_centre(self.tail, 'each value, given the earlier pairs')}"
        dropped = ", a value is as likely to be missing in every arm" if self.omitted else ""
        return (
            f"each {self.row} got its arm at random with the stated chances whatever came before, the {self.row}s are "
            f"in the order in which they got their arms (or in batches of it, cut without seeing them){dropped}"
            + near_one_centre(self.tail, "each, in any arm and given those before it")
        )


def compare_over_period(
    rows: PeriodRows, labels: Sequence[Hashable], baseline: int, delta: float, side: Side, horizon: int | None
) -> dict[Any, PeriodComparison]:
    """Each other arm against the baseline, all at once."""
    tail, tally = rows.stream.tail, rows.everything()
    floor, ceiling = tail.support
    variants = [arm for arm in range(len(labels)) if arm != baseline]
    means, counts = [math.nan] * len(labels), [0] * len(labels)
    baseline_limits, effects = tail.support, dict.fromkeys(variants, (floor - ceiling, ceiling - floor))
    if tally is not None:
        limits = rows.limits(tally, delta, horizon)
        means, counts = [limits.estimate(arm) for arm in range(len(labels))], (tally.counts - tally.left_out).tolist()
        baseline_limits = limits.mean(baseline, limits.log_delta + math.log(BASELINE_SHARE / 2), "two-sided")
        limit_count = len(variants) * (2 if side == "two-sided" else 1)
        log_alpha = limits.log_delta + math.log((1 - BASELINE_SHARE) / limit_count)
        effects = {arm: limits.effect(arm, baseline, log_alpha, side) for arm in variants}

    plain = None if tally is None else tally.plain_means()
    observed = means if plain is None else plain.tolist()

    def comparison(arm: int) -> PeriodComparison:
        estimate = means[arm] - means[baseline]
        low, high = holding(estimate, effects[arm])
        # The weighted mean of values that are all 0 is only near 0.
        change = relative_estimate(estimate, means[baseline] if observed[baseline] else 0.0)
        changes = _relative_limits((low, high), holding(means[baseline], baseline_limits), floor >= 0)
        return PeriodComparison(
            estimate=estimate,
            low=low,
            high=high,
            relative=RelativeChange(change, *holding(change, changes)),
            verdict=verdict_of(low, high),
            n_a=int(counts[baseline]),
            n_b=int(counts[arm]),
            paired=False,
            omitted=rows.stream.omitted,
            estimate_a=observed[baseline],
            estimate_b=observed[arm],
            labels=(str(labels[baseline]), str(labels[arm])),
            left_out=0 if tally is None else int(tally.left_out.sum()),
            side=side,
            delta=delta,
            tail=tail,
            method="betting-with-drift",
            _premise="",
        )

    return {labels[arm]: comparison(arm) for arm in variants}


def _relative_limits(effect: Limits, baseline: Limits, never_negative: bool) -> Limits:
    """The range of effect/|baseline| over the two intervals."""
    smallest, largest = max(baseline[0], -baseline[1], 0), max(-baseline[0], baseline[1])

    def least(numerator: float) -> float:
        size = largest if numerator > 0 else smallest
        return math.nextafter(numerator / size, -math.inf) if size else -math.inf

    # A mean that is never negative cannot fall by more than all of itself.
    return max(least(effect[0]), -1.0 if never_negative and smallest else -math.inf), -least(-effect[1])
