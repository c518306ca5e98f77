"""`mean`: an interval for a column's mean or a ratio, in all the rows or in each group."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..data import BysOption, ColumnsOption, Data, DriftOption, Strata
from ..gates import Gate
from ..metrics import Counts, Per, ProxyOption, SlopeOption, proxy_of, shared_settings
from ..options import Level, Side, SideOption
from ..output import Output
from ..readouts import columns_of, show_analysis
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...analysis.metrics import Metric


class Method(StrEnum):
    BEST = "best"
    BETTING = "betting"


def mean(
    *,
    column: ColumnsOption = None,
    by: BysOption = None,
    strata: Strata,
    per: Per,
    counts: Counts,
    proxy: ProxyOption = None,
    slope: SlopeOption = None,
    method: Annotated[Method, Option(help="betting is wider, and rests on Ville's inequality alone.")] = Method.BEST,
    assumption: DataAssumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    drift: DriftOption = False,
    data: Data,
) -> None:
    """A guaranteed interval for the mean of a column. With no assumption, one for each of a few ceilings."""
    from ...analysis.metrics import Mean

    table, tail, settings = data.table(), assumption.assumption(data), shared_settings(data, gate)
    of_means = {"method": None if method is Method.BEST else method.value, "proxy": proxy, "slope": slope}
    per.refuse_with(**of_means)
    metrics: list[Metric]
    if (rate := counts.rate(settings, column=column, **of_means, **vars(per), **vars(assumption))) is not None:
        metrics = [rate]
    else:
        metrics = [
            per.ratio(name, tail, settings)
            or Mean(name, tail, method=method.value, proxy=proxy_of(proxy), slope=slope, **settings)
            for name in columns_of(column, table, by, per.per, strata.strata, proxy)
        ]
    show_analysis(table, metrics, data, level, output, by=by, side=side.value, drift=drift, **strata.arguments())
