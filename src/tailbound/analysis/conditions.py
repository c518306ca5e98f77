"""Conditions on a table's rows that an analysis adds to the user's own."""

from ..tables.table import Table


class AddedCondition(str):
    """The SQL of both conditions, with what a reader is told in its place."""

    #: The user's own part.
    stated: str | None
    #: Which rows the added part leaves out, such as "with no 'B/op'".
    left_out: str


def narrowed(table: Table, condition: str) -> str:
    """The table's own condition, and this one."""
    return condition if table.where is None else f"({table.where}) and {condition}"


def keeping(table: Table, condition: str, left_out: str) -> Table:
    """With only the rows that meet this condition too. `left_out` describes the others."""
    where = AddedCondition(narrowed(table, condition))
    where.stated, where.left_out = table.where, left_out
    return table.replace(where=where)
