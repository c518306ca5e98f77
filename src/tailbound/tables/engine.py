"""DuckDB, shut in: it loads no extension, reaches no network, and opens only the files that it is handed."""

import atexit
import errno
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from . import arrow, memory

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

#: Each thread needs a share of a query's memory.
MOST_SPILLING_THREADS = 4
_ALL_ROWS = 1 << 30
_STARTING = threading.Lock()


class QueryFailed(Exception):
    """DuckDB's own account of a failure, for the caller to put in the user's terms."""


class _StreamFailed(Exception):
    """A failure of DuckDB's that came out of Arrow."""


@contextmanager
def failures() -> Iterator[None]:
    import duckdb

    try:
        yield
    except (duckdb.Error, _StreamFailed) as error:
        if str(error).startswith("Out of Memory"):
            raise MemoryError from None
        if "No space left" in str(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir()) from None
        # The rest quotes the query, which the user has not written in that form.
        cause = re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0])
        raise QueryFailed(f"{cause.rstrip('.! '):.300}") from None


@cache
def _folder_of(process: int) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="tailbound-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def scratch_folder() -> Path:
    """This process's folder for temporary files, which is removed when it ends."""
    with _STARTING:
        return Path(_folder_of(os.getpid()).name).resolve()


def connect(database: Path | None = None, *, spill_to: str = "") -> "Connection":
    """A database with one thread, so that sums and the order of results repeat. Callers run queries side by side."""
    import duckdb

    settings: dict[str, Any] = {
        "threads": 1,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": spill_to,
    }
    if spill_to:
        settings["memory_limit"] = f"{memory.query_bytes()}B"
    connection = duckdb.connect(config=settings)
    if database is not None:
        # ATTACH takes no parameter.
        quoted = str(database.resolve()).replace("'", "''")
        connection.execute(f"ATTACH '{quoted}' AS source (TYPE duckdb, READ_ONLY); USE source")
    if spill_to:
        connection.execute("SET allowed_directories = [?]", [spill_to])
    connection.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET enable_progress_bar = false"
    )
    return connection


@cache
def _database_of(process: int) -> "Connection":
    return connect()


def query(sql: str, parameters: Sequence[str] = (), **columns: pa.Array) -> list[pa.Array]:
    """The columns of the result. The query sees `columns` as the table `cells`."""
    with failures(), _database_of(os.getpid()).cursor() as cursor:
        if columns:
            cells = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
            # Handed a table, DuckDB would import PyArrow's datasets, and so pandas.
            cursor.register("cells", cells.__arrow_c_stream__())
        result = cursor.sql(sql, params=list(parameters) or None).to_arrow_table(_ALL_ROWS)
    return [arrow.whole(column) for column in result.columns]


def stream(relation: Any) -> pa.RecordBatchReader:
    """A relation's rows, for use within `failures`."""
    reader = pa.RecordBatchReader.from_stream(relation)

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except (OSError, pa.ArrowException) as error:
            raise _StreamFailed(error) from None

    return pa.RecordBatchReader.from_batches(reader.schema, batches())
