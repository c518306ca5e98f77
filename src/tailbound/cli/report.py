"""Shows a result, with the remarks on how its rows were read."""

from collections.abc import Mapping, Sequence
from typing import Any

from .options import Output
from .render import note, sentences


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


def show(
    drawn: Any, title: str | None, record: Mapping[str, Any], lines: list[str], remarks: Sequence[str], output: Output
) -> None:
    """The remarks on the reading follow the lines, or go to standard error if there is JSON."""
    output.show(drawn, record, [*lines, *remarks], title)
    if output.as_json and remarks:
        note(*remarks)
