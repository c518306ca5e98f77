"""JSON that is not one object to a line: an array of records or numbers, or an object of columns.

It is held in memory.
"""

import json
import re
from collections.abc import Iterator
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


def load_documents(file: File, hints: Hints) -> list[Any]:
    """Each value in the file. There are several where jq has printed objects one after another."""
    blocks, size = [], 0
    for block in decoded(file, hints, BLOCK_BYTES):
        blocks.append(block)
        if (size := size + len(block)) > MOST_CHARACTERS:
            raise TailboundError(
                f"{file.name} is JSON of over {MOST_CHARACTERS:,} characters. JSON Lines has no limit, and "
                "`jq -c '.[]'` turns an array into that."
            )
    text, end, documents = "".join(blocks).strip("\0").rstrip(), 0, []
    try:
        while end < len(text):
            document, end = json.JSONDecoder().raw_decode(text, _SPACE.match(text, end).end())  # type: ignore[union-attr]
            documents.append(document)
    except json.JSONDecodeError as error:
        raise row_error(
            file.name, error.lineno, f"this is not valid JSON: {error.msg} at column {error.colno}."
        ) from None
    except (RecursionError, ValueError):
        raise TailboundError(f"{file.name} has JSON that is nested too deeply, or a number that is too long.") from None
    return documents


def open_json_document(file: File, start: str, hints: Hints) -> Part:
    documents, notes = load_documents(file, hints), list[str]()
    rows = _rows_of(documents[0] if len(documents) == 1 else documents, file.name, notes)

    def lines(first: int, count: int) -> str:
        return "".join(json.dumps(_as_record(row)) + "\n" for row in rows[first : first + count])

    def blocks() -> Iterator[tuple[int, str]]:
        return ((first + 1, lines(first, _RECORDS_IN_A_BLOCK)) for first in range(0, len(rows), _RECORDS_IN_A_BLOCK))

    if not rows:
        raise NoRows(f"{file.name} has no rows. Check that the export finished.")
    return open_records(file.name, lines(0, HEAD_ROWS), blocks, notes)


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
