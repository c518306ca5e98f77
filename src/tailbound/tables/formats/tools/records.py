"""What the readers of tools share: a file's JSON, units of time, and records as a part."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from ....core.arrays import Floats
from ....core.errors import TailboundError
from ... import arrow
from ...layout import BENCHMARK, FAILED, FILE, IS_RATE, Layout
from ...part import Hints, NoRows, Part, name_key
from ...sources import File
from ..frames import open_frame
from ..json_lines import flattened
from ..text import BLOCK_BYTES, decoded, opening_text

Record = dict[str, Any]
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "hr": 3600.0, "day": 86400.0}
MOST_CHARACTERS = 1_000_000_000
# Only amounts of work: more errors or misses a second are not better.
_THROUGHPUT = re.compile(r"(?i)(?:[kmg]?i?b|bytes|ops|items|reqs?|requests|msgs|rows)(?:/s|/sec|_per_second)")
_OWN_COLUMNS = {name_key(name) for name in (BENCHMARK, FAILED, FILE, IS_RATE, "group", "process", "seconds")}


def document_of(file: File, hints: Hints, **hooks: Any) -> Any:
    """The file's one JSON value, or None if it is not just one. `hooks` are those of `json.loads`."""
    blocks, size = [], 0
    for block in decoded(file, opening_text(file, hints)[1], BLOCK_BYTES):
        blocks.append(block)
        if (size := size + len(block)) > MOST_CHARACTERS:
            raise TailboundError(
                f"{file.name} has over {MOST_CHARACTERS:,} characters, which is the limit for a tool's JSON. "
                "Have the tool record fewer runs, or split them between files."
            )
    text = "".join(blocks)
    blocks.clear()
    try:
        return json.loads(text, **hooks)
    except (json.JSONDecodeError, RecursionError):
        # The reader of plain JSON says what is wrong, or finds that it is JSON Lines.
        return None


def is_throughput(measure: str) -> bool:
    return _THROUGHPUT.fullmatch(measure) is not None


def counter_column(name: str, taken: Collection[str]) -> str:
    """A benchmark may give its own measure any name, even that of one of the table's columns."""
    is_taken = name_key(name) in _OWN_COLUMNS or name_key(name) in map(name_key, taken)
    return f"counter_{name}" if is_taken else name


def scalars(values: Record) -> Record:
    """Nested values under dotted names, without the lists."""
    return {".".join(path): value for path, value in flattened(values) if not isinstance(value, list)}


def digest(value: Any) -> str:
    """A short name for a long text."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def told_apart(names: Iterable[str], variants: Iterable[Hashable] | None = None) -> Iterator[str]:
    """A name that comes again, for the same variant, is another benchmark: "a", "a #2"."""
    seen: Counter[Hashable] = Counter()
    for key in zip(names, repeat(None) if variants is None else variants, strict=False):
        seen[key] += 1
        yield key[0] if seen[key] == 1 else f"{key[0]} #{seen[key]}"


def parameters_text(parameters: Record) -> str:
    return " ".join(f"{key}={value}" for key, value in sorted(parameters.items())) or "none"


def process_name(file: File, number: int) -> str:
    """Two files never share a process."""
    return f"{number} of {file.name}"


def as_part(file: File, records: Sequence[Record], layout: Layout) -> Part:
    """A failed run keeps its row and loses its measures, so that nothing can take it for a fast one."""
    return _opened(file, _columns(file, records, layout), layout)


def columns_as_part(file: File, columns: dict[str, list[Any]], layout: Layout) -> Part:
    """For a tool none of whose runs can fail. Two names may have one list."""
    count = len(next(iter(columns.values())))
    columns = columns | {FILE: [file.name] * count, FAILED: [False] * count}
    arrays = {key: _column(cells) for key, cells in {id(cells): cells for cells in columns.values()}.items()}
    return _opened(file, {name: arrays[id(cells)] for name, cells in columns.items()}, layout)


def series_as_part(file: File, records: Sequence[Record], series: Sequence[Floats], layout: Layout) -> Part:
    """A row for each value of each record's series, of which there may be millions. The layout has one measure."""
    columns = _columns(file, records, layout)
    owners = arrow.from_numpy(np.repeat(np.arange(len(series), dtype=np.int32), [len(each) for each in series]))
    repeated = {
        name: pa.DictionaryArray.from_arrays(owners, cells) if cells.type == arrow.TEXT else cells.take(owners)
        for name, cells in columns.items()
    }
    values = arrow.from_numpy(np.concatenate(series), arrow.to_mask(repeated[FAILED]))
    return _opened(file, repeated | dict.fromkeys(layout.measures, values), layout)


def _columns(file: File, records: Sequence[Record], layout: Layout) -> dict[str, pa.Array]:
    if not records:
        raise NoRows(f"{file.name} is the output of {layout.tool}, but it holds no runs.")
    for record in records:
        record[FILE] = file.name
        if record.setdefault(FAILED, False):
            record.update(dict.fromkeys(layout.measures))
    names = dict.fromkeys([*(name for record in records for name in record), *layout.measures])
    return {name: _column([record.get(name) for record in records]) for name in names}


def _opened(file: File, columns: dict[str, pa.Array], layout: Layout) -> Part:
    part = open_frame(columns, file.name)
    part.layout = layout
    return part


def _column(cells: list[Any]) -> pa.Array:
    if (kinds := set(map(type, cells))) == {str}:
        return arrow.from_texts(cells)
    has_nulls, kinds = type(None) in kinds, kinds - {type(None)}
    is_null = np.array([cell is None for cell in cells]) if has_nulls else np.zeros(len(cells), bool)
    filled = [0 if cell is None else cell for cell in cells] if has_nulls else cells
    if kinds == {bool}:
        return arrow.from_numpy(np.array(filled, bool), is_null)
    if kinds == {int} and max(map(abs, filled)) < 2**63:
        return arrow.from_numpy(np.array(filled, np.int64), is_null)
    if kinds != {int} and kinds <= {bool, int, float}:
        return arrow.from_numpy(np.array(filled, np.float64), is_null)
    texts = [cell if isinstance(cell, str) else json.dumps(cell) for cell in cells]
    return arrow.nullify(arrow.from_texts(texts), is_null)
