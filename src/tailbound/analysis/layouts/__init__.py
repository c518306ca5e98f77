"""What a tool's output means for an analysis: its groups, units, pairs and gates. See docs/tools.md."""

from ...core.errors import Remedy, TailboundError
from ...tables.table import Table
from ..metrics import Metric, Shift
from .arrangement import Arrangement, Grouping
from .benchmarks import arrange_benchmarks
from .evaluations import arrange_logs
from .logs import assumed_of_share
from .output import ToolOutput, refuse_pooling, usual_column
from .ranking import arrange_ranking

__all__ = [
    "Arrangement",
    "Grouping",
    "arrange",
    "arrange_ranking",
    "assumed_of_share",
    "refuse_pooling",
    "usual_column",
]


def arrange(table: Table, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    """The analysis that was asked for, with what the tool's layout adds. Any other table's is left as it is."""
    is_of_benchmarks = table.layout is not None and not table.layout.is_evaluation
    is_of_timings = is_of_benchmarks or any(isinstance(metric, Shift) for metric in metrics.values())
    if grouping.steady and not (is_of_timings and grouping.baseline is not None):
        raise TailboundError("Only a comparison of recorded benchmarks can be steady.", Remedy("Leave that out"))
    if table.layout is None:
        return Arrangement(table, metrics, grouping)
    return (arrange_logs if table.layout.is_evaluation else arrange_benchmarks)(ToolOutput(table), metrics, grouping)
