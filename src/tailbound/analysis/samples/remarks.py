"""What a reader of a result must be told of the reading: what a row is, and the rows that were left out."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ...core.text import counted
from ...guards.check import ANALYSTS_LEVEL
from ...guards.rows import Cell
from ...guards.split import split_p_value
from ...tables.batch import Report
from ...tables.table import Table
from ..conditions import AddedCondition
from ..design import Design
from .sample import Sample

_LONGEST_CONDITION = 200


def reading_remarks(
    table: Table,
    report: Report,
    names: Sequence[str | None] | None = None,
    *,
    shared_units: str = "omit",
    of_means: bool = True,
) -> list[str]:
    """`names` are those of the columns that were read, with None for one that a row may lack."""
    remarks = []
    if report.rows_filtered or report.rows_where_null:
        unknown = f", and {report.rows_where_null:,} for which it is null" if report.rows_where_null else ""
        remarks.append(f"Left out: {counted(report.rows_filtered, 'row')} {_failing(table.where or '')}{unknown}.")
    if report.rows_unlabelled:
        remarks.append(f"Left out for having no group or unit: {counted(report.rows_unlabelled, 'row')}.")
    totals = [sum(counts) for counts in zip(*report.missing.values(), strict=True)]
    missing = {name: count for name, count in zip(names or map(str, range(len(totals))), totals, strict=False) if name}
    if names and len(set(missing.values())) > 1:
        each = (f"{counted(count, 'row')} of {name!r}" for name, count in missing.items() if count)
        remarks.append(f"Left out for a missing value: {', '.join(each)}.")
    elif any(missing.values()):
        remarks.append(f"Left out for a missing value: {counted(max(missing.values()), 'row')}.")
    if table.unit:
        unit = " and ".join(repr(table.resolve(name)) for name in table.unit)
        remarks.append(
            f"A unit is one {unit}, from {counted(report.rows_read, 'row')} in all. Units with no row are not counted."
        )
    if report.shared_units:
        done = "Left out for being in" if shared_units == "omit" else "Counted in their earliest group, as they were in"
        remarks.append(f"{done} more than one group: {counted(report.shared_units, 'unit')}.")
    if table.block:
        noun = "unit" if table.unit else "row"
        left = (
            f" Left out, in no full run: {counted(report.rows_in_no_block, noun)}." if report.rows_in_no_block else ""
        )
        remarks.append(f"A block is a run of {counted(table.block, noun)}. The counts are of blocks.{left}")
        if of_means:
            remarks.append("An assumption on the values is about a block's mean.")
    return remarks


def _failing(where: str) -> str:
    """Describes the rows that do not meet a condition. Only the user's own part is quoted."""
    if isinstance(where, AddedCondition):
        return where.left_out if where.stated is None else f"{where.left_out}, or {_failing(where.stated)}"
    shown = f"`{where}`" if "'" in where and '"' in where else repr(where)
    condition = f"the condition {shown}" if len(where) <= _LONGEST_CONDITION else "the condition"
    return f"for which {condition} is false"


def missing_remarks(design: Design, metric: str, cells: Mapping[Cell, Sample], present: int) -> list[str]:
    """What leaving out a metric's missing values did to its `present` units, and to the split."""
    remarks, kept = [], Counter[str]()
    for sample in cells.values():
        kept[sample.name] += sample.n
    if design.table.unit and not design.table.block and (lost := present - kept.total()):
        remarks.append(
            f"Left out of {metric!r} for having no value at all: {counted(lost, 'unit')}. If a missing value "
            "means 0, measure coalesce(COLUMN, 0)."
        )
    if design.split is not None and not design.split.is_by_stratum:
        shares = design.split.shares((), {cell.group for cell in cells})
        if kept.keys() <= shares.keys() and split_p_value(kept, shares) <= ANALYSTS_LEVEL:
            remarks.append(
                f"{metric!r} is missing more often in one group than in another, so a difference in it may come from "
                "who has a value, and not be the arm's effect."
            )
    return remarks
