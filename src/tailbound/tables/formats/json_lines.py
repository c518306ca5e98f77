"""JSON Lines: one object on each line. A nested value has a dotted name, such as metrics.loss."""

import contextlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.errors import TailboundError
from .. import arrow, engine
from ..names import name_key
from ..part import HEAD_ROWS, MOST_COLUMNS, Cells, Hints, Part, Piece, mixed, row_error
from ..sources import File
from .text import Lines, lines_of, whole_rows

Path = tuple[str, ...]
_BLANK = r"\s*"


def is_json_lines(file: File, start: str, hints: Hints) -> bool:
    first, _, rest = start.strip().partition("\n")
    if first.startswith("["):
        return False
    if not first.startswith("{") or (hints.live and file.is_pipe):
        return True
    return first.rstrip().endswith("}") and (bool(rest) or file.suffix in (".jsonl", ".ndjson"))


def open_json_lines(file: File, start: str, hints: Hints) -> Part:
    notes: list[str] = []

    def blocks() -> Iterator[tuple[int, str]]:
        return whole_rows(file, hints, notes)

    return open_records(file.name, start, blocks, notes, can_look_ahead=not (hints.live and file.is_pipe))


def open_records(
    name: str,
    start: str,
    blocks: Callable[[], Iterable[tuple[int, str]]],
    notes: list[str],
    can_look_ahead: bool = True,
) -> Part:
    """A part from blocks of lines that each hold an object."""
    repeats_keys = False

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats_keys
        repeats_keys |= len(record := dict(pairs)) < len(pairs)
        return record

    records = list(islice(_records(start, as_object), HEAD_ROWS))
    paths = list(dict.fromkeys(path for record in records for path in record))
    if len(paths) > MOST_COLUMNS:
        raise TailboundError(f"{name} has over {MOST_COLUMNS:,} keys. Put each observation on its own line.")
    names = [".".join(path) for path in paths]

    def add(path: Path) -> None:
        if path not in paths:
            paths.append(path)
            names.append(".".join(path))

    def find_more_names(wanted: str) -> None:
        if not can_look_ahead:
            return add(tuple(wanted.split(".")))
        for line, text in blocks():
            shapes = _Block(name, line, text, ()).query("DISTINCT json_structure(line)::VARCHAR")[0][0].to_pylist()
            for path in sorted({path for record in _records("\n".join(shapes)) for path in record}):
                if name_key(".".join(path)) == name_key(wanted):
                    return add(path)
        return None

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        for line, text in blocks():
            yield _Block(name, line, _rewritten(text) if repeats_keys else text, tuple(paths))

    def head(column: int) -> list[Any]:
        return [record.get(paths[column]) for record in records]

    return Part(name, names, head, pieces, notes, find_more_names=find_more_names, is_loosely_typed=True, is_text=True)


def _records(text: str, as_object: Callable[[Any], Any] | None = None) -> Iterator[dict[Path, Any]]:
    """The lines that hold an object. The others are reported when the rows are read."""
    decoder = json.JSONDecoder(object_pairs_hook=as_object)
    for line in text.split("\n"):
        try:
            record = decoder.decode(line)
            flat = dict(flattened(record)) if isinstance(record, dict) else None
        except (ValueError, RecursionError):
            continue
        if flat is not None:
            yield flat


def _rewritten(text: str) -> str:
    """As Python and jq read it. DuckDB takes the first value of a repeated key, and refuses half of an emoji."""
    lines = text.split("\n")
    for place, line in enumerate(lines):
        with contextlib.suppress(ValueError, RecursionError):
            lines[place] = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(json.loads(line), ensure_ascii=False))
    return "\n".join(lines)


def flattened(record: dict[str, Any], above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, (*above, str(key)))
        else:
            yield (*above, str(key)), value


@dataclass(frozen=True)
class _Block(Lines):
    paths: tuple[Path, ...]

    def _filled(self) -> tuple[pa.Array, arrow.Indices, int]:
        """The lines that are not blank, their places, and the count of the others."""
        data = self.text.encode()
        lines, starts = lines_of(data)
        places = np.arange(len(lines))
        doubtful = np.flatnonzero(np.frombuffer(data, np.uint8)[starts] != ord("{"))
        if not len(doubtful):
            return lines, places, 0
        texts = arrow.take(lines, doubtful)
        blank = arrow.matches(texts, _BLANK)
        if not (allowed := blank | arrow.matches(texts, r"(?s)\s*\{.*")).all():
            raise self._not_an_object(lines, doubtful[allowed.argmin()])
        places = np.delete(places, doubtful[blank])
        return arrow.take(lines, places), places, int(blank.sum())

    def query(self, selected: str, parameters: Sequence[str] = (), source: str = "cells") -> tuple[list[pa.Array], int]:
        lines, places, blank_rows = self._filled()
        try:
            return engine.query(f"SELECT {selected} FROM {source}", parameters, line=lines), blank_rows
        except engine.QueryFailed as failure:
            valid = arrow.to_mask(engine.query("SELECT json_valid(line) FROM cells", line=lines)[0])
            if valid.all():
                raise TailboundError(f"Cannot read {self.source}: {failure}.") from None
            if (text := _rewritten(self.text)) != self.text:
                return replace(self, text=text).query(selected, parameters, source)
            raise self._not_an_object(lines_of(self.text.encode())[0], places[valid.argmin()]) from None

    def _not_an_object(self, lines: pa.Array, place: int) -> TailboundError:
        problem = f"{lines[place].as_py().strip()!r:.80} is not one whole JSON object. JSON Lines has one on each line."
        return row_error(self.source, self.first_line + int(place), problem)

    def read(self, columns: Sequence[int]) -> Cells:
        keys = ([key.replace("~", "~0").replace("/", "~1") for key in self.paths[column]] for column in columns)
        pointers = ["/" + "/".join(path) for path in keys]
        source = f"(SELECT json_extract(line, [{', '.join('?' * len(columns))}])::VARCHAR[] AS found FROM cells)"
        selected = (
            f"CASE WHEN {cell} ^@ '\"' THEN {cell} ->> '$' WHEN {cell} NOT IN ('null', 'NaN') THEN {cell} END, "
            f"coalesce(NOT {cell} ^@ '\"', true)"
            for cell in (f"found[{place + 1}]" for place in range(len(columns)))
        )
        arrays, blank_rows = self.query(", ".join(selected), pointers, source)
        return Cells(list(map(mixed, arrays[::2], arrays[1::2])), blank_rows)

    def row_number(self, index: int) -> int:
        return self.first_line + int(self._filled()[1][index])
