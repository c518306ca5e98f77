"""Reading one column by group, for the commands that take arrays or summaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.errors import TailboundError
from ..core.text import counted
from .data import Data
from .reading import progress
from .readouts import columns_of
from .render import note

if TYPE_CHECKING:
    from ..analysis.groups import Groups


def read_groups(
    data: Data, column: str | None, by: Sequence[str] | None, support: tuple[float, float], **options: bool
) -> "Groups":
    """`options` are those of `Groups.read`."""
    from ..analysis.groups import Groups
    from ..tables.scan import Column

    if (data.unit is None) != (data.per_unit is None):
        raise TailboundError(
            "--unit and --per-unit go together: --per-unit sum for a total such as revenue per user, "
            "--per-unit mean for an average."
        )
    table = data.table()
    (name,) = columns_of(None if column is None else [column], table, by)
    wanted = Column(name, per_unit=data.pooling, nan_policy=data.nan_policy, support=support)
    with progress("Reading") as show:
        groups = Groups.read(
            table, wanted, by or (), seed=data.seed, progress=lambda rows: show(counted(rows, "row")), **options
        )
    if groups.notes:
        note(*groups.notes)
    return groups
