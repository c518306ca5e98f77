"""`tailbound bound`: what an assumption gives before there is data."""

import math
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ...core.text import round_up
from ...reports.tables import text_table
from ..options import Assumption, Level, Output, Side, SideOption
from ..render import sentences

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
    from ...bounds import max_of, mean_of, sum_of
    from ...core import checks

    tail, count = assumption.required(), checks.count("--n", n)
    build = max_of if quantity is Quantity.MAX else sum_of if quantity is Quantity.SUM else mean_of
    result = build(tail, count).at(level.total, side.value)
    radii = result.shown_radii()
    record = result.to_dict()
    lines = methods_table("radius", dict(sorted(radii.items(), key=lambda row: row[1])))
    output.show(result, record, [*lines, "", *sentences(record)])


def methods_table(heading: str, values: dict[str, float]) -> list[str]:
    """Each method's value beside the least."""
    best = min(values.values())
    rows = [
        [
            name,
            round_up(value),
            f"{value / best:.3g}" if 0 < best < math.inf else "",
            "best" if value <= best * (1 + 1e-9) < math.inf else "",
        ]
        for name, value in values.items()
    ]
    return text_table(["method", heading, "times best", ""], rows)
