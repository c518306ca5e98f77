"""`fit` and `plan`: what to assume, and how many rows to collect."""

from typing import Annotated, Any

from typer import Option

from ..core.errors import TailboundError
from ..core.text import round_up
from .data import ByOption, ColumnOption, Data, support_of
from .options import Assumption, Level, Output, Printing, Side, SideOption
from .reading import for_each, reading_remarks, scanning, subject
from .render import sentences, table
from .report import show


def fit(
    *, column: ColumnOption = None, by: ByOption = None, assumption: Assumption, output: Output, data: Data
) -> None:
    """Estimate an assumption from data and print its flags; or, given --tail, set that one beside the data."""
    from ..inference.diagnostics.fitting import tail_report
    from ..io.samples import read_samples

    if by is not None and output.plot is not None:
        raise TailboundError("--plot draws one tail, so `fit` cannot take it with --by. Leave out one of the two.")
    # A floor and a ceiling alone are known limits for the fit, not the whole assumption.
    stated = None if assumption.tail is None else assumption.stated()
    support = support_of(assumption.low, assumption.high) if stated is None else stated.support
    with scanning(data.request(column, by=by, support=support)) as scan:
        groups = read_samples(scan)
    reports = for_each(
        groups,
        lambda label: tail_report(groups[label][0].summary, stated, low=assumption.low, high=assumption.high),
        lambda label: subject(scan, label),
    )
    records = {label: report.to_dict() for label, report in reports.items()}
    lines = []
    for label, report in reports.items():
        title = scan.names[0] + (f" in {label}" if label else "")
        lines += [
            f"{title}: {records[label]['statement']}",
            "",
            *_tail_table(report),
            "",
            f"Flags: {report.tail.flags}",
            "",
        ]
    drawn, record = (reports[""], records[""]) if by is None else (reports, {"groups": records})
    show(drawn, scan.names[0], record, lines[:-1], reading_remarks(scan), output)


def _tail_table(report: Any) -> list[str]:
    rows = [
        [round_up(distance, 3), _one_in(observed), _one_in(allowed)]
        for distance, observed, allowed in zip(report.distances, report.observed, report.allowed, strict=True)
    ]
    return table(["distance from the mean", "seen", "allowed"], rows)


def _one_in(share: float) -> str:
    return "none" if share < 1e-300 else f"{share:.0%}" if share > 0.095 else f"1 in {1 / share:,.0f}"


def plan(
    *,
    margin: Annotated[float, Option(help="The half-width to reach.")],
    sd: Annotated[
        float | None, Option(help="A pilot's standard deviation, for a smaller n that is expected, not guaranteed.")
    ] = None,
    method: Annotated[str, Option(help="best, or a named inequality such as hoeffding.")] = "best",
    assumption: Assumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    output: Printing,
) -> None:
    """How many rows are needed to know a mean to within a margin."""
    from ..inference.fixed import planning

    record = planning.plan(assumption.required(), margin, level.total, sd=sd, method=method, side=side.value).to_dict()
    output.print(record, sentences(record))
