"""Reading one column by group, for the commands that take arrays or summaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import TailboundError
from ..core.text import counted
from .data import Data
from .reading import progress
from .readouts import columns_of
from .render import note

if TYPE_CHECKING:
    from ..analysis.groups import ColumnGroups


def read_groups(
    data: Data,
    column: str | None,
    by: Sequence[str] | None,
    support: tuple[float, float],
    **options: Any,
) -> "ColumnGroups":
    """`options` are those of `ColumnGroups.read`."""
    from ..analysis.groups import ColumnGroups
    from ..tables.scan import Column

    if (data.unit is None) != (data.per_unit is None):
        raise TailboundError(
            "--unit and --per-unit go together: --per-unit sum for a total such as revenue per user, "
            "--per-unit mean for an average."
        )
    table = data.table()
    (name,) = columns_of(None if column is None else [column], table, by)
    wanted = Column(name, per_unit=data.per_unit, nan_policy=data.nan_policy, support=support)
    with progress("Reading") as show:
        options |= {"ignore": data.ignore or (), "progress": lambda rows: show(counted(rows, "row"))}
        groups = ColumnGroups.read(table, wanted, by or (), **options)
    if groups.notes:
        note(*groups.notes)
    return groups
