"""`fit`: what to assume."""

from typing import Any

from ...core.errors import TailboundError
from ...reports.tables import text_table
from ..data import BysOption, ColumnOption, Data, support_of
from ..groups import read_groups
from ..options import Assumption, Output
from ..report import show


def fit(
    *, column: ColumnOption = None, by: BysOption = None, assumption: Assumption, output: Output, data: Data
) -> None:
    """Estimate an assumption from data and print its flags; or, given --tail, set that one beside the data."""
    from ...analysis.labels import label_text
    from ...inference.fitting.fit import tail_report

    # A floor and a ceiling alone are known limits for the fit, not the whole assumption.
    stated = None if assumption.tail is None else assumption.stated()
    groups = read_groups(
        data, column, by, support_of(assumption.low, assumption.high) if stated is None else stated.support
    )
    reports, lines = {}, []
    for label, line in groups.lines.items():
        try:
            report = reports[label_text(label)] = tail_report(line.summary, stated, assumption.low, assumption.high)
        except TailboundError as error:
            raise error.about(groups.subject(label)) from None
        title = groups.name + (f" in {label_text(label)}" if label else "")
        lines += [f"{title}: {report.statement()}", "", *_sides_table(report), "", f"Flags: {report.flags}", ""]
    records = {label: report.to_dict() for label, report in reports.items()}
    drawn, record = (reports, {"groups": records}) if by else (reports[""], records[""])
    show(drawn, groups.name, record, lines[:-1], groups.remarks, output)


def _sides_table(report: Any) -> list[str]:
    rows = {
        f"{distance:.3g} {name}": [_one_in(observed), _one_in(allowed)]
        for name, side, order in (("below", report.below, -1), ("above", report.above, 1))
        for distance, observed, allowed in list(zip(side.distances, side.observed, side.allowed, strict=True))[::order]
    }
    return text_table(
        ["at least this far from the mean", "seen", "allowed"], ([key, *row] for key, row in rows.items()), labels=0
    )


def _one_in(share: float) -> str:
    if share < 1e-9:
        return "under 1 in a billion"
    return f"{share:.0%}" if share > 0.095 else f"1 in {float(f'{1 / share:.2g}'):,.0f}"
