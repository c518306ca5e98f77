"""Rows pooled into one value for each unit, by DuckDB, which spills to disk when the units do not fit in memory.

One thread adds each unit's rows, which always come in runs of the same length, so that the sums repeat to the bit.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats
from ..core.checks import LARGEST
from ..core.errors import TailboundError
from ..core.parallel import cores
from ..inference.fitting.contradiction import outside_support
from . import arrow, engine
from .batch import Batch, Column, KeptRows, Label, tries_of
from .pass_at_k import pass_at_k
from .rows import Rows

_RUN = 1 << 17
_PLACE_BITS = 40
#: Every other way to pool starts from the mean.
_POOLED = {None: "min", "sum": "sum", "min": "min", "max": "max"}
# Three rows of 0.1 add up to a little over 0.3, which is no reason to refuse a ceiling of 0.3.
_ROUNDING = 1e-9


class _TextAmongIntegers(Exception):
    """Identifiers that began as whole numbers went on otherwise."""


class Pool:
    """The table `pooled`, with a row for each group and unit.

    Its columns: the group `g`, an index into `labels`; the unit, as `u0, u1, ...`; the place of its `first` row; its
    values `v0, v1, ...`; the hashes `k0, k1, ...` of its first row's keys; and if it `counts`, its number of `rows`.

    If not `by_arrival`, a random row counts as a unit's first. Units with many rows tend to be seen early, so in their
    order of arrival the totals of independent units would fall, and fail the check on the order.
    """

    def __init__(
        self, connection: Any, columns: Sequence[Column], counts: bool, by_arrival: bool, as_text: bool
    ) -> None:
        self._priorities = None if by_arrival else np.random.PCG64(0).jumped()
        self.connection, self.columns, self._counts, self._as_text = connection, columns, counts, as_text
        self._places: dict[Label, int] = {}
        self._types: list[pa.DataType] = []
        self._count = 0
        self.keys: list[str] = []

    @property
    def labels(self) -> list[Label]:
        return list(self._places)

    def unit(self, start: int = 0, stop: int | None = None) -> str:
        """The columns of some of the unit's parts, for a query."""
        return ", ".join(f"u{place}" for place in range(len(self._types))[start:stop])

    def name_at(self, first: int, start: int = 0, stop: int | None = None) -> str:
        """For a message, the unit whose first row is at this place."""
        query = f"SELECT concat_ws(', ', {self.unit(start, stop)}) FROM pooled WHERE first = {first:d}"
        return self.connection.cursor().sql(query).fetchall()[0][0]

    def _as_arrow(self, rows: Rows) -> pa.RecordBatch:
        batch, count = rows.batch, len(rows.batch)
        places = np.array([self._places.setdefault(label, len(self._places)) for label in batch.labels], np.int16)
        place_of_row = np.arange(self._count, self._count + count, dtype=np.uint64)
        if self._priorities is not None:
            place_of_row |= self._priorities.random_raw(count) << np.uint64(_PLACE_BITS)
        columns = {"place": arrow.from_numpy(place_of_row.view(np.int64))}
        self._count += count
        if batch.groups is not None:
            columns["g"] = arrow.from_numpy(places.take(batch.groups))
        self._types = self._types or [arrow.TEXT if self._as_text else key.type for key in rows.units]
        for place, (key, kind) in enumerate(zip(rows.units, self._types, strict=True)):
            if arrow.is_text(key.type) and not arrow.is_text(kind):
                raise _TextAmongIntegers
            columns[f"u{place}"] = key.cast(kind)
        columns |= {f"v{place}": arrow.from_numpy(line, np.isnan(line)) for place, line in enumerate(batch.values)}
        columns |= {f"k{place}": arrow.from_numpy(hashes) for place, hashes in enumerate(batch.keys)}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def fill(self, pieces: Iterable[Rows]) -> None:
        batches = map(self._as_arrow, pieces)
        first = next(batches)
        errors: list[BaseException] = []

        def runs() -> Iterator[pa.RecordBatch]:
            # An error that passed through DuckDB would lose its type.
            try:
                for table in arrow.recut(chain([first], batches), _RUN):
                    yield table.combine_chunks().to_batches()[0]
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                errors.append(error)
                raise

        self.keys = [name for name in first.schema.names if name.startswith("k")]
        pooling = [f"{sql} AS {name}" for name, sql in self._aggregates().items()]
        pooling += [f"arg_min({key}, place) AS {key}" for key in self.keys]
        pooling.append(f"min(place) & {(1 << _PLACE_BITS) - 1} AS first")
        group, by = ("g", f"g, {self.unit()}") if "g" in first.schema.names else ("0::SMALLINT AS g", self.unit())
        self.connection.register("rows", pa.RecordBatchReader.from_batches(first.schema, runs()).__arrow_c_stream__())
        try:
            self.connection.execute(
                f"CREATE TABLE pooled AS SELECT {group}, {self.unit()}, {', '.join(pooling)} FROM rows GROUP BY {by}"
            )
        except Exception:
            if errors:
                raise errors[0] from None
            raise
        self.connection.execute(f"SET threads = {min(cores(), engine.MOST_SPILLING_THREADS)}")

    def _aggregates(self) -> dict[str, str]:
        found = {"rows": "count(*)"} if self._counts else {}
        for at, column in enumerate(self.columns):
            found[f"v{at}"] = f"{_POOLED.get(column.per_unit, 'avg')}(v{at})"
            if column.per_unit == "all":
                found[f"kept{at}"] = f"list(v{at})"
            if tries_of(column.per_unit):
                found |= {f"tries{at}": f"count(v{at})", f"graded{at}": f"count(*) FILTER (v{at} NOT IN (0, 1))"}
        return found

    def batches(self, *more: str, order: str = "first") -> Iterator[dict[str, pa.Array]]:
        """The values, the keys and `more`, by default in the order of first rows."""
        selected = ["first", *self._aggregates(), *self.keys, *more]
        result = self.connection.sql(f"SELECT {', '.join(selected)} FROM pooled ORDER BY {order}")
        for batch in engine.stream(result):
            yield dict(zip(batch.schema.names, batch.columns, strict=True))

    def checked_values(self, result: dict[str, pa.Array], name_at: Callable[[int], str]) -> Floats:
        values = np.stack([arrow.to_numpy(result[f"v{at}"], np.float64, np.nan) for at in range(len(self.columns))])
        for at, (line, column) in enumerate(zip(values, self.columns, strict=True)):
            if k := tries_of(column.per_unit):
                tries, graded = (arrow.to_numpy(result[f"{name}{at}"], np.int64) for name in ("tries", "graded"))
                line[:] = pass_at_k(k, line, tries, graded, lambda place: name_at(result["first"][place].as_py()))
            low, high = max(column.support[0], -LARGEST), min(column.support[1], LARGEST)
            if line.min() >= low and line.max() <= high:
                continue
            clipped = np.clip(line, low, high)
            if (outside := np.abs(clipped - line) > _ROUNDING * np.abs(line)).any():
                unit = name_at(result["first"][outside.argmax()].as_py())
                what = "value" if column.per_unit is None else _POOLED.get(column.per_unit, "mean")
                subject = f"In {column.expression!r}, the {what} for the unit {unit!r:.80}"
                raise outside_support(subject, line[outside.argmax()], (low, high))
            line[:] = clipped
        return values

    def units(self, is_grouped: bool, by_time: bool = False) -> Iterator[Batch]:
        """With `by_time`, the last column is a time, which is their order of arrival and is not handed on."""
        last = len(self.columns) - 1
        order = f"v{last}, first" if by_time and self._priorities is None else "first"
        for result in self.batches("g", order=order):
            groups = arrow.to_numpy(result["g"], np.int32) if is_grouped else None
            hashes = [arrow.to_numpy(result[key], np.uint64) for key in self.keys]
            kept = {at: _kept(result[f"kept{at}"]) for at, each in enumerate(self.columns) if each.per_unit == "all"}
            values = self.checked_values(result, self.name_at)
            yield Batch(values[:last] if by_time else values, groups, self.labels, hashes, kept)


def _kept(lists: pa.Array) -> KeptRows:
    return KeptRows(
        arrow.to_numpy(lists.flatten(), np.float64, np.nan), np.diff(arrow.to_numpy(lists.offsets, np.int64))
    )


@contextmanager
def pooled(
    read: Callable[[], Iterable[Rows]],
    columns: Sequence[Column],
    counts: bool = False,
    by_arrival: bool = True,
) -> Iterator[Pool]:
    """`read` is called a second time only if identifiers that began as whole numbers turn out to be text."""
    try:
        with (
            tempfile.TemporaryDirectory(dir=engine.scratch_folder()) as folder,
            engine.failures(),
            engine.connect(spill_to=folder) as connection,
        ):
            try:
                (pool := Pool(connection, columns, counts, by_arrival, as_text=False)).fill(read())
            except _TextAmongIntegers:
                (pool := Pool(connection, columns, counts, by_arrival, as_text=True)).fill(read())
            yield pool
    except engine.QueryFailed as failure:
        raise TailboundError(f"The units could not be pooled: {failure}.") from None
