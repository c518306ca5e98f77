"""What the user writes for a column or a filter: a name, a dotted path, or a DuckDB expression over one row.

An expression is parsed by DuckDB, checked, and written out again with c0, c1, ... for its columns. So nothing from a
file is ever part of a query.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from ..core.errors import TailboundError
from . import arrow, engine, spelling
from .labels import to_texts
from .names import find_name, no_column
from .numbers import to_numbers
from .part import CellError, Hints, Part, is_mixed
from .spelling import PLAIN_SPELLING, Spelling

Node = dict[str, Any]
#: How an expression uses a column: beside quoted text, only to see if it is missing, or for its value.
Use = Literal["text", "presence", "value"]
_NOT_OF_ONE_ROW = {"SUBQUERY", "WINDOW", "STAR", "PARAMETER", "POSITIONAL_REFERENCE"}
_NOT_REPEATABLE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "setseed", "unnest", "unlist"}
_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}
_TRUTH = "(?i:true|false)"


class _Parsed(NamedTuple):
    sql: str
    names: list[tuple[str, Use]]
    is_bare: bool


class _NoExpression(Exception):
    """The text was more likely meant as a name."""


@dataclass(frozen=True)
class Field:
    """One column of one part, and what its leading cells show."""

    name: str
    #: Its place in the part, or the text of every cell.
    origin: int | str
    holds: Literal["numbers", "integers", "truths", "text", "lists of numbers", "lists"] = "text"
    spelling: Spelling = PLAIN_SPELLING


@dataclass(frozen=True)
class Term:
    """A column as it is, if `sql` is None; or else an expression of the columns."""

    name: str
    columns: tuple[tuple[str, Use], ...]
    sql: str | None = None


def resolve(text: str, part: Part) -> Term:
    if (name := find_name(text, part)) is not None:
        return Term(name, ((name, "value"),))
    try:
        parsed = _parse(text)
    except _NoExpression as reason:
        with contextlib.suppress(TailboundError):
            return Term(name := _own_name(text, part), ((name, "value"),))
        is_like_sql = re.search(r"[<>=(*/+']", text)
        raise no_column(text, part, f", nor is that an expression ({reason})" if is_like_sql else "") from None
    columns = tuple(
        (_own_name(name, part, "" if parsed.is_bare else " (text takes single quotes)"), use)
        for name, use in parsed.names
    )
    return Term(columns[0][0], columns) if parsed.is_bare else Term(text, columns, parsed.sql)


def _own_name(wanted: str, part: Part, hint: str = "") -> str:
    if find_name(wanted, part) is None:
        part.find_more_names(wanted)
    if (name := find_name(wanted, part)) is None:
        raise no_column(wanted, part, hint)
    return name


def _text_of(sql: str, parameter: str) -> str:
    return engine.query(sql, [parameter])[0][0].as_py()


def _syntax_tree(sql: str) -> Node:
    return json.loads(_text_of("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", sql))


@lru_cache(1024)
def _parse(text: str) -> _Parsed:
    tree = _syntax_tree(f"SELECT {text}")
    if tree["error"]:
        raise _NoExpression(f"{tree['error_message']}; a name such as group or order needs double quotes")
    query = tree["statements"][0]["node"]
    bare_query = _syntax_tree("SELECT 1")["statements"][0]["node"]
    selected = query.get("select_list", [])
    if (
        len(tree["statements"]) > 1
        or len(selected) != 1
        or query | {"select_list": []} != bare_query | {"select_list": []}
    ):
        raise _NoExpression("it is more than one value")
    if selected[0]["alias"]:
        raise _NoExpression("a name with spaces needs double quotes")
    names: list[tuple[str, Use]] = []
    for node, use in _column_references(selected[0], text):
        names.append((".".join(node["column_names"]), use))
        node["column_names"] = [f"c{len(names) - 1}"]
    if not names:
        raise _NoExpression("it uses no column")
    sql = _text_of("SELECT json_deserialize_sql(?::JSON)", json.dumps(tree)).removeprefix("SELECT ")
    return _Parsed(sql, names, selected[0]["class"] == "COLUMN_REF")


def _children(node: Any) -> Iterator[Node]:
    for value in node.values() if isinstance(node, dict) else node:
        if isinstance(value, dict) and "class" in value:
            yield value
        elif isinstance(value, dict | list):
            yield from _children(value)


def _column_references(
    node: Node, text: str, use: Use = "value", variables: tuple[str, ...] = ()
) -> Iterator[tuple[Node, Use]]:
    if node["class"] in _NOT_OF_ONE_ROW or node.get("function_name", "").lower() in _NOT_REPEATABLE:
        raise TailboundError(f"{text!r:.200} must depend on the cells of one row, and on nothing else.")
    if node["class"] == "COLUMN_REF":
        if node["column_names"][0] not in variables:
            yield node, use
        return
    if node["class"] == "LAMBDA" and node["expr"]["class"] != "CONSTANT":
        variables += tuple(each["column_names"][0] for each, _ in _column_references(node["lhs"], text))
    children = list(_children(node))
    use = "value"
    if node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
        use = "presence"
    elif (node["class"] in ("FUNCTION", "OPERATOR") or node["type"] in _EQUALITIES) and any(map(_is_text, children)):
        use = "text"
    for child in children:
        yield from _column_references(child, text, use, variables)


def _is_text(node: Node) -> bool:
    return node["class"] == "CONSTANT" and node.get("literal", {}).get("kind") == "STRING"


def field_of(name: str, part: Part, hints: Hints, notes: list[str], as_number: bool = True) -> Field:
    origin = part.origin(name)
    head = part.head(origin) if isinstance(origin, int) else [origin]
    if not {str, list, bool} & set(map(type, head)):
        is_whole = set(map(type, head)) - {type(None)} == {int}
        return Field(name, origin, "integers" if is_whole else "numbers", Spelling(hints.decimal))
    holds = _what_it_holds(head)
    if not as_number:
        return Field(name, origin, holds)
    written = spelling.spelling_of(head, hints.decimal, part.delimiter, f"{name!r} of {part.name}", notes)
    notes += written.notes(name) if holds == "numbers" else []
    return Field(name, origin, holds, written)


def _what_it_holds(head: list[Any]) -> Any:
    if lists := [cell for cell in head if isinstance(cell, list)]:
        return "lists of numbers" if all(type(each) in (int, float) for cell in lists for each in cell) else "lists"
    if spelling.all_match((str(cell) for cell in head if cell is not None), _TRUTH):
        return "truths"
    if spelling.all_match((str(cell) for cell in head if cell is not None), "-?[0-9]+"):
        return "integers"
    is_yes_no = spelling.all_match(head, f"{spelling.TRUE}|{spelling.FALSE}")
    return "numbers" if is_yes_no or spelling.holds_numbers(head) or all(map(spelling.is_missing, head)) else "text"


def operand(cells: pa.Array, field: Field, use: Use) -> pa.Array:
    """The cells as an expression sees them: numbers as numbers, and null for what is missing."""
    cells = arrow.decoded(cells)
    is_text = arrow.is_text(cells.type) or is_mixed(cells)
    if is_text and field.holds.startswith("lists"):
        kind = "DOUBLE[]" if field.holds == "lists of numbers" else "VARCHAR[]"
        return engine.query(f"SELECT try_cast(try_cast(t AS JSON) AS {kind}) FROM cells", t=to_texts(cells, ""))[0]
    if is_text and (field.holds == "text" or (use == "text" and field.holds != "truths")):
        return to_texts(cells, field.name)
    if is_text and use == "presence":
        texts = to_texts(cells, field.name)
        return arrow.nullify(texts, arrow.matches(texts, spelling.MISSING))
    if is_text:
        values = to_numbers(cells, field.name, field.spelling)
        if use == "text":
            return arrow.from_numpy(values == 1, np.isnan(values))
        if (np.abs(values) >= 2**53).any():
            # Long identifiers do not fit in a float.
            with contextlib.suppress(pa.ArrowInvalid):
                return to_texts(cells, field.name).cast(pa.int64())
        is_whole = field.holds != "numbers" and bool(
            np.all((values == np.floor(values)) & (np.abs(values) < 2**53) | np.isnan(values))
        )
        return arrow.from_numpy(np.nan_to_num(values).astype(np.int64) if is_whole else values, np.isnan(values))
    if pa.types.is_floating(cells.type):
        return arrow.nullify(cells, arrow.to_mask(cells.is_nan()))
    # A truth value can then be added and multiplied, and a narrow integer does not overflow.
    is_narrow = pa.types.is_integer(cells.type) and cells.type.bit_width < 64
    return cells.cast(pa.int64()) if is_narrow or (pa.types.is_boolean(cells.type) and use != "text") else cells


def evaluate(term: Term, operands: list[pa.Array], as_type: str | None = None) -> pa.Array:
    """The expression's value for each row. If a row makes it fail, that row is found by halving."""
    value = f"({term.sql or 'c0'})" + (f"::{as_type}" if as_type else "")

    def run(start: int, stop: int) -> pa.Array:
        columns = {f"c{place}": each[start:stop] for place, each in enumerate(operands)}
        # Selecting a column as well makes an aggregate, such as avg(x), an error.
        return engine.query(f"SELECT {value}, c0 IS NULL FROM cells", **columns)[0]

    def failure(start: int, stop: int) -> str | None:
        try:
            run(start, stop)
        except engine.QueryFailed as error:
            names = dict(enumerate(name for name, _ in term.columns))
            return re.sub(r"\bc([0-9]+)\b", lambda found: names.get(int(found[1]), found[0]), str(error))
        return None

    start, stop = 0, len(operands[0])
    with contextlib.suppress(engine.QueryFailed):
        return run(start, stop)
    if cause := failure(0, 0):
        cause = "it must depend on the cells of one row" if "GROUP BY" in cause else cause
        raise TailboundError(f"Cannot work out {term.name!r:.200}: {cause}.")
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (start, middle) if failure(start, middle) else (middle, stop)
    raise CellError(start, f"cannot work out {term.name!r:.200}: {failure(start, stop)}.")
