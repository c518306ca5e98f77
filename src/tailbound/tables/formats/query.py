"""The result of the user's query, over a DuckDB file or over any other source as the table `data`."""

import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from ...core.errors import TailboundError
from .. import engine
from ..expressions import field_of, operand
from ..names import name_key, names_of
from ..part import CellError, Hints, Part
from ..rows import cells_of
from ..sources import File
from . import is_database
from .feather import open_stream


def open_query(sql: str, files: Sequence[File], parts: Iterable[Part], hints: Hints) -> Part:
    database = files[0].plain_path() if len(files) == 1 and is_database(files[0]) else None
    notes: list[str] = []
    try:
        with (
            tempfile.TemporaryDirectory(dir=engine.scratch_folder()) as folder,
            engine.failures(),
            engine.connect(database, spill_to=folder) as connection,
        ):
            if [statement.type.name for statement in connection.extract_statements(sql)] != ["SELECT"]:
                raise engine.QueryFailed("it must be one SELECT statement")
            if database is None:
                _load(connection, sql, parts, hints, notes)
            result = open_stream(engine.stream(connection.sql(sql)), "the query's result")
    except engine.QueryFailed as failure:
        hint = "" if database else " The query sees the source as the table `data`, and no other file."
        raise TailboundError(f"The query failed: {failure}.{hint}") from None
    result.notes += notes
    return result


def _load(connection: Any, sql: str, parts: Iterable[Part], hints: Hints, notes: list[str]) -> None:
    """Each piece is a table of its own, so that a later fraction widens a column and is not rounded."""
    count, mentioned = 0, name_key(sql)
    for part in parts:
        names = [name for name in names_of(part) if name_key(name) in mentioned]
        names = names if names and "*" not in sql.replace("(*)", "") else names_of(part)
        fields = [field_of(name, part, hints, notes) for name in names]
        places = [field.origin for field in fields if isinstance(field.origin, int)] or [0]
        for piece in part.pieces(places):
            cells = cells_of(piece, fields)[0]
            try:
                columns = [operand(cells[field.name], field, "value") for field in fields]
            except CellError as error:
                raise error.at(part.name, piece.row_number(error.index)) from None
            connection.register("piece", pa.RecordBatch.from_arrays(columns, names).__arrow_c_stream__())
            connection.execute(f"CREATE TEMP TABLE piece{count} AS FROM piece")
            count += 1
        notes += part.notes
    if not count:
        raise engine.QueryFailed("the source has no rows")
    connection.execute("SET max_expression_depth = 1000000")
    connection.execute("CREATE TEMP VIEW data AS " + " UNION ALL BY NAME ".join(f"FROM piece{n}" for n in range(count)))
