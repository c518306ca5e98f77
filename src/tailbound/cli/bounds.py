"""`tailbound bound` and `tailbound reduce`: what an assumption gives before there is data."""

import math
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ..core.text import round_down, round_up
from .options import Assumption, Level, Output, Printing, Side, SideOption
from .render import sentences, table

# A float, so that 1e6 can be typed.
Count = Annotated[float, Option("--n", metavar="N", help="How many values, or oracle calls.", show_default=False)]


class Quantity(StrEnum):
    SUM = "sum"
    MEAN = "mean"
    MAX = "max"


def bound(
    quantity: Annotated[Quantity, Argument(help="What to bound.", show_default=False)],
    n: Count,
    assumption: Assumption,
    level: Level,
    output: Output,
    side: SideOption = Side.TWO_SIDED,
) -> None:
    """How far a sum, mean or maximum can stray, by every method that applies."""
    from ..bounds import max_of, mean_of, sum_of
    from ..core import checks

    tail, count = assumption.required(), checks.count("--n", n)
    build = max_of if quantity is Quantity.MAX else sum_of if quantity is Quantity.SUM else mean_of
    result = build(tail, count).at(level.total, side.value)
    radii = result.radii(result.delta, result.side)
    record = result.to_dict()
    rows = _rows(dict(sorted(radii.items(), key=lambda row: row[1])))
    output.show(result, record, [*table(["method", "radius", "times best", ""], rows), "", *sentences(record)])


def reduce(n: Count, assumption: Assumption, level: Level, printing: Printing) -> None:
    """The B at which a theorem for bounded noise carries over to this tail."""
    from ..core import checks
    from ..reduction.table import reduction_table

    result = reduction_table(assumption.required(), checks.count("--n", n), level.total)
    bounds = {"top average": result.noise_bound}
    if result.published is not None:
        bounds["attia-koren"] = result.published
    record = result.to_dict()
    lines = [*table(["method", "noise bound", "times best", ""], _rows(bounds)), "", *sentences(record)]
    if result.floor is not None:
        lines.append(f"No reduction can go below {round_down(result.floor)}.")
    printing.print(record, [*lines, "The bounded theorem's own failure probability is added to this one."])


def _rows(values: dict[str, float]) -> list[list[str]]:
    best = min(values.values())
    return [
        [
            name,
            round_up(value),
            f"{value / best:.3g}" if 0 < best < math.inf else "",
            "best" if value <= best * (1 + 1e-9) < math.inf else "",
        ]
        for name, value in values.items()
    ]
