"""A log's rows as Arrow batches, read as any table is, with each unit's id as text."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....core.errors import Remedy, TailboundError
from ....core.text import counted
from ....tables import arrow
from ....tables.batch import Column
from ....tables.reading import Pass
from ....tables.request import Request
from ....tables.rows import Rows
from ....tables.workers import workers
from .coverage import Span
from .sources import Log

# The years 1900 and 2200. Outside them, a number is not in seconds.
_EARLIEST, _LATEST = -2.2e9, 7.3e9


class LogReader:
    """Gives the columns `unit` and `time`; and `value0`, `label0`, `key0` and so on, for those that are asked for."""

    def __init__(
        self,
        log: Log,
        unit: Sequence[str],
        *,
        values: Sequence[str] = (),
        labels: Sequence[str] = (),
        keys: Sequence[str] = (),
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.log = log
        columns = (Column(log.time, nan_policy="omit", is_time=True), *(Column(v, nan_policy="omit") for v in values))
        request = Request(log.table, columns, by=tuple(labels), units=tuple(unit), keys=tuple(keys), progress=progress)
        self._pass = Pass(request)
        self.report, self.span = self._pass.report, Span()

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Rows that lack a unit or a label are left out, and counted in `report`."""
        with workers(self.log.table.scheduler) as team:
            for batch in self._pass.map(partial(_as_arrow, self.log.time), team):
                self.span.add(arrow.to_numpy(batch["time"], np.float64))
                yield batch
        if timeless := sum(missing[0] for missing in self.report.missing.values()):
            raise TailboundError(
                f"{self.log.table.name} has {counted(timeless, 'row')} with no time in {self.log.time!r}, which could "
                "lie before an exposure or after it.",
                Remedy("If their lack of a time has nothing to do with the arm", where=f"{self.log.time} IS NOT NULL"),
            )


def _as_arrow(time_column: str, rows: Rows) -> pa.RecordBatch:
    batch, (times, *values) = rows.batch, rows.batch.values
    if (is_far := (times < _EARLIEST) | (times > _LATEST)).any():
        raise TailboundError(
            f"{time_column!r} has a time of {times[is_far][0]:.0f} seconds since 1970, which is centuries away.",
            Remedy("If the times are in milliseconds", time=f"{time_column} / 1000"),
        )
    parts = [part.cast(arrow.TEXT) for part in rows.units]
    unit = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, arrow.from_texts(["\x1f"])[0])
    columns = {"unit": unit, "time": arrow.from_numpy(np.nan_to_num(times))}
    columns |= {f"value{place}": arrow.from_numpy(line) for place, line in enumerate(values)}
    if batch.groups is not None:
        for place, texts in enumerate(zip(*batch.labels, strict=True)):
            columns[f"label{place}"] = arrow.take(arrow.from_texts(texts), batch.groups)
    columns |= {f"key{place}": arrow.from_numpy(key.view(np.int64), key == 0) for place, key in enumerate(batch.keys)}
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
