"""JSON Lines: one object on each line. A nested value has a dotted name, such as metrics.loss."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from . import arrow
from .table import HEAD_ROWS, Cells, Lines, Piece, RowError, Table
from .text import end_of_last_line, whole_rows

_ARROW_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_(), str: pa.string()}


def open_json_lines(start: str, rest: Iterator[str]) -> Table:
    parts = whole_rows(chain([start], rest), end_of_last_line)
    first = next(parts)
    head = [record for _, record in islice(_records(first[1], 1), HEAD_ROWS)]
    names = list(dict.fromkeys(chain.from_iterable(head)))

    def pieces(columns: Sequence[int]) -> Iterator[Piece]:
        types = {column: _arrow_type(names[column], head) for column in columns}
        return (_Block(*part, names, types) for part in chain([first], parts))

    return Table(names, lambda column: [_text(record.get(names[column])) for record in head], pieces)


def _arrow_type(name: str, head: list[dict[str, Any]]) -> pa.DataType | None:
    """The type as which Arrow can read a key, or None if it is nested or mixed."""
    kinds = {type(record[name]) for record in head if record.get(name) is not None}
    kinds = {float} if kinds == {float, int} else kinds
    return _ARROW_TYPES.get(kinds.pop()) if len(kinds) == 1 and "." not in name else None


def _records(text: str, first_line: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), first_line):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            flat = dict(_flattened(record)) if isinstance(record, dict) else None
        except (ValueError, RecursionError):
            flat = None
        if flat is None:
            raise RowError(
                number,
                f"{line!r:.80} is not one whole JSON object. JSON Lines has one on each line; "
                "`jq -c '.[]'` turns a JSON array into that.",
            )
        yield number, flat


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _text(value: Any) -> str:
    """As Arrow would spell it, so that a label is the same whichever of the two read it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


@dataclass(frozen=True)
class _Block(Lines):
    names: list[str]
    types: dict[int, pa.DataType | None]

    def cells(self, columns: Sequence[int]) -> Cells:
        names = [self.names[column] for column in columns]
        if (table := self._regular_table(columns)) is not None:
            return Cells(arrow.columns_of(table, names), range(self.first_line, self.first_line + self.lines))
        records = dict(_records(self.text, self.first_line))
        texts = [arrow.from_texts([_text(record.get(name)) for record in records.values()]) for name in names]
        return Cells(texts, list(records), self.lines - len(records))

    def _regular_table(self, columns: Sequence[int]) -> pa.Table | None:
        """The rows at Arrow's speed, if each line is an object whose values have the types of the first rows."""
        if any(self.types[column] is None for column in columns) or not self.text.startswith("{"):
            return None
        schema = pa.schema([(self.names[column], self.types[column]) for column in columns])
        data = self.text.encode()
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid:
            return None
        return table if table.num_rows == self.lines else None
