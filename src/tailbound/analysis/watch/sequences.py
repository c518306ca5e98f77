"""The metrics that have a confidence sequence, which needs bounded memory and may be read at any row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...assumptions import Bounded, Capped, Tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...inference.fitting.fit import fit_for_stream
from ...inference.sequential.monitor import Monitor
from ...inference.sequential.quantile_monitor import QuantileMonitor
from ...inference.summaries.summary import Summary
from ...storage.watch_state import AnyMonitor
from ...tables.blocks import block_means
from ...tables.table import as_table
from ..gates import Gate
from ..layouts import refuse_pooling
from ..metrics import Mean, Quantile
from ..samples.history import read_history
from ..samples.needs import VALUE, Arrays, old
from ..statements import Measure
from .question import Question
from .scrambling import one_row_of_each


@dataclass(frozen=True, kw_only=True)
class Sequence:
    """How one metric's columns become the values of a monitor."""

    measure: Measure
    #: What the values are called, by which a saved state knows them.
    column: str
    #: From a level, a side and the saved monitor if there is one, to an empty monitor.
    new_monitor: Callable[[float, Side, Any], AnyMonitor]
    values: Callable[[Arrays], Floats] = lambda columns: columns[VALUE]
    #: From the blocks' values and the count of earlier blocks, to one value for each.
    pooled: Callable[[Floats, int], Floats] = lambda blocks, before: block_means(blocks, blocks.shape[1])[:, 0]
    #: Changes to the words of each result.
    words: dict[str, Any] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()


def sequence_of(measure: Measure, question: Question) -> Sequence | None:
    """None for a metric that has no sequence of its own."""
    metric = measure.metric
    if isinstance(metric, Quantile) and metric.row_weight is None and not question.split:
        return _share_beyond(measure, metric, question) if question.design.drifts else _quantile(measure, metric)
    if not isinstance(metric, Mean) or metric.covariate or metric.proxy or metric.difference_tail:
        return None
    return _mean(measure, metric, question) if isinstance(metric.column, str) else _pairs(measure, metric, question)


def _quantile(measure: Measure, metric: Quantile) -> Sequence:
    return Sequence(
        measure=measure,
        column=metric.column,
        new_monitor=lambda delta, side, saved: QuantileMonitor(metric.q, delta, side=side),
        pooled=one_row_of_each,
    )


def _share_beyond(measure: Measure, metric: Quantile, question: Question) -> Sequence:
    """Under drift there is no one quantile, but the share of rows beyond the gate's limit is a mean."""
    (requirement,) = metric.gate.requirements
    sign, is_beyond = (">=", np.greater_equal) if requirement.direction == "below" else (">", np.greater)

    def values(columns: Arrays) -> Floats:
        return np.where(np.isnan(columns[VALUE]), np.nan, is_beyond(columns[VALUE], requirement.limit))

    return Sequence(
        measure=measure,
        column=f"{metric.column} {sign} {requirement.limit:.15g}",
        new_monitor=lambda delta, side, saved: _monitor(Bounded(0, 1), question, delta, side),
        values=values,
        # That range is no assumption on the column.
        words={"tail": None},
    )


def _mean(measure: Measure, metric: Mean, question: Question) -> Sequence:
    tail = partial(_tail, measure, question, lambda columns: columns[VALUE], metric.tail.support)
    return Sequence(
        measure=measure,
        column=metric.name,
        new_monitor=lambda delta, side, saved: _monitor(_stated(metric) or tail(saved), question, delta, side),
    )


def _pairs(measure: Measure, metric: Mean, question: Question) -> Sequence | None:
    """With a positive baseline, the change is below a fraction r just when new − (1 + r)·old has a mean below 0."""
    before, after = (str(measure.needs.columns[name].expression) for name in (old(VALUE), VALUE))
    (low, high), gate, factor = metric.tail.support, metric.gate, 1.0
    if isinstance(metric.tail, Capped) or (metric.narrowest == "relative" and not gate.is_relative):
        return None
    if gate.is_relative:
        requirement, *others = gate.requirements
        if others or low < 0:
            return None
        if requirement.limit <= -1:
            raise TailboundError(
                f"No mean of such values can change by less than {requirement.text}.", Remedy("Raise the limit")
            )
        gate, factor = Gate((requirement._replace(limit=0.0, relative=False),)), 1 + requirement.limit
    column = f"{after} - {before}" if factor == 1 else f"{after} - {factor:.15g} * {before}"
    remarks = [f"That mean is below 0 just when the change from {before!r} to {after!r} is below {_percent(factor)}."]
    if stated := _stated(metric):
        remarks.append(f"The first sample is {factor:.15g} times {before!r}, and the second is {after!r}.")

    def differences(columns: Arrays) -> Floats:
        return columns[VALUE] - factor * columns[old(VALUE)]

    def new_monitor(delta: float, side: Side, saved: Any) -> AnyMonitor:
        support = low - factor * high, high - factor * low
        tail = stated.minus(stated, factor) if stated else _tail(measure, question, differences, support, saved)
        return _monitor(tail, question, delta, side)

    needs = replace(measure.needs, quantity=f"the mean of {column!r}", row="block" if question.block > 1 else "pair")
    return Sequence(
        measure=replace(measure, needs=needs, gate=gate._replace(compares=not metric.gate.is_relative)),
        column=column,
        new_monitor=new_monitor,
        values=differences,
        remarks=() if factor == 1 else tuple(remarks),
    )


def _percent(factor: float) -> str:
    return f"{100 * (factor - 1):.10g}%"


def _monitor(tail: Tail, question: Question, delta: float, side: Side) -> AnyMonitor:
    if question.baseline is None:
        return Monitor(tail, delta, side=side, horizon=question.horizon, drift=question.design.drifts)
    (baseline,) = question.baseline
    return ExperimentMonitor(tail, question.split, delta, baseline=baseline, side=side, horizon=question.horizon)


def _stated(metric: Mean) -> Tail | None:
    return metric.tail if isinstance(metric.tail, Tail) else None


def _tail(
    measure: Measure, question: Question, values: Callable[[Arrays], Floats], support: tuple[float, float], saved: Any
) -> Tail:
    """A fit on what the monitor would have been given from the history."""
    # A new fit would differ if the history or the method of fitting had changed.
    if isinstance(saved, Monitor | ExperimentMonitor) and saved.tail.estimated:
        return saved.tail.within(*support)
    history, needs = as_table(measure.needs.history), measure.needs
    refuse_pooling(history, ())
    if len(needs.columns) == 1 and len(history.column_names) == 1:
        # A stream or a history may be a bare list of numbers, so their names need not agree.
        column = needs.columns[VALUE]
        if str(column.expression).isidentifier():
            needs = replace(needs, columns={VALUE: replace(column, expression=None)})
    sample = read_history(history, question.design.table, replace(needs, held=len(needs.columns) > 1))[()]
    summary = sample[VALUE].summary
    if len(needs.columns) > 1:
        summary = Summary.of_checked(values({name: sample[name].array for name in needs.columns}))
    low, high = (end if math.isfinite(end) else None for end in support)
    try:
        return fit_for_stream(summary, low, high)
    except TailboundError as error:
        raise error.about("the history") from None
