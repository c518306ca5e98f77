"""`tailbound reduce`: the bound at which a theorem for bounded noise carries over to a light tail."""

from ..options import Assumption, Level
from ..output import Printing
from .bound import Count


def reduce(n: Count, assumption: Assumption, level: Level, printing: Printing) -> None:
    """The B at which a theorem for bounded noise carries over to this tail."""
    from ...core import checks
    from ...reduction.table import reduction_table

    printing.show(reduction_table(assumption.required(), checks.count("--n", n), level.total))
