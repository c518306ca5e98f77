"""A readout's results as tables, with a row for each."""

import re
from collections.abc import Sequence

from ..core.text import confidence, round_down
from .basis import basis
from .ceilings import gate_state, under_a_ceiling
from .changes import change_cells, change_limits, in_percent, is_comparison, own_values
from .document import Bar, Grid, Record, Tone
from .numbers import limits, shown, span

# A heading can be a user's label, so the columns are told apart by a key.
Cells = dict[tuple[str, str], str]
_GATE_LIMIT = re.compile(r"(?:above|below) ([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*(%?)")


def results_grid(results: Sequence[Record], readout: Record, delta: float) -> Grid:
    """Each result's values, change, interval, gate and basis. The intervals hold together but for `delta`."""
    results = list(map(under_a_ceiling, results))
    interval = "interval", f"{confidence(delta)} interval"
    headings = _value_headings(results)
    is_gated = any(result["gate"] for result in results)
    numbers, words = [], []
    for result in results:
        if is_comparison(result):
            change, where = change_cells(result, in_percent(result))
            values = dict(zip(zip("ab", headings, strict=True), own_values(result), strict=True))
            numbers.append(values | {("change", "change"): change, interval: where})
        else:
            low, estimate, high = shown(*limits(result))
            count = {("n", f"{result['row']}s"): f"{result['n']:,}"} if "n" in result else {}
            numbers.append(count | {("estimate", "estimate"): estimate or "", interval: span(low, high)})
        words.append(({("gate", "gate"): _gate(result)} if is_gated else {}) | {("basis", "basis"): basis(result)})
    grid = _grid(results, readout, numbers, words)
    return grid._replace(tones=[tone(result) for result in results], bars=[_bar(result) for result in results])


def _gate(result: Record) -> str:
    return f"{gate_state(result)}: {result['required']}" if result["gate"] else ""


def _value_headings(results: Sequence[Record]) -> list[str]:
    """Each of a comparison's two columns of values is headed by its group, if every row has the same one."""
    pairs = [result["labels"] for result in results if is_comparison(result)]
    baselines, others = {a for a, _ in pairs}, {b for _, b in pairs}
    return [baselines.pop() if len(baselines) == 1 else "baseline", others.pop() if len(others) == 1 else "value"]


def details_grid(results: Sequence[Record], readout: Record) -> Grid:
    """What `results_grid` leaves out: both scales of a change, the counts, and the shares of delta."""
    numbers = []
    for result in results:
        cells = {}
        if is_comparison(result):
            sizes = f"{result['n_a']:,}" + ("" if result["paired"] else f" and {result['n_b']:,}")
            cells["pairs" if result["paired"] else f"{result['row']}s"] = sizes
            for heading, percent in ("difference", False), ("relative change", True):
                estimate, where = change_cells(result, percent)
                cells[heading] = f"{estimate} ({where})" if estimate else where
        cells["share of delta"] = round_down(result["delta"], 3)
        numbers.append({(heading, heading): cell for heading, cell in cells.items()})
    return _grid(results, readout, numbers, [{("method", "method"): result["method"]} for result in results])


def _grid(results: Sequence[Record], readout: Record, numbers: list[Cells], words: list[Cells]) -> Grid:
    places = _places(results, readout)
    columns = list(dict.fromkeys(column for row in numbers for column in row))
    rows = [
        [
            *("(all)" if result[key] is None else result[key] for key in places),
            *(cells.get(column, "") for column in columns),
            *said.values(),
        ]
        for result, cells, said in zip(results, numbers, words, strict=True)
    ]
    header = [*places.values(), *(heading for _, heading in (*columns, *words[0]))]
    return Grid(header, rows, labels=len(places), words=len(words[0]))


def _places(results: Sequence[Record], readout: Record) -> dict[str, str]:
    """The keys that tell the rows apart, and their headings."""
    places = {}
    if any(result["segment"] is not None for result in results):
        places["segment"] = ", ".join(readout["segment"]) or "segment"
    groups = {result["group"] for result in results}
    # The one group that is compared with a baseline heads its own column of values.
    if groups != {None} and not (is_comparison(results[0]) and groups == {results[0]["labels"][1]}):
        places["group"] = ", ".join(readout["by"]) or "group"
    metrics = {result["metric"] for result in results}
    names_metric = len(metrics) > 1 or (not places and metrics != {None})
    return ({"metric": "metric"} if names_metric else {}) | places


def tone(result: Record) -> Tone:
    return result["gate"] or ("shown" if result.get("verdict") in ("higher", "lower") else "plain")


def gate_limits(result: Record, percent: bool) -> list[float]:
    """Those of the gate's limits that are in percent, or else the others."""
    return [float(limit) for limit, sign in _GATE_LIMIT.findall(result["required"] or "") if bool(sign) == percent]


def _bar(result: Record) -> Bar:
    percent = is_comparison(result) and in_percent(result)
    axis = "percent" if percent else f"units of {result['metric']}"
    zero = 0 if is_comparison(result) else None
    return Bar(*change_limits(result, percent), axis, zero, gate_limits(result, percent))
