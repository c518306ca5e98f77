"""`mean` and `quantile`: an interval for one column, or one for each group."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..core.text import exact
from .data import ByOption, ColumnOption, Data
from .gates import Gate
from .options import Level, Output, Side, SideOption
from .reading import for_each, reading_remarks, scanning, subject
from .report import counted_interval_cells, show_groups, show_one
from .tails import DataAssumption

if TYPE_CHECKING:
    from ..io.scan import Scan


class Method(StrEnum):
    BEST = "best"
    BETTING = "betting"


def mean(
    *,
    column: ColumnOption = None,
    by: ByOption = None,
    method: Annotated[Method, Option(help="betting is wider, and rests on Ville's inequality alone.")] = Method.BEST,
    assumption: DataAssumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    data: Data,
) -> None:
    """A guaranteed interval for the mean of a column."""
    from ..inference.fixed.mean import mean_interval
    from ..io.samples import read_samples, summaries_of

    gate.refuse_relative()
    with scanning(data.request(column, by=by, support=assumption.support)) as scan:
        groups = read_samples(scan)
    data.check_independence({subject(scan, label): sample.leading for label, (sample,) in groups.items()})
    tails = assumption.tails(scan, summaries_of(groups))
    interval = partial(mean_interval, delta=level.total / len(groups), side=side.value, method=method.value)
    results = for_each(
        groups, lambda label: interval(groups[label][0].summary, tails[label][0]), partial(subject, scan)
    )
    _report(results, "Mean", scan, level, output, gate)


def quantile(
    *,
    q: Annotated[float, Option("--q", help="Which quantile: 0.5 is the median, 0.99 is p99.")],
    column: ColumnOption = None,
    by: ByOption = None,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    data: Data,
) -> None:
    """An exact interval for a quantile, such as p99. It needs no assumption on the tail."""
    from ..core import checks
    from ..inference.fixed.quantile import quantile_interval
    from ..io.samples import read_values

    gate.refuse_relative()
    checks.probability("--q", q, 0.99)
    with scanning(data.request(column, by=by, thin=True)) as scan:
        groups = {label: values for label, (values,) in read_values(scan).items()}
    data.check_independence({subject(scan, label): values for label, values in groups.items()})
    share = level.total / len(groups)
    results = {
        label: replace(quantile_interval(values, q, share, side=side.value), omitted=scan.omitted[label])
        for label, values in groups.items()
    }
    _report(results, f"The {exact(q)} quantile", scan, level, output, gate)


def _report(results: dict[str, Any], what: str, scan: "Scan", level: Level, output: Output, gate: Gate) -> None:
    name, by, remarks = scan.names[0], scan.request.by, reading_remarks(scan)
    if by is None:
        show_one(results[""], name, remarks, output)
    else:
        show_groups(
            results, f"{what} of {name} by {by}", by, level.total, counted_interval_cells, remarks, output, gate
        )
    gate.finish(results.values(), output)
