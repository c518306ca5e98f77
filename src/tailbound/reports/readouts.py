"""A readout's record as plain words and cells, from which the terminal's table and the pages are made."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..core.text import printable, round_outward
from .tables import text_table

Record = Mapping[str, Any]
# Past these, a terminal is told only where to find the assumptions on the tails.
_MOST_STATED, _LONGEST_FITTED = 6, 240


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    #: How many of the first columns are labels.
    labels: int


def limits(record: Record, factor: float = 1) -> tuple[float, float, float]:
    """Low, estimate and high, with JSON's nulls as the infinities that they stand for."""
    absent = {"low": -math.inf, "estimate": math.nan, "high": math.inf}
    low, estimate, high = (absent[key] if record[key] is None else factor * record[key] for key in absent)
    return low, estimate, high


def _is_comparison(result: Record) -> bool:
    return "relative" in result


def _signed(number: str) -> str:
    return number if number[0] in "-n" or number == "0" else f"+{number}"


def _range(record: Record, percent: bool = False) -> str:
    """Such as "+1.2% to +3.4%"; empty if neither limit is finite."""
    low, estimate, high = limits(record, 100 if percent else 1)
    first, _, last = (_signed(each) + "%" * percent for each in round_outward(low, estimate, high))
    if math.isfinite(low):
        return f"{first} to {last}" if math.isfinite(high) else f"at least {first}"
    return f"at most {last}" if math.isfinite(high) else ""


def _own_values(result: Record) -> list[str]:
    """Each group's estimate, to the precision of the difference."""
    low, estimate, high = limits(result)
    half = next((gap for gap in (estimate - low, high - estimate) if 0 < gap < math.inf), 0.0)
    values = (math.nan if result[key] is None else result[key] for key in ("estimate_a", "estimate_b"))
    return [round_outward(value - half, value, value + half)[1] for value in values]


def _cells(result: Record) -> dict[str, str]:
    low, estimate, high = round_outward(*limits(result))
    if not _is_comparison(result):
        return {f"{result['row']}s": f"{result['n']:,}", "estimate": estimate, "low": low, "high": high}
    sizes = f"{result['n_a']:,}" + ("" if result["paired"] else f" / {result['n_b']:,}")
    baseline, value = _own_values(result)
    return {
        "pairs" if result["paired"] else f"{result['row']}s": sizes,
        "baseline": baseline,
        "value": value,
        "difference": _range(result) or "no limits",
        "relative": _range(result["relative"], percent=True) or "no limits",
        "verdict": result["verdict"],
    }


def grid(readout: Record) -> Grid:
    """A row for each result."""
    results = readout["results"]
    places = {"metric": "metric"} if len(_distinct(results, "metric")) > 1 or not readout["by"] else {}
    places |= {
        key: ", ".join(readout[names]) for key, names in (("segment", "segment"), ("group", "by")) if readout[names]
    }
    cells = [_cells(result) | ({"gate": result["gate"]} if result["gate"] else {}) for result in results]
    columns = sorted(dict.fromkeys(column for row in cells for column in row), key=lambda column: column == "gate")
    rows = [
        [*("(all)" if result[key] is None else result[key] for key in places), *(row.get(each, "") for each in columns)]
        for result, row in zip(results, cells, strict=True)
    ]
    return Grid([*places.values(), *columns], rows, len(places))


def _distinct(results: Iterable[Record], key: str) -> list[Any]:
    return list(dict.fromkeys(result[key] for result in results))


def place_text(result: Record) -> str:
    """The metric, and the segment if there is one."""
    return result["metric"] + ("" if result["segment"] is None else f" in {result['segment']}")


def decision(result: Record) -> str:
    """What one result shows, in plain words."""
    said = _change_in_words(result) if _is_comparison(result) else _value_in_words(result)
    return said + (f" Gate {result['gate']} (required: {result['required']})." if result["gate"] else "")


def _change_in_words(result: Record) -> str:
    (a, b), values = result["labels"], _own_values(result)
    undecided = {"lower": f"{b} is not shown to be higher than {a}", "upper": f"{b} is not shown to be lower than {a}"}
    shown = f"{b} is {result['verdict']} than {a}"
    if result["verdict"] == "undecided":
        shown = undecided.get(result["side"], f"no difference between {b} and {a} is shown")
    # Two columns may be compared within each group.
    within = "" if result["group"] in (None, b) else f"for {result['group']}, "
    change = ", or ".join(filter(None, [_range(result["relative"], percent=True), _range(result)])) or "not bounded"
    return f"{within}{shown}. The change in {result['quantity']} is {change} ({a}: {values[0]}, {b}: {values[1]})."


