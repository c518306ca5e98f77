"""What a reader of a result must be told of the reading: what a row is, and the rows that were left out."""

from collections.abc import Mapping, Sequence

from ..core.errors import AssumptionViolated
from ..core.text import counted
from ..guards.split import check_split
from ..tables.batch import Report
from ..tables.table import Table

_LONGEST_CONDITION = 200


def row_noun(table: Table) -> str:
    """What one of the counted values is."""
    return "block" if table.block else "unit" if table.unit else "row"


def reading_remarks(
    table: Table, report: Report, names: Sequence[str] = (), *, one_of_block: bool = False
) -> list[str]:
    """`names` are those of the columns that were read."""
    remarks = []
    if report.rows_filtered or report.rows_where_null:
        unknown = f", and {report.rows_where_null:,} for which it is null" if report.rows_where_null else ""
        where = table.where or ""
        shown = f"`{where}`" if "'" in where and '"' in where else repr(where)
        condition = f"the condition {shown}" if len(where) <= _LONGEST_CONDITION else "the condition"
        remarks.append(f"Left out: {counted(report.rows_filtered, 'row')} for which {condition} is false{unknown}.")
    if report.rows_unlabelled:
        remarks.append(f"Left out for having no group or unit: {counted(report.rows_unlabelled, 'row')}.")
    missing = [sum(counts) for counts in zip(*report.missing.values(), strict=True)]
    if len(set(missing)) > 1 and names:
        each = {
            name: f"{counted(count, 'row')} of {name!r}" for name, count in zip(names, missing, strict=True) if count
        }
        remarks.append(f"Left out for a missing value: {', '.join(each.values())}.")
    elif any(missing):
        remarks.append(f"Left out for a missing value: {counted(max(missing), 'row')}.")
    if table.unit:
        unit = " and ".join(repr(table.resolve(name)) for name in table.unit)
        remarks.append(
            f"A unit is one {unit}; {counted(report.rows_read, 'row')} were read. The counts and the assumption are "
            "about units. Units with no row are not counted."
        )
    if report.shared_units:
        remarks.append(f"Left out for being in more than one group: {counted(report.shared_units, 'unit')}.")
    if table.block:
        noun = "unit" if table.unit else "row"
        done = "stands by one of them, picked at random" if one_of_block else "stands by its mean"
        left = (
            f" Left out, in no full run: {counted(report.rows_in_no_block, noun)}." if report.rows_in_no_block else ""
        )
        remarks.append(
            f"A block is a run of {counted(table.block, noun)}, and {done}. The counts and the assumption are about "
            f"blocks.{left}"
        )
    return remarks


def missing_remarks(
    metric: str, kept: Mapping[str, int], lost_units: int, shares: Mapping[str, float] | None
) -> list[str]:
    """`kept` counts what has a value in each group, and `shares` is the split, if one was stated."""
    remarks = []
    if lost_units:
        remarks.append(
            f"Left out of {metric!r} for having no value at all: {counted(lost_units, 'unit')}. If a missing value "
            "means 0, measure coalesce(COLUMN, 0)."
        )
    if shares is not None:
        try:
            check_split(kept, shares)
        except AssumptionViolated:
            remarks.append(
                f"{metric!r} is missing more often in one group than in another, so a difference in it may come from "
                "who has a value, and not be the arm's effect."
            )
    return remarks
