"""`quantile`: an interval for a quantile, in all the rows or in each group."""

from typing import Annotated

from typer import Option

from ..data import BysOption, ColumnsOption, Data, DriftOption
from ..gates import Gate
from ..metrics import RowWeights, shared_settings
from ..options import Level, Side, SideOption
from ..output import Output
from ..readouts import columns_of, show_analysis


def quantile(
    *,
    q: Annotated[float, Option("--q", help="Which quantile: 0.5 is the median, 0.99 is p99.")],
    column: ColumnsOption = None,
    by: BysOption = None,
    row_weights: RowWeights,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    drift: DriftOption = False,
    data: Data,
) -> None:
    """An exact interval for a quantile, such as p99. It needs no assumption on the tail."""
    table = data.table()
    names = columns_of(column, table, by, row_weights.row_weight)
    metrics = [row_weights.quantile(name, q, shared_settings(data, gate)) for name in names]
    show_analysis(table, metrics, data, level, output, by=by, side=side.value, drift=drift)
