"""`fit`: what to assume."""

from dataclasses import replace

from ...core.errors import TailboundError
from ...reports.theory import tails_document
from ..data import BysOption, ColumnOption, Data, support_of
from ..groups import read_groups
from ..options import Assumption
from ..output import Output


def fit(
    *, column: ColumnOption = None, by: BysOption = None, assumption: Assumption, output: Output, data: Data
) -> None:
    """Estimate an assumption from data and print its flags; or, given --tail, set that one beside the data."""
    from ...analysis.labels import label_text
    from ...inference.fitting.report import tail_report

    # A floor and a ceiling alone are known limits for the fit, not the whole assumption.
    stated = None if assumption.tail is None else assumption.stated()
    groups = read_groups(
        data, column, by, support_of(assumption.low, assumption.high) if stated is None else stated.support
    )
    reports = {}
    for label, line in groups.values.items():
        try:
            reports[label_text(label)] = tail_report(line.summary, stated, assumption.low, assumption.high)
        except TailboundError as error:
            raise error.about(groups.subject(label)) from None
    records = {label: report.to_dict() for label, report in reports.items()}
    named = {groups.name + (f" in {label}" if label else ""): record for label, record in records.items()}
    document = replace(tails_document(named), remarks=groups.remarks)
    results = [{"group": label or None, **record} for label, record in records.items()]
    drawn, record = (reports, {"groups": records}) if by else (reports[""], records[""])
    output.show(drawn, document=document, record={**record, "results": results}, subject=groups.name)
