"""DuckDB finds each unit's first exposure, and the unit of each event."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ....core.arrays import Floats
from ....core.errors import Remedy, TailboundError
from ....core.parallel import cores
from ....core.text import counted
from ....tables import arrow, engine
from ....tables.batch import MOST_GROUPS
from ....tables.names import listed
from ....tables.table import Table
from .coverage import Span
from .reading import LogReader
from .sources import Assignments, Events
from .spelling import misspelt_id

NO_LABEL = "(none)"
# Each join builds its hash table again, and holds this many events twice.
_EVENTS_AT_ONCE = 1 << 21
# Of each such piece, about this many ids are checked for their spelling.
_SAMPLED = 5000
_SPELT_ALIKE = Remedy("Give each log a `unit` that spells its ids alike, such as lower(id) or id::BIGINT")


class Exposures(NamedTuple):
    """Every unit of the log, in the order of their first exposures."""

    ids: pa.Array
    time: Floats
    #: When the unit was first exposed to another arm; infinite if it never was.
    switch_time: Floats
    #: The number of its rows after the first.
    repeats: arrow.Indices
    #: The arm and the other labels at the first exposure, and then hashes of the columns that could name clusters.
    columns: dict[str, pa.Array]
    span: Span


class JoinedEvents(NamedTuple):
    """The events of the units that were ever exposed."""

    #: Each event's place among the `Exposures`.
    unit: arrow.Indices
    time: Floats
    values: dict[str, Floats]
    #: The number of other events, and the times of all.
    unassigned: int
    span: Span


class Join:
    def __init__(self, connection: Any, assignments: Assignments, tell: Callable[[str], None]) -> None:
        self._connection, self._assignments, self._tell = connection, assignments, tell
        self.notes: list[str] = []

    def exposures(self, arm: str | None, labels: Sequence[str], keys: Sequence[str], since: float) -> Exposures:
        """Rows before `since` are passed over. Ties in time are broken by the cells, and not by the order."""
        log = self._assignments
        names = [*([] if arm is None else [arm]), *labels]
        filled = [name if name == arm else _filled(name, log.table) for name in names]
        reader = self._reader(log, labels=filled, keys=keys)
        for index, table in enumerate(arrow.recut(_few_labels(reader, names), _EVENTS_AT_ONCE)):
            self._connection.register("piece", table.__arrow_c_stream__())
            self._connection.execute(f"{'INSERT INTO log' if index else 'CREATE OR REPLACE TABLE log AS'} FROM piece")
        if unlabelled := reader.report.rows_unlabelled:
            needed = " AND ".join(f"{name} IS NOT NULL" for name in (*log.unit, *names[: arm is not None]))
            raise TailboundError(
                f"{log.table.name} has {counted(unlabelled, 'row')} with no unit or no arm.",
                Remedy("If those were not part of the experiment", where=needed),
            )
        self.notes += reader.report.notes
        cells = [*(f"label{place}" for place in range(len(names))), *(f"key{place}" for place in range(len(keys)))]
        switched = "false" if arm is None else "log.label0 <> firsts.label0"
        self._connection.execute("DELETE FROM log WHERE time < ?", [since])
        self._connection.execute(
            f"""CREATE OR REPLACE TABLE units AS
            WITH firsts AS (SELECT DISTINCT ON (unit) * FROM log ORDER BY {", ".join(["time", *cells])}),
            later AS (
                SELECT unit, count(*) - 1 AS repeats, min(log.time) FILTER ({switched}) AS switch_time
                FROM log JOIN firsts USING (unit) GROUP BY unit
            )
            FROM firsts JOIN later USING (unit) ORDER BY time, hash(unit), unit;
            DROP TABLE log"""
        )
        ids, time, switch_time, repeats, *columns = self._columns(
            f"SELECT {', '.join(['unit', 'time', 'switch_time', 'repeats', *cells])} FROM units ORDER BY rowid"
        )
        return Exposures(
            ids,
            arrow.to_numpy(time, np.float64),
            arrow.to_numpy(switch_time, np.float64, np.inf),
            arrow.to_numpy(repeats, np.int64),
            dict(zip(names, (column.dictionary_encode() for column in columns), strict=False))
            | dict(zip(keys, columns[len(names) :], strict=True)),
            reader.span,
        )

    def events(self, log: Events, columns: Sequence[str]) -> JoinedEvents:
        if len(log.unit or self._assignments.unit) != len(self._assignments.unit):
            raise TailboundError(f"The unit of {log.table.name} must have as many columns as that of the assignments.")
        reader, sampled = self._reader(log, values=columns), []
        selected = ["units.rowid::INTEGER", "piece.time", *(f"value{place}" for place in range(len(columns)))]
        pieces: list[list[NDArray[Any]]] = [[] for _ in selected]
        for table in arrow.recut(reader.batches(), _EVENTS_AT_ONCE):
            places = np.arange(0, len(table), len(table) // _SAMPLED + 1)
            sampled += arrow.take(arrow.whole(table["unit"]), places).to_pylist()
            self._connection.register("piece", table.__arrow_c_stream__())
            joined = self._connection.sql(f"SELECT {', '.join(selected)} FROM piece JOIN units USING (unit)")
            for column, cells in zip(pieces, joined.fetchnumpy().values(), strict=True):
                column.append(cells)
        self.notes += reader.report.notes
        # Each column's pieces are freed before the next is copied.
        unit, time, *values = [np.concatenate(pieces.pop(0)) for _ in selected]
        if not len(unit):
            (assigned,) = self._columns("SELECT unit FROM units LIMIT 3")
            raise TailboundError(
                f"No id in {log.table.name} is among the assignments. Its ids are like {_shown(sampled)}, and those "
                f"of {self._assignments.table.name} like {_shown(assigned.to_pylist())}.",
                _SPELT_ALIKE,
            )
        if unassigned := reader.report.rows.total() - len(unit):
            self._refuse_misspelt(log, sampled)
        return JoinedEvents(
            unit,
            time,
            dict(zip(columns, values, strict=True)),
            unassigned + reader.report.rows_unlabelled,
            reader.span,
        )

    def _refuse_misspelt(self, log: Events, sampled: list[str]) -> None:
        ids = pa.Table.from_arrays([arrow.from_texts(sampled)], ["unit"])
        self._connection.register("piece", ids.__arrow_c_stream__())
        self._connection.execute("CREATE OR REPLACE TABLE sampled AS FROM piece")
        if example := misspelt_id(self._connection):
            raise TailboundError(
                f"Only some ids match, since the logs spell them differently: {log.table.name} has {example[0]!r:.40} "
                f"where {self._assignments.table.name} has {example[1]!r:.40}.",
                _SPELT_ALIKE,
            )

    def _reader(self, log: Assignments | Events, **columns: Sequence[str]) -> LogReader:
        def progress(rows: int) -> None:
            self._tell(f"{counted(rows, 'row')} of {log.table.name}")

        return LogReader(log, log.unit or self._assignments.unit, progress=progress, **columns)

    def _columns(self, query: str) -> list[pa.Array]:
        return [arrow.whole(column) for column in self._connection.sql(query).to_arrow_table().columns]


@contextmanager
def joining(assignments: Assignments, tell: Callable[[str], None]) -> Iterator[Join]:
    try:
        with (
            tempfile.TemporaryDirectory(dir=engine.scratch_folder()) as folder,
            engine.failures(),
            engine.connect(spill_to=folder) as connection,
        ):
            connection.execute(f"SET threads = {min(cores(), engine.MOST_SPILLING_THREADS)}")
            yield Join(connection, assignments, tell)
    except engine.QueryFailed as failure:
        raise TailboundError(f"The logs could not be joined: {failure}.") from None


def _few_labels(reader: LogReader, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The reader's batches. Its own refusal of too many groups would name the expressions of `_filled`."""
    try:
        yield from reader.batches()
    except TailboundError as error:
        if f"has over {MOST_GROUPS:,} groups" not in error.problem:
            raise
        raise TailboundError(
            f"{reader.log.table.name} has over {MOST_GROUPS:,} groups by {listed(names)}, which is the limit.",
            Remedy("Name only columns with few values, such as a country, in `arm`, `explore`, `segment` and `strata`"),
        ) from None


def _filled(label: str, table: Table) -> str:
    """An expression under which a unit that lacks a label is a segment of its own, and is not lost."""
    name = table.resolve(label)
    cells = '"{}"'.format(name.replace('"', '""')) if table.has_column(label) else f"({name}\n)"
    return f"coalesce(nullif(trim({cells}::VARCHAR), ''), '{NO_LABEL}')"


def _shown(ids: list[str]) -> str:
    return ", ".join(f"{each!r:.40}" for each in dict.fromkeys(ids[:3]))
