"""JSON Lines: one object on each line. A nested value has a dotted name, such as metrics.loss."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import Remedy, TailboundError
from .. import arrow, engine
from ..names import name_key
from ..part import HEAD_ROWS, MOST_COLUMNS, Cells, Hints, Part, Piece, mixed, row_error
from ..sources import File
from .text import Lines, lines_of, whole_rows

Path = tuple[str, ...]
_BLANK = r"\s*"
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]|(?P<half>u[dD][89a-fA-F]..))")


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
    records = list(islice(_records(start), HEAD_ROWS))
    paths = list(dict.fromkeys(path for record in records for path in record))
    if len(paths) > MOST_COLUMNS:
        raise TailboundError(f"{name} has over {MOST_COLUMNS:,} keys.", Remedy("Put each observation on its own line"))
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
            yield _Block(name, line, text, tuple(paths))

    def head(column: int) -> list[Any]:
        return [record.get(paths[column]) for record in records]

    return Part(
        name,
        names,
        head,
        pieces,
        notes,
        find_more_names=find_more_names,
        is_loosely_typed=True,
        pieces_hold_all_columns=True,
    )


def _records(text: str) -> Iterator[dict[Path, Any]]:
    """The lines that hold an object. The others are reported when the rows are read."""
    for line in text.split("\n"):
        try:
            record = json.loads(line)
            flat = dict(flattened(record)) if isinstance(record, dict) else None
        except (ValueError, RecursionError):
            continue
        if flat is not None:
            yield flat


def _without_half_emoji(text: str) -> str:
    """Text that was cut short may end in half of a surrogate pair, which JSON allows and DuckDB refuses."""
    if "\\" not in text or not re.search(r"\\u[dD]", text):
        return text
    return _ESCAPE.sub(lambda found: r"\ufffd" if found["half"] else found[0], text)


def flattened(record: dict[str, Any], above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, (*above, str(key)))
        else:
            yield (*above, str(key)), value


def _pointer(path: Path) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def _with_last_values(lines: pa.Array, paths: Sequence[Path]) -> pa.Array:
    """Of a key that repeats in an object, DuckDB would take the first value, where Python and jq take the last."""
    steps = {(path[:depth], key) for path in paths for depth, key in enumerate(path)}
    spellings = {json.dumps(key, ensure_ascii=is_ascii) for _, key in steps for is_ascii in (True, False)}
    # Counting each name is quick, and nearly always shows that none repeats.
    if all((arrow.to_numpy(pc.count_substring(lines, each), np.int64) < 2).all() for each in spellings):
        return lines
    objects = sorted({_pointer(above) for above, _ in steps})
    repeats = " OR ".join(["list_unique(json_keys(line, ?)) < len(json_keys(line, ?))"] * len(objects))
    parameters = [each for each in objects for _ in range(2)]
    has_repeats = arrow.to_mask(engine.query(f"SELECT {repeats} FROM cells", parameters, line=lines)[0])
    texts = lines.filter(arrow.from_numpy(has_repeats)).to_pylist()
    return arrow.replace(lines, has_repeats, arrow.from_texts([json.dumps(json.loads(text)) for text in texts]))


@dataclass(frozen=True)
class _Block(Lines):
    paths: tuple[Path, ...]

    def _filled(self) -> tuple[pa.Array, arrow.Indices, int]:
        """The lines that are not blank, their places, and the count of the others."""
        data = _without_half_emoji(self.text).encode()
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

    def query(
        self, selected: str, parameters: Sequence[str] = (), source: str = "cells", paths: Sequence[Path] = ()
    ) -> tuple[list[pa.Array], int]:
        """`paths` are the values that it reads."""
        lines, places, blank_rows = self._filled()
        try:
            line = _with_last_values(lines, paths)
            return engine.query(f"SELECT {selected} FROM {source}", parameters, line=line), blank_rows
        except (engine.QueryFailed, json.JSONDecodeError) as failure:
            valid = arrow.to_mask(engine.query("SELECT json_valid(line) FROM cells", line=lines)[0])
            if valid.all():
                raise TailboundError(f"Cannot read {self.source}: {failure}.") from None
            raise self._not_an_object(lines_of(self.text.encode())[0], places[valid.argmin()]) from None

    def _not_an_object(self, lines: pa.Array, place: int) -> TailboundError:
        problem = f"{lines[place].as_py().strip()!r:.80} is not one whole JSON object. JSON Lines has one on each line."
        return row_error(self.source, self.first_line + int(place), problem)

    def read(self, columns: Sequence[int]) -> Cells:
        paths = [self.paths[column] for column in columns]
        source = f"(SELECT json_extract(line, [{', '.join('?' * len(columns))}])::VARCHAR[] AS found FROM cells)"
        selected = (
            f"CASE WHEN {cell} ^@ '\"' THEN {cell} ->> '$' WHEN {cell} NOT IN ('null', 'NaN') THEN {cell} END, "
            f"coalesce(NOT {cell} ^@ '\"', true)"
            for cell in (f"found[{place + 1}]" for place in range(len(columns)))
        )
        arrays, blank_rows = self.query(", ".join(selected), list(map(_pointer, paths)), source, paths)
        return Cells(list(map(mixed, arrays[::2], arrays[1::2])), blank_rows)

    def row_number(self, index: int) -> int:
        return self.first_line + int(self._filled()[1][index])
