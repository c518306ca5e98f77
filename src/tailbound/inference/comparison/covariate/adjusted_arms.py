"""Two arms with a covariate taken out, ready to be compared under any assumption. Proof: docs/proofs/covariate.md."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....assumptions import Tail
from ....core import checks
from ....core.arrays import Floats
from ...summaries.summary import Summary, summarize_column
from .adjustment import Adjustment, CovariateRows, least_squares_slope, total
from .pilot import pick_pilots, pilot_share


class AdjustedSample:
    """The rows of one arm in one stratum. `own` summarises the metric itself, with the pilot's rows."""

    def __init__(self, rows: CovariateRows, kept: CovariateRows, adjustment: Adjustment) -> None:
        self.own = Summary.of_checked(rows.y)
        self._all_y, self._y, self._subtracted = rows.y, kept.y, adjustment.of(kept.x)
        self._summaries: dict[float, Summary] = {}

    def adjusted(self, factor: float = 1.0) -> Summary:
        """factor·Y less the adjustment, without the pilot's rows."""
        if factor not in self._summaries:
            self._summaries[factor] = summarize_column(factor * self._y - self._subtracted, "the adjusted metric")
        return self._summaries[factor]

    def unadjusted(self, factor: float) -> Summary:
        """factor·Y, of all the rows."""
        return self.own if factor == 1 else summarize_column(factor * self._all_y, "the metric")


class AdjustedArms(NamedTuple):
    """All that a comparison needs of the rows. None of it depends on the metric's assumption, or on delta."""

    a: list[AdjustedSample]
    b: list[AdjustedSample]
    weights: list[float]
    adjustment: Adjustment
    estimate_a: float
    estimate_b: float
    #: As in `Pilots`, or 0 if nothing was picked.
    chance_of_seed: float
    has_history: bool

    @classmethod
    def of(
        cls,
        a: Sequence[CovariateRows],
        b: Sequence[CovariateRows],
        weights: Sequence[float] = (1.0,),
        *,
        slope: float | None = None,
        history: CovariateRows | None = None,
        covariate_tail: Tail | None = None,
        seed: Any = 0,
    ) -> "AdjustedArms":
        """From each arm's rows, stratum by stratum, none of them empty. The weights are shares that add up to 1.

        The adjustment comes from `history`, which holds other units; or from `slope` and two known ends of
        `covariate_tail`; or else from a pilot of the rows. A given `slope` is always the one that is used.
        """
        samples = [*a, *b]
        adjustment = _known_adjustment(slope, history, covariate_tail)
        kept, chance_of_seed = samples, 0.0
        if adjustment is None:
            shares = [pilot_share(sum(len(rows.y) for rows in arm)) for arm in (a, b) for _ in arm]
            places, chance_of_seed = pick_pilots(samples, shares, checks.generator(seed))
            picks = list(zip(samples, places, strict=True))
            adjustment = Adjustment.learned_from([CovariateRows(y[at], x[at]) for (y, x), at in picks], slope)
            kept = [CovariateRows(np.delete(y, at), np.delete(x, at)) for (y, x), at in picks]
        adjusted = [AdjustedSample(rows, rest, adjustment) for rows, rest in zip(samples, kept, strict=True)]

        fitted = least_squares_slope(samples) if slope is None else None
        subtracted = [adjustment.of(rows.x) if fitted is None else fitted * rows.x for rows in samples]
        shifts_a, shifts_b = np.transpose(list(map(_imbalance, subtracted[: len(a)], subtracted[len(a) :])))
        means = np.array([each.own.mean for each in adjusted]) - np.append(shifts_a, shifts_b)
        estimate_a, estimate_b = (means.reshape(2, -1) @ np.array(weights)).tolist()
        return cls(
            adjusted[: len(a)],
            adjusted[len(a) :],
            list(weights),
            adjustment,
            estimate_a,
            estimate_b,
            chance_of_seed,
            history is not None,
        )


def _known_adjustment(slope: float | None, history: CovariateRows | None, tail: Tail | None) -> Adjustment | None:
    if history is not None:
        return Adjustment.learned_from([history], slope)
    if slope == 0:
        return Adjustment()
    # Estimated ends may have come from the very rows that they would clip.
    if slope is not None and tail is not None and tail.guaranteed and np.isfinite(tail.support).all():
        return Adjustment.within(slope, *tail.support)
    return None


def _imbalance(a: Floats, b: Floats) -> tuple[float, float]:
    """How far each arm's mean is from that of both."""
    total_a, total_b = total(a), total(b)
    overall = (total_a + total_b) / (len(a) + len(b))
    return total_a / len(a) - overall, total_b / len(b) - overall
