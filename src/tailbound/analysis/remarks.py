"""What a reader of a result must be told of the reading: what a row is, and the rows that were left out."""

from collections.abc import Sequence

from ..core.text import counted
from ..tables.batch import Report
from ..tables.table import Table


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
        remarks.append(f"Left out: {counted(report.rows_filtered, 'row')} for which the condition is false{unknown}.")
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
