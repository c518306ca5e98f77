"""JSON that is not one object to a line: an array of records or numbers, or an object of columns.

It is held in memory.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from ...core.errors import TailboundError
from ..names import listed, unnamed
from ..part import HEAD_ROWS, Hints, NoRows, Part, row_error
from ..sources import File
from .json_lines import open_records
from .text import BLOCK_BYTES, decoded

MOST_CHARACTERS = 100_000_000
_RECORDS_IN_A_BLOCK = 20_000
_SPACE = re.compile(r"\s*")
_COMMA = re.compile(r"\s*(?:,\s*|(?=\]\Z))")


def _text_of(file: File, hints: Hints) -> str:
    blocks, size = [], 0
    for block in decoded(file, hints, BLOCK_BYTES):
        blocks.append(block)
        if (size := size + len(block)) > MOST_CHARACTERS:
            raise TailboundError(
                f"{file.name} is JSON of over {MOST_CHARACTERS:,} characters. JSON Lines has no limit, and "
                "`jq -c '.[]'` turns an array into that."
            )
    return "".join(blocks).strip("\0").rstrip()


def _values(text: str, name: str, in_array: bool = False) -> Iterator[Any]:
    """Each value in the text, or in the array that is the text. As Python's objects, all at once would be large."""
    decoder, place = json.JSONDecoder(), text.index("[") + 1 if in_array else 0
    gap, stop = (_COMMA, len(text) - 1) if in_array else (_SPACE, len(text))
    try:
        place = _SPACE.match(text, place).end()  # type: ignore[union-attr]
        while place < stop:
            value, place = decoder.raw_decode(text, place)
            yield value
            if (found := gap.match(text, place)) is None:
                raise json.JSONDecodeError("Expecting ',' delimiter", text, place)
            place = found.end()
    except json.JSONDecodeError as error:
        raise row_error(name, error.lineno, f"this is not valid JSON: {error.msg} at column {error.colno}.") from None
    except (RecursionError, ValueError):
        raise TailboundError(f"{name} has JSON that is nested too deeply, or a number that is too long.") from None


def open_json_document(file: File, start: str, hints: Hints) -> Part:
    text, notes = _text_of(file, hints), list[str]()
    rows: Callable[[], Iterator[Any]]
    if re.match(r"\s*\[\s*\{", text) and text.endswith("]"):
        rows = partial(_values, text, file.name, in_array=True)
    else:
        documents = list(_values(text, file.name))
        rows = partial(iter, _rows_of(documents[0] if len(documents) == 1 else documents, file.name, notes))

    def blocks(size: int = _RECORDS_IN_A_BLOCK) -> Iterator[tuple[int, str]]:
        lines, first = (json.dumps(_as_record(row)) + "\n" for row in rows()), 1
        while block := "".join(islice(lines, size)):
            yield first, block
            first += size

    if (head := next(blocks(HEAD_ROWS), None)) is None:
        raise NoRows(f"{file.name} has no rows. Check that the export finished.")
    return open_records(file.name, head[1], blocks, notes)


def _as_record(row: Any) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    return {unnamed(column): cell for column, cell in enumerate(row if isinstance(row, list) else [row])}


def _rows_of(document: Any, name: str, notes: list[str]) -> list[Any]:
    """The rows of each shape that pandas writes, and of an object that wraps them."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        if all(isinstance(row, list) and len(row) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]]
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in document):
            return values
        if all(key.isdigit() for value in values for key in value):
            index = dict.fromkeys(key for value in values for key in value)
            return [{column: cells.get(key) for column, cells in document.items()} for key in index]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(tables) == 1:
        notes.append(f"Read the rows under {tables[0]!r:.60} in {name}.")
        return lists[tables[0]]
    if tables or len(set(map(len, lists.values()))) > 1:
        raise TailboundError(f"{name} holds several lists that are not one table: {listed(lists)}. Pick one with jq.")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] or [document]
