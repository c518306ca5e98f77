"""What a watch is asked: its metrics under one design, checked before any row is read."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ...assumptions import Tail
from ...core import checks
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...core.packing import Record
from ...core.result import jsonable
from ...guards.premises import premise_of
from ...guards.split import checked_shares
from ...tables.table import Table, as_names
from ..caps import with_its_cap
from ..design import Baseline, Design, Names, Split, baseline_among
from ..entries import Gap
from ..labels import Label
from ..metrics import Fitted, Metric, Quantile
from ..metrics.assumed import is_open
from ..metrics.columns import require_column
from ..results import Found
from ..samples.needs import TRIALS
from ..statements import Measure
from .settling import seconds_of

AT_ONE_LOOK = "analyse the finished table with `mean`, `quantile` or `compare` (in Python, `analyze`)"


class UnreadTable(Table):
    """Takes names as they are typed, since a pipe shows its columns only with its first row, which may never come."""

    def __init__(self, table: Table) -> None:
        vars(self).update(vars(table))

    def resolve(self, name: str) -> str:
        return name


@dataclass(frozen=True, kw_only=True)
class Question:
    design: Design
    measures: list[Measure]
    delta: float
    #: The chances of this run's rows, by arm in sorted order, so that they may be written in any order on resuming.
    split: dict[str, float]
    baseline: Label | None
    #: The planned last look.
    horizon: int | None
    #: The column by which rows are counted, and the seconds within which each is logged.
    time: str | None
    settle: float

    @property
    def block(self) -> int:
        return self.design.table.block or 1

    @cached_property
    def arms(self) -> list[Label]:
        return [(arm,) for arm in self.split]

    @property
    def has_fixed_targets(self) -> bool:
        """Whether the results are about the rows' one distribution, and not about a period."""
        return not self.split and not self.design.drifts

    def gaps(self, measures: list[Measure], reason: str) -> Found:
        """No result for these metrics. Without arms there is one group, with an empty label."""
        variants = [label for label in self.arms or [()] if label != self.baseline]
        return [Gap(each.name, label, (), reason, each.gate) for each in measures for label in variants]

    def key_of(self, metric: str) -> str:
        """What a saved state calls a metric. A lone one may be spelled in another way on resuming."""
        return metric if len(self.measures) > 1 else ""

    def rows_record(self) -> Record:
        """Which rows count, and in what order. A resumed run may not change that."""
        where, by = self.design.table.where, next(iter(self.design.by), None)
        return {"where": where and " ".join(where.split()), "by": by, "time": self.time, "settle": self.settle}

    def metrics_record(self) -> Record:
        """All else that a state of several metrics depends on."""
        return {
            "metrics": {each.name: _settings_of(each.metric) for each in self.measures},
            "delta": self.delta,
            "side": self.design.side,
            "drift": self.design.drifts,
            "horizon": self.horizon,
            "baseline": self.baseline and self.baseline[0],
        }


def _settings_of(metric: Metric) -> Record:
    def plain(setting: Any) -> Any:
        if isinstance(setting, Fitted):
            return {"fit": jsonable(setting.support)}
        return setting.to_dict() if isinstance(setting, Tail) else jsonable(setting)

    given = {each.name: getattr(metric, each.name) for each in fields(metric) if each.name != "nan_policy"}
    # A setting that a later release adds must not set apart the states that were saved without it.
    return {"kind": type(metric).__name__} | {name: plain(each) for name, each in given.items() if each is not None}


def question_of(
    table: Table,
    metrics: Mapping[str, Metric],
    *,
    by: Names,
    baseline: Any,
    split: Mapping[Any, float] | None,
    drift: bool,
    independent: bool,
    ignore: Names,
    delta: float,
    side: Side,
    horizon: int | None,
    time: str | None,
    settle: Any,
) -> Question:
    """From the arguments of `watch`."""
    names = as_names("by", by)
    if len(names) > 1:
        checks.refuse("by", by, "the one column of each row's arm")
    if names and split is None:
        raise TailboundError(
            "Groups that are watched live may differ just because they were seen at different times.",
            Remedy("If each row got its group at random", split=...),
        )
    if time is None and settle is not None:
        raise TailboundError("Rows settle by their time, and no column is named.", Remedy("To name it", time=...))
    if time is not None:
        require_column("time", time)
    design = Design(
        table=UnreadTable(table),
        premise=premise_of(independent=independent, drift=drift, randomised=split is not None),
        by=names,
        baseline=Baseline.USUAL if names and baseline is None else baseline,
        split=None if split is None else Split(split),
        side=side,
        ignore=as_names("ignore", ignore),
    )
    shares = {} if split is None else {str(arm): share for arm, share in checked_shares(split).items()}
    return Question(
        design=design,
        measures=_measures_of(metrics, design),
        delta=checks.probability("delta", delta),
        split=dict(sorted(shares.items())),
        baseline=baseline_among(design.baseline, [(arm,) for arm in shares], names, of_split=True) if names else None,
        horizon=None if horizon is None else checks.count("horizon", horizon),
        time=time,
        settle=0.0 if settle is None else seconds_of(settle),
    )


def _measures_of(metrics: Mapping[str, Metric], design: Design) -> list[Measure]:
    """Refuses what no look at a stream can serve."""
    if design.table.unit:
        raise TailboundError(
            "A stream cannot be pooled by unit, since a unit's next row may always be to come.",
            Remedy(f"Send one row for each unit once it is complete, or {AT_ONE_LOOK}"),
        )
    measures = [Measure.of(name, with_its_cap(metric, design), design) for name, metric in metrics.items()]
    for measure in measures:
        _refuse_fit_on_the_stream(measure.metric)
        if design.by and TRIALS in measure.needs.columns:
            raise TailboundError(
                "Rows of counts do not show the order in which units got their arms, so a look could fall between "
                "one arm's row and another's.",
                Remedy(f"Send one row for each unit, or {AT_ONE_LOOK}"),
            )
    omits = any(column.nan_policy == "omit" for each in measures for column in each.needs.columns.values())
    if design.table.block and omits and len(measures) > 1:
        raise TailboundError(
            "With missing values left out, each metric would have other blocks.", Remedy("Watch one metric at a time")
        )
    return measures


def _refuse_fit_on_the_stream(metric: Metric) -> None:
    assumptions = [getattr(metric, name, None) for name in ("tail", "denominator_tail", "size_tail")]
    fits_sizes = isinstance(metric, Quantile) and metric.counts_every_row and metric.size_tail is None
    if fits_sizes:
        raise TailboundError("A stream needs a stated assumption on the weights.", Remedy("To state it", size_tail=...))
    if any(is_open(each) or (isinstance(each, Fitted) and each.history is None) for each in assumptions):
        raise TailboundError(
            "A stream needs a stated assumption, or one that was estimated before its first row.",
            Remedy("If the values have a known range", low=..., high=...),
            Remedy("To count large values as a cap", cap=..., low=...),
            Remedy("To say how rare large values are", tail=...),
            Remedy("To estimate it from earlier data", tail_from=...),
        )
