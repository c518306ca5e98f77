"""Which layout arranges a table."""

from ...core.errors import Remedy, TailboundError
from ...tables.table import Table
from .. import layouts
from ..metrics import Metric
from .arrangement import Arrangement, Grouping


def arrange(table: Table, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    """The analysis that was asked for, with what the tool's layout adds. Any other table's is left as it is."""
    if grouping.steady and (grouping.baseline is None or not _is_of_timings(table, metrics)):
        raise TailboundError("Only a comparison of recorded benchmarks can be steady.", Remedy("Leave that out"))
    if table.layout is None:
        return Arrangement(table, metrics, grouping)
    arranged = layouts.arrange_logs if table.layout.is_evaluation else layouts.arrange_benchmarks
    return arranged(layouts.ToolOutput(table), metrics, grouping)


def _is_of_timings(table: Table, metrics: dict[str, Metric]) -> bool:
    from ..metrics import Shift

    is_of_benchmarks = table.layout is not None and not table.layout.is_evaluation
    return is_of_benchmarks or any(isinstance(metric, Shift) for metric in metrics.values())
