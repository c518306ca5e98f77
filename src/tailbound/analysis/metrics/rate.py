"""A rate of successes, from rows of counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Bounded
from ...core.errors import Remedy, TailboundError
from ...inference.summaries.summary import Summary
from ...tables.batch import Column
from ..design import Design
from ..samples.needs import TRIALS, VALUE, Needs
from ..samples.sample import Groups, SummarisedValues, Values
from .base import Estimator, Metric
from .columns import require_column
from .means import plain

# Floats count exactly up to 2⁵³.
_MOST_TRIALS = 1e15
_AS_RATIO = Remedy("If each row is one user, who may count several times, measure a ratio of the two columns")


@dataclass(frozen=True, eq=False)
class Rate(Metric):
    """The share of trials that succeed, as a metric for `analyze`, for a table that has only their counts.

    The result is that of `Mean` on a row of 0 or 1 for each trial, and costs the same for any number of them. Every
    trial must be an independent unit, such as a user. If one user makes several, use `Ratio`.

    Parameters
    ----------
    successes, trials : str
        Columns or expressions of whole numbers. A group's rows are added up.
    nan_policy, scale, require_below, require_above, delta_share
        As for `Mean`.

    Raises
    ------
    TailboundError
        If an option is not valid; and when it is used, if a row has more successes than trials.

    Examples
    --------
    >>> import tailbound as tb
    >>> counts = {"variant": ["A", "B"], "conversions": [500, 620], "users": [10_000, 10_000]}
    >>> tb.analyze(counts, tb.Rate("conversions", "users"), by="variant", baseline="A").get().verdict
    'higher'
    """

    successes: str
    trials: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("successes", self.successes)
        require_column("trials", self.trials)

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return f"{self.successes} per {self.trials}"

    def needs(self, design: Design) -> Needs:
        """The columns that `analyze` reads for it."""
        table = design.table
        if table.unit or table.block or design.pair_on or design.drifts or self.per_unit:
            raise TailboundError(
                "A rate counts every trial as an independent unit, so it takes no units, blocks, pairs or drift.",
                _AS_RATIO,
            )
        names = {VALUE: self.successes, TRIALS: self.trials}
        return Needs(
            columns={name: Column(each, None, self.nan_policy, (0, _MOST_TRIALS)) for name, each in names.items()},
            quantity=f"the rate of {table.resolve(self.successes)!r} among {table.resolve(self.trials)!r}",
            held=True,
            examined=(),
            pooling=_pooling,
            row="trial",
            follows_from_assignment=True,
        )

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """What `analyze` applies to each group."""
        trials = groups.mapped(self._as_trials)
        own = dict(zip(groups.everyone, trials.everyone, strict=True))
        estimate = plain.estimator(Bounded(0, 1), trials, self.narrowest)
        return lambda sample, delta, side: estimate(own[sample], delta, side)

    def _as_trials(self, columns: Mapping[str, Values]) -> Mapping[str, Values]:
        successes, trials = columns[VALUE].array, columns[TRIALS].array
        for name, counts in ((self.successes, successes), (self.trials, trials)):
            if (fractions := counts[counts != np.rint(counts)]).size:
                raise TailboundError(f"{name!r} must hold counts, but it has {fractions[0]:g}. Give whole numbers.")
        if (over := successes > trials).any():
            raise TailboundError(
                f"A row has more successes than trials: {successes[over][0]:,.0f} in {self.successes!r}, and "
                f"{trials[over][0]:,.0f} in {self.trials!r}.",
                Remedy("If the two columns are exchanged", successes=self.trials, trials=self.successes),
                _AS_RATIO,
            )
        return {VALUE: SummarisedValues(Summary.of_counts(int(successes.sum()), int(trials.sum())))}


def _pooling(column: Any) -> list[Remedy]:
    return [
        _AS_RATIO,
        Remedy("If the rows are kinds of traffic, such as days or countries", strata=column),
        Remedy("If each trial is an independent unit all the same", independent=True),
    ]
