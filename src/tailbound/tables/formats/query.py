"""The result of the user's query, over a DuckDB file or over any other source as the table `data`."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import Remedy, TailboundError
from .. import arrow, engine
from ..cells import syntax, totals
from ..cells.fields import Field, cells_of, columns_naming_totals, field_of, operand
from ..cells.labels import to_texts
from ..cells.spelling import MARK_REMEDIES, holds_numbers
from ..cells.syntax import Use
from ..names import name_key, names_of
from ..part import CellError, Hints, Part, merged_error
from ..pieces import placed
from ..sources import File
from . import DATABASE, format_of
from .feather import open_stream

_IN_THE_QUERY = Remedy("For an answer about the other rows, leave it out with WHERE in the query")


def open_query(sql: str, files: Sequence[File], parts: Iterable[Part], hints: Hints, refuses_totals: bool) -> Part:
    database = files[0].plain_path() if len(files) == 1 and format_of(files[0], hints) == DATABASE else None
    notes: list[str] = []
    merged: set[str] = set()
    try:
        with (
            tempfile.TemporaryDirectory(dir=engine.scratch_folder()) as folder,
            engine.failures(),
            engine.connect(database, spill_to=folder) as connection,
        ):
            if [statement.type.name for statement in connection.extract_statements(sql)] != ["SELECT"]:
                raise engine.QueryFailed("it must be one SELECT statement")
            if database is None:
                merged = _load(connection, sql, parts, hints, notes, refuses_totals)
            connection.sql("SELECT setseed(0)").fetchall()
            result = open_stream(engine.stream(connection.sql(sql)), "the query's result")
    except engine.QueryFailed as failure:
        hint = "" if database else " The query sees the source as the table `data`, and no other file."
        raise TailboundError(f"The query failed: {failure}.{hint}") from None
    result.notes += notes
    result.merged = frozenset(merged)
    return result


def _load(
    connection: Any, sql: str, parts: Iterable[Part], hints: Hints, notes: list[str], refuses_totals: bool
) -> set[str]:
    """Each piece is a table of its own, so that a later fraction widens a column and is not rounded.

    Returns the names of the columns that have merged cells.
    """
    merged: set[str] = set()
    count, mentioned, tree = 0, name_key(sql), syntax.tree_of(sql)
    uses = syntax.uses_in_query(tree)
    # A query that filters the rows may be leaving a total out, and then only its result is searched for one.
    refuses_totals = refuses_totals and not any(node.get("where_clause") for node in syntax.nodes(tree))
    every = uses.get(syntax.EVERY, set())
    for part in parts:
        names = [name for name in names_of(part) if name_key(name) in mentioned]
        names = names if names and not every & {"label", "value"} else names_of(part)
        columns = [_column(name, uses.get(name_key(name), set()) | every, part, hints, notes) for name in names]
        _refuse_merged_numbers(part, uses)
        merged |= part.merged
        labels = columns_naming_totals(part, ()) if refuses_totals else ()
        fields = [column.field for column in columns] + [field for field, _ in labels]
        places = list(dict.fromkeys(field.origin for field in fields if isinstance(field.origin, int))) or [0]
        for piece, is_first, is_last in placed(part, places):
            cells = cells_of(piece, fields)[0]
            try:
                texts = [totals.Labels(to_texts(cells[each.name], each.name), head, False) for each, head in labels]
                totals.check_ends(texts, is_first, is_last)
                arrays = [column.seen(cells[column.field.name]) for column in columns]
            except CellError as error:
                # The option `where` comes after the query, too late to leave a row out.
                error.remedies = tuple(_IN_THE_QUERY if "where" in each.options else each for each in error.remedies)
                raise error.at(part.name, piece.row_number(error.index)) from None
            connection.register("piece", pa.RecordBatch.from_arrays(arrays, names).__arrow_c_stream__())
            connection.execute(f"CREATE TEMP TABLE piece{count} AS FROM piece")
            count += 1
        notes += part.notes
    if not count:
        raise engine.QueryFailed("the source has no rows")
    connection.execute("SET max_expression_depth = 1000000")
    connection.execute("CREATE TEMP VIEW data AS " + " UNION ALL BY NAME ".join(f"FROM piece{n}" for n in range(count)))
    return merged


def _refuse_merged_numbers(part: Part, uses: Mapping[str, set[Use]]) -> None:
    """A query could add them up or rename them, and its result would not show that they were merged."""
    for name in sorted(part.merged):
        if uses.get(name_key(name), set()) & {"value", "attempt", "label"} and holds_numbers(part.leading_cells(name)):
            raise merged_error(name, part, Remedy(f'If they are labels, write "{name}"::varchar in the query'))


class _Column(NamedTuple):
    field: Field
    use: Use
    #: Whether the query may tell rows apart by it, although it sees numbers.
    may_be_label: bool = False

    def seen(self, cells: pa.Array) -> pa.Array:
        name = self.field.name
        casts = f"For its text, the query can use {name}::varchar; and for its numbers, try_cast({name} as double)."
        try:
            values = operand(cells, self.field, self.use)
        except CellError as error:
            # The query's own filter comes too late, and so does any other.
            remedies = [remedy for remedy in error.remedies if remedy in MARK_REMEDIES]
            raise CellError(error.index, f"{error.problem} {casts}", *remedies) from None
        if self.may_be_label and arrow.is_number(values.type):
            texts = arrow.nullify(to_texts(cells, name), arrow.to_mask(values.is_null()))
            by_text, by_value = (pc.dictionary_encode(each).indices for each in (texts, values))
            if (merged := arrow.to_mask(pc.not_equal(by_text, by_value))).any():
                text = texts[merged.argmax()].as_py()
                problem = f"{name!r} is {text!r:.60}, the same number as a cell above but not the same text."
                raise CellError(int(merged.argmax()), f"{problem} {casts}")
        return values


def _column(name: str, uses: set[Use], part: Part, hints: Hints, notes: list[str]) -> _Column:
    """A query sees each column as one type. Text stays as it is written unless the query needs its number."""
    written = field_of(name, part, hints, notes, as_number=False)
    if written.dates and "time of day" in uses and "zoned time" not in uses:
        return _Column(written, "time of day")
    if written.dates and "attempted time" in uses and not uses & {"text", "zoned time"}:
        return _Column(written, "attempted time")
    uses = {"text" if use in ("time of day", "attempted time") else use for use in uses}
    if uses & {"time", "zoned time"} or (written.dates and uses & {"time or text", "value", "order"}):
        return _Column(written, "zoned time" if "zoned time" in uses else "time")
    if uses & {"text", "time or text"} and "value" not in uses:
        return _Column(written, "text")
    field = field_of(name, part, hints, notes)
    head = part.head(field.origin) if isinstance(field.origin, int) else []
    is_text = field.holds != "truths" and (str in map(type, head) or all(cell is None for cell in head))
    # The result is read like a file, but it may have lost the cells that showed the decimal mark.
    if is_text and field.spelling.mark is None and uses <= {"label", "presence"}:
        return _Column(field, "presence" if "presence" in uses else "text")
    if "attempt" in uses and "value" not in uses:
        return _Column(field, "attempt")
    return _Column(field, "value", is_text and ("value" not in uses or bool(uses & {"text", "time or text"})))
