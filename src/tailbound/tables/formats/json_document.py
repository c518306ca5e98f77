"""JSON that is not one object to a line: an array of records or numbers, or an object of columns.

It is held in memory.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from ...core.errors import Remedy, TailboundError
from ..names import listed, unnamed
from ..part import HEAD_ROWS, Hints, NoRows, Part, name_key, row_error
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


def open_json_document(file: File, hints: Hints) -> Part:
    text, notes = _text_of(file, hints), list[str]()
    rows: Callable[[], Iterator[Any]]
    keys: set[str] = set()
    if re.match(r"\s*\[\s*\{", text) and text.endswith("]"):
        rows = partial(_values, text, file.name, in_array=True)
    else:
        documents = list(_values(text, file.name))
        rows = partial(
            iter, _rows_of(documents[0] if len(documents) == 1 else documents, file.name, hints.wanted, notes)
        )
        if len(documents) == 1 and isinstance(documents[0], dict):
            keys = set.union(*_keys_of(documents[0]))

    def blocks(size: int = _RECORDS_IN_A_BLOCK) -> Iterator[tuple[int, str]]:
        lines, first = (json.dumps(_as_record(row)) + "\n" for row in rows()), 1
        while block := "".join(islice(lines, size)):
            yield first, block
            first += size

    if (head := next(blocks(HEAD_ROWS), None)) is None:
        raise NoRows(f"{file.name} has no rows.", Remedy("Check that the export finished"))
    part = open_records(file.name, head[1], blocks, notes)
    part.other_names = frozenset(keys.difference(map(name_key, part.names)))
    return part


def _as_record(row: Any) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    return {unnamed(column): cell for column, cell in enumerate(row if isinstance(row, list) else [row])}


def _rows_of(document: Any, name: str, wanted: Sequence[str], notes: list[str]) -> list[Any]:
    """The rows of each shape that pandas writes, and of an object that wraps them."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        if all(isinstance(row, list) and len(row) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]]
    if values and all(isinstance(value, dict) for value in values):
        return _rows_of_objects(document, wanted)
    if (
        len(values) > 1
        and all(key.isdigit() for key in document)
        and not any(isinstance(each, list) for each in values)
    ):
        return values
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(tables) == 1:
        notes.append(f"Read the rows under {tables[0]!r:.60} in {name}.")
        return lists[tables[0]]
    if tables or len(set(map(len, lists.values()))) > 1:
        raise TailboundError(
            f"{name} holds several lists that are not one table: {listed(lists)}.", Remedy("Pick one with jq")
        )
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] or [document]


def _keys_of(document: dict[str, Any]) -> tuple[set[str], set[str]]:
    """The outer keys of an object of objects, and the inner ones."""
    inner = {key for value in document.values() if isinstance(value, dict) for key in value}
    return set(map(name_key, document)), set(map(name_key, inner))


def _rows_of_objects(document: dict[str, dict[str, Any]], wanted: Sequence[str]) -> list[Any]:
    """Pandas writes columns of labelled rows by default, and can also write labelled rows of columns.

    The columns are the keys that were asked for; or else those that do not count rows; or else the fewer.
    """
    asked = set(map(name_key, wanted))
    outer, inner = ((not keys & asked, all(map(str.isdigit, keys)), len(keys)) for keys in _keys_of(document))
    if outer <= inner:
        labels = dict.fromkeys(label for cells in document.values() for label in cells)
        document = {label: {column: cells.get(label) for column, cells in document.items()} for label in labels}
    if all(map(str.isdigit, document)):
        return list(document.values())
    return [{"index": label} | row for label, row in document.items()]