def _value_in_words(result: Record) -> str:
    low, estimate, high = round_outward(*limits(result))
    where = {
        (True, True): f"is between {low} and {high}",
        (True, False): f"is at least {low}",
        (False, True): f"is at most {high}",
        (False, False): "has no finite limit",
    }[result["low"] is not None, result["high"] is not None]
    within = "" if result["group"] is None else f"for {result['group']}, "
    return f"{within}{result['quantity']} {where} (estimate {estimate})."


def quantities(readout: Record) -> list[str]:
    """What each metric is."""
    lines = []
    for metric in _distinct(readout["results"], "metric"):
        results = [result for result in readout["results"] if result["metric"] == metric]
        first = results[0]
        against = f", against that for {first['labels'][0]}" if _is_comparison(first) else ""
        lines.append(f"{metric}: {first['quantity']}{against}.")
    return lines


def gaps(readout: Record) -> list[str]:
    return [
        f"No result for {place_text(gap)}, {gap['group'] or 'all groups'}. {gap['reason']}" for gap in readout["gaps"]
    ]


def premises(readout: Record) -> list[str]:
    """Each premise once; with its metrics, if there are several."""
    results = readout["results"]
    users = {
        premise: _distinct((result for result in results if result["premise"] == premise), "metric")
        for premise in _distinct(results, "premise")
    }
    if len(users) == 1:
        return [f"Assumes that {premise}." for premise in users]
    return [f"For {'; '.join(metrics)}, assumes that {premise}." for premise, metrics in users.items()]


def tails(readout: Record) -> list[str]:
    """Each assumption on a tail once, with what it is for."""
    users: dict[str, list[Record]] = {}
    for result in readout["results"]:
        if result["tails"]:
            users.setdefault("; ".join(result["tails"]), []).append(result)
    lines = []
    for clause, results in users.items():
        metrics = _distinct(results, "metric")
        if len(results) == sum(result["metric"] in metrics for result in readout["results"]):
            names = metrics
        else:
            names = [", ".join(filter(None, [place_text(result), result["group"]])) for result in results]
        lines.append(f"For {'; '.join(names)}: {clause}.")
    return lines


def _tails_in_brief(readout: Record) -> list[str]:
    """The stated assumptions and the fitted ones, each kind in one line if there is too much of it."""
    stated, fitted = (
        tails({"results": [each for each in readout["results"] if each["guaranteed"] is kind]})
        for kind in (True, False)
    )
    brief = "Assumes that the {} are no heavier than {}; the JSON and the report give each."
    if len(stated) > _MOST_STATED:
        stated = [brief.format("stated tails" if fitted else "tails", "stated")]
    if len("".join(fitted)) > _LONGEST_FITTED:
        fitted = [brief.format("other tails" if stated else "tails", "estimated from data")]
    return stated + fitted


def text_lines(readout: Record) -> list[str]:
    """One result as sentences, and several as a table."""
    results, assumed = readout["results"], _tails_in_brief(readout)
    if len(results) == 1 and not readout["segment"]:
        assumed = [results[0]["assumes"]] if assumed == tails(readout) else [*premises(readout), *assumed]
        return printable_lines([results[0]["statement"], *assumed, *readout["remarks"]])
    after = [*gaps(readout), *quantities(readout), *premises(readout), *assumed, *readout["remarks"]]
    return printable_lines([readout["statement"], "", *text_table(*grid(readout)), "", *after])


def printable_lines(lines: Iterable[str]) -> list[str]:
    return [printable(line) for line in lines]


def flat_rows(readout: Record) -> list[dict[str, Any]]:
    """A row of plain values for each result, with infinities as such."""
    rows = []
    for result in readout["results"]:
        row = {key: result[key] for key in ("metric", "group", "segment", "quantity", "row")}
        row["low"], row["estimate"], row["high"] = limits(result)
        if _is_comparison(result):
            row["relative_low"], row["relative_estimate"], row["relative_high"] = limits(result["relative"])
            row["baseline"] = result["labels"][0]
        kept = ("verdict", "estimate_a", "estimate_b", "n", "n_a", "n_b", "omitted", "gate", "delta", "guaranteed")
        rows.append(row | {key: result[key] for key in kept if key in result})
    return rows
