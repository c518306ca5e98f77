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
from ..core.errors import TailboundError
from ..inference.diagnostics.contradiction import outside_support
from . import arrow, engine
from .batch import Batch, Column, Label
from .rows import Rows

UNITS_IN_A_BATCH = 1 << 19
_RUN = 1 << 17
_POOLED = {"sum": "sum({})", "mean": "avg({})", "min": "min({})", "max": "max({})", "one": "arg_min({}, lot)"}


class Pool:
    """The table `pooled`, with a row for each group and unit.

    Its columns: the group `g`, an index into `labels`; the unit, as `n0, t0, n1, t1, ...` (see `Key`); the place of its
    `first` row; its count of `rows`; its values `v0, v1, ...`; and the hashes `k0, k1, ...` of its first row's keys.
    """

    def __init__(self, connection: Any, columns: Sequence[Column], seed: int) -> None:
        self.connection, self._columns = connection, columns
        self._lots = np.random.default_rng(seed) if any(column.per_unit == "one" for column in columns) else None
        self._places: dict[Label, int] = {}
        self.column_count = len(columns)
        self._count = self.key_count = self._unit_width = 0

    @property
    def labels(self) -> list[Label]:
        return list(self._places)

    def unit(self, start: int = 0, stop: int | None = None) -> str:
        """The columns of some of the unit's parts, for a query."""
        return ", ".join(f"n{place}, t{place}" for place in range(self._unit_width)[start:stop])

    def unit_name(self, start: int = 0, stop: int | None = None) -> str:
        parts = (f"coalesce(t{place}, n{place}::VARCHAR)" for place in range(self._unit_width)[start:stop])
        return f"concat_ws(', ', {', '.join(parts)})"

    def name_at(self, first: int, start: int = 0, stop: int | None = None) -> str:
        """For a message, the unit whose first row is at this place."""
        query = f"SELECT {self.unit_name(start, stop)} FROM pooled WHERE first = {first:d}"
        return self.connection.cursor().sql(query).fetchall()[0][0]

    def _as_arrow(self, rows: Rows) -> pa.RecordBatch:
        batch, count = rows.batch, len(rows.batch)
        places = np.array([self._places.setdefault(label, len(self._places)) for label in batch.labels], np.int32)
        groups = np.zeros(count, np.int32) if batch.groups is None else places[batch.groups]
        columns = {
            "g": arrow.from_numpy(groups),
            "place": arrow.from_numpy(np.arange(self._count, self._count + count)),
        }
        self._count += count
        self.key_count, self._unit_width = len(batch.keys), len(rows.units)
        for place, key in enumerate(rows.units):
            columns |= {f"n{place}": key.numbers, f"t{place}": key.texts}
        columns |= {f"v{place}": arrow.from_numpy(line, np.isnan(line)) for place, line in enumerate(batch.values)}
        columns |= {f"k{place}": arrow.from_numpy(hashes) for place, hashes in enumerate(batch.keys)}
        if self._lots is not None:
            columns["lot"] = arrow.from_numpy(self._lots.random(count))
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
            except BaseException as error:
                errors.append(error)
                raise

        values = [
            _POOLED[column.per_unit or "min"].format(f"v{place}") + f" AS v{place}"
            for place, column in enumerate(self._columns)
        ]
        keys = [f"arg_min(k{place}, place) AS k{place}" for place in range(self.key_count)]
        self.connection.register("rows", pa.RecordBatchReader.from_batches(first.schema, runs()).__arrow_c_stream__())
        try:
            self.connection.execute(
                f"""CREATE TABLE pooled AS
                SELECT g, {self.unit()}, min(place) AS first, count(*) AS rows, {", ".join([*values, *keys])}
                FROM rows GROUP BY g, {self.unit()}"""
            )
        except Exception:
            if errors:
                raise errors[0] from None
            raise
        self.connection.execute(f"SET threads = {min(pa.cpu_count(), engine.MOST_SPILLING_THREADS)}")

    def batches(self, selected: str = "") -> Iterator[dict[str, pa.Array]]:
        """The result of a query, in the order of first rows."""
        columns = [f"v{place}" for place in range(self.column_count)] + [f"k{place}" for place in range(self.key_count)]
        query = f"SELECT g, first, rows, {', '.join(columns)} {selected} FROM pooled ORDER BY first"
        for batch in self.connection.sql(query).to_arrow_reader(UNITS_IN_A_BATCH):
            yield dict(zip(batch.schema.names, batch.columns, strict=True))

    def values_of(self, result: dict[str, pa.Array]) -> Floats:
        return np.stack([arrow.to_numpy(result[f"v{at}"], np.float64, np.nan) for at in range(len(self._columns))])

    def checked_values(self, result: dict[str, pa.Array], name_at: Callable[[int], str]) -> Floats:
        values, rows = self.values_of(result), arrow.to_numpy(result["rows"], np.int64)
        for line, column in zip(values, self._columns, strict=True):
            # Three rows of 0.1 add up to a little over 0.3, which is no reason to refuse a ceiling of 0.3.
            clipped = np.clip(line, *column.support)
            if (outside := np.abs(clipped - line) > 1e-15 * rows * np.abs(line)).any():
                unit = name_at(result["first"][outside.argmax()].as_py())
                what = "value" if column.per_unit in (None, "one") else column.per_unit
                subject = f"In {column.expression!r}, the {what} for the unit {unit!r:.80}"
                raise outside_support(subject, line[outside.argmax()], column.support)
            line[:] = clipped
        return values

    def units(self, is_grouped: bool) -> Iterator[Batch]:
        keys = [f"k{place}" for place in range(self.key_count)]
        for result in self.batches():
            groups = arrow.to_numpy(result["g"], np.int32) if is_grouped else None
            hashes = [arrow.to_numpy(result[key], np.uint64) for key in keys]
            yield Batch(self.checked_values(result, self.name_at), groups, self.labels, hashes)

    def find_shared(self, arm_of_group: Sequence[int]) -> tuple[int, str]:
        """How many units are in more than one arm, and the first of them."""
        arms = [arrow.from_numpy(np.array(each, np.int32)) for each in (range(len(arm_of_group)), arm_of_group)]
        self.connection.register("arms", pa.RecordBatch.from_arrays(arms, ["g", "arm"]).__arrow_c_stream__())
        self.connection.execute(
            f"""CREATE TEMP TABLE shared AS SELECT {self.unit()}, min(first) AS first
            FROM pooled JOIN arms USING (g) GROUP BY {self.unit()} HAVING min(arm) < max(arm)"""
        )
        return self.connection.sql(f"SELECT count(*), arg_min({self.unit_name()}, first) FROM shared").fetchall()[0]

    def drop_shared(self) -> None:
        same = " AND ".join(f"pooled.{name} IS NOT DISTINCT FROM shared.{name}" for name in self.unit().split(", "))
        self.connection.execute(f"DELETE FROM pooled USING shared WHERE {same}")


@contextmanager
def pooled(pieces: Iterable[Rows], columns: Sequence[Column], seed: int) -> Iterator[Pool]:
    try:
        with (
            tempfile.TemporaryDirectory(dir=engine.scratch_folder()) as folder,
            engine.failures(),
            engine.connect(spill_to=folder) as connection,
        ):
            pool = Pool(connection, columns, seed)
            pool.fill(pieces)
            yield pool
    except engine.QueryFailed as failure:
        raise TailboundError(f"The units could not be pooled: {failure}.") from None
