"""The records of bounds, reductions, fitted tails and simulated bandits as documents."""

import math
from collections.abc import Mapping

from ..core.text import round_down, round_up
from .document import Block, Document, Grid, Record
from .results import result_document


def bound_document(record: Record, radii: Mapping[str, float]) -> Document:
    ranked = dict(sorted(radii.items(), key=lambda row: row[1]))
    return result_document(record, _methods_grid("radius", ranked), title="Bound")


def reduction_document(record: Record) -> Document:
    bounds = {"top average": math.inf if record["noise_bound"] is None else record["noise_bound"]}
    if record["published"] is not None:
        bounds["attia-koren"] = record["published"]
    floor = [] if record["floor"] is None else [f"No reduction can go below {round_down(record['floor'])}."]
    added = "The bounded theorem's own failure probability is added to this one."
    return result_document(record, _methods_grid("noise bound", bounds), *floor, added, title="Reduction")


def _methods_grid(heading: str, values: Mapping[str, float]) -> Grid:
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
    return Grid(["method", heading, "times best", ""], rows, words=1)


def tails_document(reports: Mapping[str, Record]) -> Document:
    """Tail reports, by the name of what each is about."""
    body: list[Block] = []
    for name, record in reports.items():
        body += [_tail_grid(record)._replace(caption=name if len(reports) > 1 else ""), f"Flags: {record['flags']}"]
    answer = [f"{name}: {record['statement']}" for name, record in reports.items()]
    return Document(title="Tail", answer=answer, body=body)


def _tail_grid(record: Record) -> Grid:
    """A tail report's shares of far values, as seen and as the assumption allows."""
    rows = {}
    for side, order in ("below", -1), ("above", 1):
        columns = (record[side][key][::order] for key in ("distances", "observed", "allowed"))
        for distance, observed, allowed in zip(*columns, strict=True):
            rows[f"{distance:.3g} {side}"] = [_one_in(observed), _one_in(allowed)]
    header = ["at least this far from the mean", "seen", "allowed"]
    return Grid(header, [[distance, *shares] for distance, shares in rows.items()], labels=0)


def _one_in(share: float) -> str:
    if share < 1e-9:
        return "under 1 in a billion"
    return f"{share:.0%}" if share > 0.095 else f"1 in {float(f'{1 / share:.2g}'):,.0f}"


def simulation_document(record: Record) -> Document:
    pulls, horizon = record["pulls"], record["horizon"]
    rows = [[arm, f"{mean:.6g}", f"{pulls[arm] / horizon:.1%}"] for arm, mean in record["means"].items()]
    return result_document(record, Grid(["arm", "mean", "share of pulls"], rows), title="Simulated bandit")
