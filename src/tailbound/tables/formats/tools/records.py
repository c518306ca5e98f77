"""What the readers of tools share: a file's JSON, units of time, and records as a part."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ... import arrow
from ...layout import FAILED, FILE, Layout
from ...part import Hints, NoRows, Part
from ...sources import File
from ..frames import open_frame
from ..json_document import load_documents
from ..json_lines import flattened
from ..text import opening_text

Record = dict[str, Any]
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "hr": 3600.0, "day": 86400.0}


def document_of(file: File, hints: Hints) -> Any:
    """The file's one JSON value; None if it has several, as JSON Lines has."""
    documents = load_documents(file, opening_text(file, hints)[1])
    return documents[0] if len(documents) == 1 else None


def scalars(values: Record) -> Record:
    """Nested values under dotted names, without the lists."""
    return {".".join(path): value for path, value in flattened(values) if not isinstance(value, list)}


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """A name that comes again is another benchmark: "a", "a #2"."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def process_name(file: File, number: int) -> str:
    """Two files never share a process."""
    return f"{number} of {file.name}"


def as_part(file: File, records: Sequence[Record], layout: Layout) -> Part:
    """A failed run keeps its row and loses its measures, so that nothing can take it for a fast one."""
    if not records:
        raise NoRows(f"{file.name} is the output of {layout.tool}, but it holds no runs.")
    for record in records:
        record[FILE] = file.name
        if record.setdefault(FAILED, False):
            record.update(dict.fromkeys(layout.measures))
    names = dict.fromkeys(name for record in records for name in record)
    part = open_frame({name: _column([record.get(name) for record in records]) for name in names}, file.name)
    part.layout = layout
    return part


def _column(cells: list[Any]) -> pa.Array:
    is_null = np.array([cell is None for cell in cells])
    kinds = {type(cell) for cell in cells if cell is not None}
    filled = [0 if cell is None else cell for cell in cells]
    if kinds == {bool}:
        return arrow.from_numpy(np.array(filled, bool), is_null)
    if kinds == {int} and max(map(abs, filled)) < 2**63:
        return arrow.from_numpy(np.array(filled, np.int64), is_null)
    if kinds != {int} and kinds <= {bool, int, float}:
        return arrow.from_numpy(np.array(filled, np.float64), is_null)
    texts = [cell if isinstance(cell, str) else json.dumps(cell) for cell in cells]
    return arrow.nullify(arrow.from_texts(texts), is_null)
