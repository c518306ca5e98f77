"""DuckDB's syntax trees, and what they show of how each column is used.

A text file's 1.10 is a number in `x * 2`, but a label in `group by x`, where it must not become 1.1.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from .. import engine
from ..part import name_key
from .spelling import PLAIN

Node = dict[str, Any]
#: As text; only to see if it is missing; for its value; or for its value if it has one, as in `try_cast`.
#: A query may also just hand a column on or group by it, as a label; or sort by it.
Use = Literal["text", "presence", "value", "attempt", "label", "order"]
#: Stands for every column.
EVERY = "*"
_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}
_TEXT_TYPES = re.compile(r"(?i)varchar|text|string|date.*|time.*|interval|uuid")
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
    use = _use_by(node, children)
    for child in children:
        yield from references(child, "label" if child in node.get("partitions", ()) else use, variables)


def _use_by(node: Node, children: list[Node]) -> Use:
    function = node.get("function_name", "").lower()
    if node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL") or function == "count":
        return "presence"
    if node["class"] == "CAST":
        if _TEXT_TYPES.fullmatch(node["type_expr"].get("type_name", "")):
            return "text"
        return "attempt" if node["try_cast"] else "value"
    literals = [child["literal"] for child in children if child["class"] == "CONSTANT"]
    quoted = [literal["text"] for literal in literals if literal["kind"] == "STRING"]
    if node["class"] in ("FUNCTION", "OPERATOR") or node["type"] in _EQUALITIES:
        return "text" if quoted or _TEXT_FUNCTIONS.fullmatch(function) else "value"
    # As text, 100 would be less than '60'.
    is_text = node["class"] in ("COMPARISON", "BETWEEN") and not all(re.fullmatch(PLAIN, text) for text in quoted)
    return "text" if is_text else "value"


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
