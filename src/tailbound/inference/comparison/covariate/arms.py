"""The arms of a comparison with a covariate, and the checks on them. Proof: docs/proofs/covariate.md."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ....assumptions import Tail
from ....core.errors import FALSE_ALARM, AssumptionViolated, TailboundError
from ....guards.order.trace import check_order
from ...fitting.contradiction import checked_summary
from ...fitting.covering_tail import covering_tail
from ...summaries.summary import Summary, summarize_column
from ..independent import compare
from ..two_sample import pair_of_tails
from .slope import CovariateRows

Fit = Callable[[Summary], Tail]

# The covariate's means are compared only if they are this many standard errors apart, which only saves time.
_SUSPICIOUS = 4


class Adjusted(NamedTuple):
    """Values of factor·Y − slope·X, and the assumption on them."""

    summary: Summary
    tail: Tail


class Group(NamedTuple):
    """The rows of an arm that the slope did not come from, and what is assumed of their two columns."""

    name: str
    rows: CovariateRows
    tail: Tail
    covariate_tail: Tail | None

    def adjusted(self, slope: float, fit: Fit | None, factor: float = 1.0) -> Adjusted:
        summary = summarize_column(self.rows.adjusted(slope, factor), f"{self.name} less its covariate")
        if slope == 0:
            return Adjusted(summary, self.tail.scaled(factor))
        implied = None if self.covariate_tail is None else self.tail.scaled(factor).minus(self.covariate_tail, slope)
        if fit is None:
            assert implied is not None
            return Adjusted(summary, implied)
        try:
            fitted = fit(summary).as_estimate()
        except TailboundError as error:
            raise error.about(f"{self.name} less its covariate") from None
        return Adjusted(summary, fitted if implied is None else fitted.within(*implied.support))


def check_groups(groups: list[Group], slope: float, *, tails_are_used: bool, independent: bool) -> None:
    for name, rows, tail, covariate_tail in groups:
        for values, stated, label in ((rows.y, tail, name), (rows.x, covariate_tail, f"the covariate of {name}")):
            if stated is not None and tails_are_used:
                checked_summary(values, stated, label)
        if not independent:
            check_order(rows.adjusted(slope), f"{name} less its covariate", false_alarm=FALSE_ALARM / 3)
    if not independent:
        check_order(groups[0].rows.y, "a", false_alarm=FALSE_ALARM / 3)
    _check_balance(*groups)


def _check_balance(a: Group, b: Group) -> None:
    """Refuses a covariate whose mean is shown to differ between the groups."""
    x_a, x_b = a.rows.x, b.rows.x
    if abs(x_b.mean() - x_a.mean()) <= _SUSPICIOUS * math.sqrt(x_a.var() / len(x_a) + x_b.var() / len(x_b)):
        return
    summaries = Summary.of_checked(x_a), Summary.of_checked(x_b)
    suggested = covering_tail((summaries[0] + summaries[1]).bins)
    tails = a.covariate_tail or suggested, b.covariate_tail or suggested
    if None in tails or compare(*summaries, pair_of_tails(tails), FALSE_ALARM).verdict == "undecided":
        return
    raise AssumptionViolated(
        f"The covariate's mean differs between the groups by {x_b.mean() - x_a.mean():.3g}, which is more than chance, "
        "so adjusting for it would bias the comparison. Use one that was measured before the groups were assigned, "
        "and check that the assignment was random."
    )
