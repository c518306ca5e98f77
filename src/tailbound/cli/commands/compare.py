"""`compare`: groups in one column against a baseline, or two columns of pairs."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...core.errors import TailboundError
from ...core.text import round_outward
from ..data import ByOption, ColumnOption, Data
from ..gates import Gate
from ..options import ASSUMPTION, Level, Output, Side, SideOption
from ..reading import for_each, reading_remarks, scanning, subject
from ..render import note
from ..report import interval_cells, show_groups, show_one
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...inference.comparison.two_sample import Comparison
    from ...io.scan import Scan

_USUAL_BASELINES = ("baseline", "control", "a")


def compare(
    *,
    column: ColumnOption = None,
    by: ByOption = None,
    baseline: Annotated[
        str | None,
        Option(metavar="GROUP", help="The group to compare with. Default: one named baseline, control or A."),
    ] = None,
    paired: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Two columns that were measured on the same items.")
    ] = None,
    assumption: DataAssumption,
    difference_tail: Annotated[
        str | None,
        Option(metavar="SPEC", help="With --paired: a tighter assumption on NEW - OLD.", rich_help_panel=ASSUMPTION),
    ] = None,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    data: Data,
) -> None:
    """An interval for a difference of means: variant minus baseline. A gate may be relative, as 5%."""
    if paired is not None:
        if column is not None or baseline is not None:
            raise TailboundError("--paired names both columns, the baseline first. Leave out --column and --baseline.")
        scan, results = _of_pairs(paired, by, data, assumption, difference_tail, level.total, side, gate)
        names = list(paired)
        title = f"Mean of {paired[1]} minus mean of {paired[0]}" + (f", by {by}" if by else "")
        is_single = by is None
    else:
        if by is None:
            raise TailboundError(
                "Say what to compare: --by COLUMN for groups of rows, or --paired OLD NEW for columns."
            )
        if difference_tail is not None:
            raise TailboundError("--difference-tail describes the differences of pairs, so it needs --paired.")
        scan, baseline, results = _of_groups(column, by, baseline, data, assumption, level.total, side)
        names = [baseline, *results]
        title = f"Mean of {scan.names[0]} in each {by} minus that in {baseline}"
        is_single = len(results) == 1
    if is_single:
        measure = "" if paired else f"{scan.names[0]}, "
        show_one(
            next(iter(results.values())), f"{measure}a = {names[0]}, b = {names[1]}", reading_remarks(scan), output
        )
    else:
        show_groups(results, title, str(by), level.total, _cells, reading_remarks(scan), output, gate)
    gate.finish(results.values(), output)


def _of_groups(
    column: str | None, by: str, baseline: str | None, data: Data, assumption: DataAssumption, delta: float, side: Side
) -> tuple["Scan", str, dict[str, "Comparison"]]:
    from ...inference.comparison import independent as comparison
    from ...io.samples import read_samples, summaries_of

    with scanning(data.request(column, by=by, support=assumption.support, disjoint_units=True)) as scan:
        groups = read_samples(scan)
    base = _baseline(baseline, list(groups), by)
    data.check_independence({subject(scan, label): sample.leading for label, (sample,) in groups.items()})
    summaries = summaries_of(groups)
    tails = assumption.tails(scan, summaries)
    variants = [label for label in groups if label != base]

    def against_baseline(label: str) -> "Comparison":
        pair = tails[base][0], tails[label][0]
        return comparison.compare(summaries[base][0], summaries[label][0], pair, delta / len(variants), side=side.value)

    return scan, base, for_each(variants, against_baseline, lambda label: f"a = {base!r} and b = {label!r}")


def _baseline(wanted: str | None, labels: list[str], by: str) -> str:
    from ...io.columns import find_name, listed

    if len(labels) < 2:
        raise TailboundError(f"{by!r} has only the group {labels[0]!r}, and a comparison needs two. Check --by.")
    if wanted is not None:
        return labels[find_name(wanted, labels, repr(by), "group")]
    usual = [label for label in labels if label.casefold() in _USUAL_BASELINES]
    if len(usual) != 1:
        raise TailboundError(f"Choose the group to compare with, by --baseline. {by!r} has {listed(labels)}.")
    return usual[0]


def _of_pairs(
    columns: tuple[str, str],
    by: str | None,
    data: Data,
    assumption: DataAssumption,
    difference_tail: str | None,
    delta: float,
    side: Side,
    gate: Gate,
) -> tuple["Scan", dict[str, "Comparison"]]:
    from ...assumptions import parse_tail
    from ...inference.comparison.paired import compare_paired
    from ...inference.comparison.two_sample import RelativeChange
    from ...io.samples import read_samples, summaries_of

    stated = None if difference_tail is None else parse_tail(difference_tail)
    with scanning(data.request(*columns, by=by, support=assumption.support)) as scan:
        groups = read_samples(scan, with_difference=True)
    data.check_independence(
        {f"{columns[1]!r} minus {subject(scan, label)}": each[2].leading for label, each in groups.items()}
    )
    summaries = summaries_of(groups)
    tails = assumption.tails(scan, {label: each[:2] for label, each in summaries.items()})

    def of_group(label: str) -> "Comparison":
        (old, new, change), (tail_a, tail_b) = summaries[label], tails[label]
        share = delta / len(groups)
        result = compare_paired(old, new, change, (tail_a, tail_b), share, difference_tail=stated, side=side.value)
        # The difference rests on the changes alone, but the relative change on the baseline's rows too.
        try:
            data.check_independence({subject(scan, label): groups[label][0].leading})
        except TailboundError:
            if gate.is_relative:
                raise
            note(f"Neighbouring rows of {subject(scan, label)} are alike, so the relative change gets no limits.")
            return replace(result, relative=RelativeChange(result.relative.estimate))
        return result

    return scan, for_each(groups, of_group, lambda label: f"a = {columns[0]!r} and b = {subject(scan, label, 1)}")


def _cells(result: Any) -> dict[str, str]:
    relative = result.relative
    low, _, high = round_outward(100 * relative.low, 100 * relative.estimate, 100 * relative.high)
    counts = (
        {"pairs": f"{result.n_b:,}"}
        if result.paired
        else {"rows": f"{result.n_b:,}", "baseline rows": f"{result.n_a:,}"}
    )
    # For pairs the relative change is a statement of its own, so it does not hold at once with the rest.
    return (
        counts
        | interval_cells(result)
        | ({} if result.paired else {"relative": f"{low}% to {high}%"})
        | {"verdict": result.verdict}
    )
