"""What the user writes for a column or a filter: a name, a dotted path, or a DuckDB expression over one row.

An expression is parsed by DuckDB, checked, and written out again with c0, c1, ... for its columns. So nothing from a
file is ever part of a query.
"""

import contextlib
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from ...core.errors import TailboundError
from .. import arrow, engine
from ..names import find_name, no_column
from ..part import CellError, Part
from . import syntax
from .labels import identities
from .syntax import Use

_NOT_OF_ONE_ROW = {"SUBQUERY", "WINDOW", "STAR", "PARAMETER", "POSITIONAL_REFERENCE"}
# Functions that draw at random, read the clock, or make several rows.
_NOT_REPEATABLE = re.compile(
    r"random|uuid(?:v4|v7)?|gen_random_uuid|setseed|unnest|unlist"
    r"|now|today|ago|transaction_timestamp|txid_current|(?:get_)?current_\w+|pg_\w+_time"
)


class _Parsed(NamedTuple):
    sql: str
    names: list[tuple[str, Use]]
    is_bare: bool


class _NoExpression(Exception):
    """The text was more likely meant as a name."""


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


@lru_cache(1024)
def _parse(text: str) -> _Parsed:
    tree = syntax.tree_of(f"SELECT {text}")
    if tree["error"]:
        raise _NoExpression(f"{tree['error_message']}; a name such as group or order needs double quotes")
    query = tree["statements"][0]["node"]
    bare_query = syntax.tree_of("SELECT 1")["statements"][0]["node"]
    selected = query.get("select_list", [])
    if (
        len(tree["statements"]) > 1
        or len(selected) != 1
        or query | {"select_list": []} != bare_query | {"select_list": []}
    ):
        raise _NoExpression("it is more than one value")
    if selected[0]["alias"]:
        raise _NoExpression("a name with spaces needs double quotes")
    for node in syntax.nodes(selected):
        function = node.get("function_name", "").lower()
        is_age_today = function == "age" and len(node["arguments"]) == 1
        if node.get("class") in _NOT_OF_ONE_ROW or _NOT_REPEATABLE.fullmatch(function) or is_age_today:
            raise TailboundError(
                f"{text!r:.200} must depend on the cells of one row, and not on other rows, on chance or on the clock."
            )
    for node in [node for node in syntax.nodes(selected) if node.get("function_name") == "//"]:
        # DuckDB's // keeps the fraction of floats, and whole numbers are floats in a frame that has gaps.
        whole = syntax.tree_of("SELECT trunc(1)")["statements"][0]["node"]["select_list"][0]
        whole["arguments"][0]["expression"] = node.copy()
        node.update(whole)
    names: list[tuple[str, Use]] = []
    for node, use in syntax.references(selected[0]):
        names.append((".".join(node["column_names"]), use))
        node["column_names"] = [f"c{len(names) - 1}"]
    if not names:
        raise _NoExpression("it uses no column")
    sql = unicodedata.normalize("NFC", syntax.sql_of(tree).removeprefix("SELECT "))
    return _Parsed(sql, names, selected[0]["class"] == "COLUMN_REF")


def evaluate(term: Term, operands: list[pa.Array], as_type: str | None = None) -> pa.Array:
    """The expression's value for each row. If a row makes it fail, that row is found by halving."""
    value = f"({term.sql or 'c0'})" + (f"::{as_type}" if as_type else "")
    if not value.isascii():
        # An accent that is stored in another way, or that did not decode, would just fail to match.
        pairs = zip(operands, term.columns, strict=True)
        operands = [identities(cells, name) if arrow.is_text(cells.type) else cells for cells, (name, _) in pairs]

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
