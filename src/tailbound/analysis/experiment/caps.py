"""Caps on a metric of events that are a quantile of an earlier log."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...assumptions import Capped
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...tables import arrow
from ...tables.scan import Column, Scan
from ...tables.table import Table, as_table
from ..metrics import Fitted, Mean, Ratio
from .logs.reading import LogReader
from .logs.sources import EACH_EVENT, EventMetric, Events
from .logs.values import Chosen


def with_known_cap(metric: EventMetric, unit: tuple[str, ...], ids_under_test: pa.Array | None) -> EventMetric:
    """The same metric, with a number for a cap that was a quantile of its history. A plan has no units under test."""
    if not isinstance(inner := metric.metric, Mean | Ratio):
        return metric
    if isinstance(inner.tail, Fitted) and inner.tail.history is not None:
        raise TailboundError(
            "An earlier log of events lacks the units that had none, so no tail can be fitted on it.",
            Remedy("For a cap from the history", cap="p99.9"),
            Remedy("With no history, for a result that is estimated", tail="fit"),
        )
    if not isinstance(inner.tail, Capped) or inner.tail.cap is not None:
        return metric
    values = _values_in(as_table(inner.tail.history), metric, metric.value.events.unit or unit, ids_under_test)
    return metric._replace(metric=replace(inner, tail=inner.tail.resolved(values)))


def _values_in(history: Table, metric: EventMetric, unit: tuple[str, ...], ids_under_test: pa.Array | None) -> Floats:
    """Each unit's value, with its first event in place of an exposure. A table with no times has them already."""
    events, column, per_unit = metric.value
    if not history.has_column(events.time) and not all(map(history.has_column, unit)) and column != EACH_EVENT:
        return np.concatenate([batch.values[0] for batch in Scan(history, [Column(column)]).batches()])
    reader = LogReader(Events(history, time=events.time), unit, values=[] if column == EACH_EVENT else [column])
    rows = pa.Table.from_batches(reader.batches())
    ids = arrow.whole(rows["unit"]).dictionary_encode()
    if ids_under_test is not None and (shared := pc.is_in(ids.dictionary, ids_under_test.cast(arrow.TEXT)).true_count):
        raise TailboundError(
            f"A cap by quantile needs a history of other units, but {history.name} has {counted(shared, 'unit')} of "
            "the assignments.",
            Remedy("For a number that was fixed beforehand, such as the one that `plan` suggests", cap=...),
        )
    places, times = arrow.to_numpy(ids.indices, np.int32), arrow.to_numpy(arrow.whole(rows["time"]), np.float64)
    values = np.ones(len(times)) if column == EACH_EVENT else arrow.to_numpy(arrow.whole(rows["value0"]), np.float64)
    first = Chosen(places, times).pooled("min", len(ids.dictionary))
    is_used = (times - first[places] < (metric.window or np.inf)) & ~np.isnan(values)
    return Chosen(places, values).where(is_used).pooled(per_unit, len(first))
