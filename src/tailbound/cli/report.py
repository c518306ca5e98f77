"""Shows one result as sentences, and the results of several groups as a table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.text import ESTIMATED, confidence, round_outward
from .gates import Gate
from .options import Output
from .render import note, sentences, table

_ASSUMPTIONS_SHOWN = 10


def interval_cells(result: Any) -> dict[str, str]:
    low, estimate, high = round_outward(result.low, result.estimate, result.high)
    return {"estimate": estimate, "low": low, "high": high}


def counted_interval_cells(result: Any) -> dict[str, str]:
    return {"rows": f"{result.n:,}", **interval_cells(result)}


def show_one(
    result: Any,
    title: str | None,
    remarks: Sequence[str],
    output: Output,
    details: Sequence[str] = (),
    drawn: Any = None,
) -> None:
    record = result.to_dict()
    statement, assumes = sentences(record)
    lines = [statement if title is None else f"{title}: {statement}", *(["", *details, ""] if details else []), assumes]
    show(drawn or result, title, record, lines, remarks, output)


def show_groups(
    results: Mapping[str, Any],
    title: str,
    by: str,
    delta: float,
    cells: Callable[[Any], dict[str, str]],
    remarks: Sequence[str],
    output: Output,
    gate: Gate,
) -> None:
    """`delta` is the total, of which each result has had its share."""
    records = {label: result.to_dict() for label, result in results.items()}
    guaranteed = all(record["guaranteed"] for record in records.values())
    caveat = "" if guaranteed else f" ({ESTIMATED})"
    statement = f"{title}. With {confidence(delta)} confidence, all of these intervals hold at once{caveat}."
    rows = {
        label: cells(result) | ({"gate": gate.verdict(result).name.lower()} if gate.is_set else {})
        for label, result in results.items()
    }
    lines = table([by, *next(iter(rows.values()))], ([label, *row.values()] for label, row in rows.items()))
    record = {"groups": records, "delta": delta, "guaranteed": guaranteed, "statement": statement}
    show(results, title, record, [statement, "", *lines, "", *_assumptions(records)], remarks, output)


def _assumptions(records: Mapping[str, Mapping[str, Any]]) -> list[str]:
    distinct = {record["assumes"] for record in records.values()}
    if len(distinct) == 1:
        return [f"For each: {distinct.pop()}"]
    lines = [f"For {label}: {record['assumes']}" for label, record in records.items()]
    hidden = len(lines) - _ASSUMPTIONS_SHOWN
    return lines[:_ASSUMPTIONS_SHOWN] + [f"--json gives the assumptions of the other {hidden:,} too."] * (hidden > 0)


def show(
    drawn: Any, title: str | None, record: Mapping[str, Any], lines: list[str], remarks: Sequence[str], output: Output
) -> None:
    """The remarks on the reading follow the lines, or go to standard error if there is JSON."""
    output.show(drawn, record, [*lines, *remarks], title)
    if output.as_json and remarks:
        note(*remarks)
