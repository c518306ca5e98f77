"""DuckDB's syntax trees, and what they show of how each column is used.

A text file's 1.10 is a number in `x * 2`, but a label in `group by x`, where it must not become 1.1.

The form of these trees is not part of DuckDB's interface, so its version is bounded, and tests/tables/test_syntax.py
fails if a new one changes what is read here.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from ...core.errors import Remedy, TailboundError
from .. import engine
from ..part import name_key
from . import times
from .spelling import PLAIN

Node = dict[str, Any]
Use = Literal[
    "text",
    "presence",  # Only to see if it is missing.
    "value",
    "attempt",  # For its value if it has one, as in `try_cast`.
    "time or text",  # As a time if it holds times, as in `date_trunc('day', x)`.
    "time",  # Compared with a quoted time, so it must hold times.
    "zoned time",  # Likewise; DuckDB would drop the quoted zone, or the quoted hour, if the column had none.
    "time of day",  # As in `x::time`, which DuckDB has only for times with no zone.
    "attempted time",  # As a time if it is one, as in `try_cast(x as date)`.
    "label",  # A query hands it on, or groups by it.
    "order",  # A query sorts by it.
]
#: Stands for every column.
EVERY = "*"
_EQUALITIES = {
    *("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"),
    *("COMPARE_IN", "COMPARE_NOT_IN", "OPERATOR_COALESCE"),
}
_TEXT_TYPES = re.compile(r"(?i)varchar|text|string|interval|uuid")
_TIME_TYPES = re.compile(r"(?i)date.*|time.*")
_TIME_FUNCTIONS = re.compile(r"date_?(?:part|trunc|diff|sub|add)|strftime|time_bucket|timezone|age|greatest|least|[-+]")
_ISO_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d")
_ISO_TIME = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?[ T]+\d")
# A date that has passed through one of these is still meant as a date.
_TIDYING_FUNCTIONS = re.compile(r"[lr]?trim|nullif")
_TEXT_FUNCTIONS = re.compile(r"\|\||concat|lower|upper|[lr]?trim|len|length|left|right|substr(ing)?|md5|sha\d+")


def _answer(sql: str, parameter: str) -> str:
    return engine.query(sql, [parameter])[0][0].as_py()


def tree_of(sql: str) -> Node:
    return json.loads(_answer("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", sql))


def sql_of(tree: Node) -> str:
    return _answer("SELECT json_deserialize_sql(?::JSON)", json.dumps(tree))


def nodes(tree: Any) -> Iterator[Node]:
    """Everything in a tree, at any depth."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for value in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(value)


def _children(node: Any) -> Iterator[Node]:
    """The expressions that are next below."""
    for value in node.values() if isinstance(node, dict) else node:
        if isinstance(value, dict) and "class" in value:
            yield value
        elif isinstance(value, dict | list):
            yield from _children(value)


def references(node: Node, use: Use = "value", variables: tuple[str, ...] = ()) -> Iterator[tuple[Node, Use]]:
    """Each column and star in an expression."""
    if node["class"] == "STAR" or (node["class"] == "COLUMN_REF" and node["column_names"][0] not in variables):
        yield node, use
    if node["class"] == "LAMBDA" and node["expr"]["class"] != "CONSTANT":
        variables += tuple(each["column_names"][0] for each, _ in references(node["lhs"]))
    children = list(_children(node))
    if use not in ("time", "zoned time") or not _TIDYING_FUNCTIONS.fullmatch(node.get("function_name", "").lower()):
        use = _use_by(node, children)
    for child in children:
        yield from references(child, "label" if child in node.get("partitions", ()) else use, variables)


def _use_by(node: Node, children: list[Node]) -> Use:
    function = node.get("function_name", "").lower()
    if node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL") or function == "count":
        return "presence"
    if node["class"] == "CAST":
        kind = node["type_expr"].get("type_name", "")
        if _TIME_TYPES.fullmatch(kind):
            return _use_in_cast_to_time(kind.lower(), children[0], is_attempt=node["try_cast"])
        if _TEXT_TYPES.fullmatch(kind):
            return "text"
        return "attempt" if node["try_cast"] else "value"
    literals = [child["literal"] for child in children if child["class"] == "CONSTANT"]
    quoted = [literal["text"] for literal in literals if literal["kind"] == "STRING"]
    if not quoted:
        return "text" if _TEXT_FUNCTIONS.fullmatch(function) else "value"
    if node["type"] in _EQUALITIES or function in ("nullif", "ifnull"):
        if not all(map(_ISO_DATE.match, quoted)):
            return "text"
        return "zoned time" if any(map(times.has_zone, quoted)) else "time or text"
    if node["class"] in ("COMPARISON", "BETWEEN"):
        return _use_in_order(quoted)
    if node["class"] in ("FUNCTION", "OPERATOR"):
        return "time or text" if _TIME_FUNCTIONS.fullmatch(function) else "text"
    return "value"


def _use_in_cast_to_time(kind: str, source: Node, *, is_attempt: bool) -> Use:
    text = source["literal"].get("text", "") if source["class"] == "CONSTANT" else ""
    if kind in ("timestamp", "datetime") and times.has_offset(text):
        raise TailboundError(f"The zone of {text!r:.60} would be ignored.", Remedy("Cast it to timestamptz"))
    if kind == "time":
        return "text" if is_attempt else "time of day"
    return "attempted time" if is_attempt else "time or text"


def _use_in_order(quoted: list[str]) -> Use:
    """As text, 100 would be less than '60', and 9:30 later than '18:00'."""
    for text in quoted:
        if times.date_order([text]) and not _ISO_DATE.match(text):
            raise TailboundError(
                f"The date {text!r:.60} could be misread.", Remedy("Write it as in '2024-03-21 18:00:00'")
            )
    if any(_ISO_DATE.match(text) or times.is_time_of_day(text) for text in quoted):
        return "zoned time" if any(map(_ISO_TIME.match, quoted)) else "time"
    if all(re.fullmatch(PLAIN, text) for text in quoted):
        return "value"
    return "time or text"


def uses_in_query(tree: Node) -> dict[str, set[Use]]:
    """By the `name_key` of each column, or `EVERY`. What is done to an alias is done to its column."""
    found = [each for child in _children(tree) for each in references(child, "label")]
    uses: dict[str, set[Use]] = defaultdict(set)
    for node in nodes(tree):
        if "null_order" in node and node["expression"]["class"] in ("COLUMN_REF", "CONSTANT", "STAR"):
            found.append((node["expression"], "order"))
        if node.get("column_name_alias") or node.get("aliases") or node.get("setop_type"):
            # Columns are then known by their places, so any of them may be sorted by under another name.
            uses[EVERY].add("order")
    keys = [name_key(node.get("column_names", [EVERY])[-1]) for node, _ in found]
    for key, (_, use) in zip(keys, found, strict=True):
        uses[key].add(use)
    aliases = [(key, name_key(node["alias"])) for key, (node, _) in zip(keys, found, strict=True) if node["alias"]]
    for key, alias in aliases * len(aliases):
        uses[key] |= uses[alias]
    return uses
