"""`tailbound reduce`: the bound at which a theorem for bounded noise carries over to a light tail."""

from ...core.text import round_down
from ..options import Assumption, Level, Printing
from ..render import sentences
from .bound import Count, methods_table


def reduce(n: Count, assumption: Assumption, level: Level, printing: Printing) -> None:
    """The B at which a theorem for bounded noise carries over to this tail."""
    from ...core import checks
    from ...reduction.table import reduction_table

    result = reduction_table(assumption.required(), checks.count("--n", n), level.total)
    bounds = {"top average": result.noise_bound}
    if result.published is not None:
        bounds["attia-koren"] = result.published
    record = result.to_dict()
    lines = [*methods_table("noise bound", bounds), "", *sentences(record)]
    if result.floor is not None:
        lines.append(f"No reduction can go below {round_down(result.floor)}.")
    printing.print(record, [*lines, "The bounded theorem's own failure probability is added to this one."])
