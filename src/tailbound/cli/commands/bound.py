"""`tailbound bound`: what an assumption gives before there is data."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ..options import Assumption, Level, Side, SideOption
from ..output import Output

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
    output.show(build(tail, count).at(level.total, side.value))
