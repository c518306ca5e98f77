"""Shows a stream's rows to the checks: a few at every look, and all at the end. Levels: docs/proofs/watching.md."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...core.errors import AssumptionViolated, Remedy
from ...core.packing import Record
from ...guards.check import ANALYSTS_LEVEL
from ...guards.guard import CHECKS, Guard, Series
from ...guards.order.live import AT_A_LOOK, AT_THE_END, LiveOrder
from ...guards.order.trace import RowsDependent
from ...guards.ramp import RampByDay, RampByPosition
from ...guards.rows import Cell
from ...guards.running_split import RunningSplit
from ...guards.split import SampleRatio
from ..samples.guarding import guard_for, rows_of, series_of, traces_of
from ..samples.needs import VALUE, Needs, old
from .arrivals import Arrival, RowStore
from .estimates import Estimates, Prepared
from .monitors import tail_of
from .question import AT_ONE_LOOK, Question
from .samples import samples_of
from .tails import TailCheck

# Each test for clusters may be a false alarm once in a thousand, so there is only one before the end.
_ROWS_AT_THE_EARLY_TEST = 2000
# Rows wait until they are worth a call of every check.
_WORTH_A_CALL, _MOST_PARTS = 32_768, 256
_MOST_EXAMINED = 1_000_000
_AT_ONE_LOOK_ONLY = {"unit", "strata"}


class StreamGuard:
    """`record` is what an earlier run saved. A replay traces the old rows again, so it keeps only their split."""

    def __init__(self, question: Question, estimates: Estimates, record: Record, *, is_replay: bool) -> None:
        self._question, design = question, question.design
        self._needs = {each.name: each.needs for each in question.measures}
        # The rows of a replay may have had another split, which only a sequence can follow.
        may_have_ramped = is_replay and estimates.planned is None
        left_out = (SampleRatio, RampByDay, RampByPosition) if may_have_ramped else (SampleRatio,)
        self._guard = Guard(guard_for(design, self._needs).setting, [each for each in CHECKS if each not in left_out])
        self.split = RunningSplit(question.split, record.get("split")) if question.split else None
        record = {} if is_replay else record
        sequences = {each.measure.name for each in estimates.monitors.sequences}
        self.orders = {
            name: LiveOrder(
                design.premise,
                question.block,
                record.get("orders", {}).get(question.key_of(name)),
                only_sorted=name not in sequences,
            )
            for name in self._needs
        }
        tails = {each.name: getattr(each.metric, "tail", None) for each in question.measures}
        for name in (name for name in sequences if old(VALUE) not in self._needs[name].columns):
            tails[name] = tail_of(estimates.monitors.by_name[name])
        self._tails = TailCheck(question, tails, record.get("tails"))
        # A ratio's residuals and the rows beyond a quantile are known only at the end, so the first rows are held.
        self._examined = [
            each
            for each in question.measures
            if self._guard.may_examine_order and not question.split
            if each.name not in sequences or (each.needs.q is not None and question.block == 1)
        ]
        self._leading = RowStore(question.block)
        if self._examined and estimates.planned is not None and not is_replay:
            held = estimates.planned.held.first(_MOST_EXAMINED // 2 // question.block)
            if all(each.name in estimates.planned.names for each in self._examined):
                self._leading.add(held)
        self._waiting: list[Arrival] = []
        self._rows = self._rows_waiting = 0
        self._has_keys = self._was_tested_early = False

    def to_state(self) -> Record:
        self._flush()
        orders = {self._question.key_of(name): each.to_state() for name, each in self.orders.items()}
        return {"orders": orders, "split": self.split and self.split.to_state(), "tails": self._tails.to_state()}

    def add(self, part: Prepared, *, is_replayed: bool = False) -> None:
        for name, order in self.orders.items():
            unblocked = part.unblocked.get(name, part.rows.of(name)[next(iter(self._needs[name].examined), VALUE)])
            values = part.values.get(name, unblocked.reshape(len(part), -1)[:, 0])
            order.add(values[~np.isnan(values)] if np.isnan(values.sum()) else values, unblocked.ravel())
        if self.split is not None and not is_replayed and (arms := part.rows.arms) is not None:
            self.split.add(arms)
        self._waiting.append(part.rows)
        self._rows, self._rows_waiting = self._rows + len(part), self._rows_waiting + len(part)
        if self._rows_waiting >= _WORTH_A_CALL or len(self._waiting) >= _MOST_PARTS:
            self._flush()

    def _flush(self) -> None:
        rows, self._waiting, self._rows_waiting = Arrival.joined(self._waiting), [], 0
        if not len(rows):
            return
        self._tails.add(rows)
        if self._examined and (room := _MOST_EXAMINED // self._question.block - self._leading.n) > 0:
            self._leading.add(rows.only([each.name for each in self._examined])[:room])
        self._has_keys = any(each.any() for each in rows.keys.values())
        # A block's mean would hide that rows far apart are alike, so the checks see the first row of each.
        arrays = [
            {key: each.reshape(len(rows), -1)[:, 0] for key, each in rows.of(name).items()} for name in self._needs
        ]
        cells = [Cell(group=label) for label in self._question.arms or [()]]
        self._guard.add(rows_of(self._question.design, self._needs, arrays, rows.keys, cells, rows.arms))

    def look(self) -> None:
        """Raises `AssumptionViolated`. Call it at counts that are fixed in advance."""
        self._check_order(AT_A_LOOK, is_last=False)
        if self.split is not None:
            self.split.check(AT_A_LOOK)
        if self._rows >= _ROWS_AT_THE_EARLY_TEST and not self._was_tested_early:
            self._was_tested_early = True
            self._flush()
            self._guard.check_clusters()

    def check_all(self) -> None:
        """Raises `AssumptionViolated`. Call it once, at the end."""
        self._flush()
        try:
            self._guard.check()
        except AssumptionViolated as error:
            error.remedies = tuple(_for_a_stream(error.remedies))
            raise
        if self.split is not None:
            self.split.check(ANALYSTS_LEVEL)
        self._check_order(AT_THE_END, is_last=True)
        self._guard.check_order(list(self._series()))
        self._tails.check()

    @property
    def gains_from_more(self) -> bool:
        """Whether rows far down a file could still make `check_all` refuse."""
        self._flush()
        return self._has_keys or bool(self._tails.tails) or any(each.gains_from_more for each in self.orders.values())

    def _check_order(self, false_alarm: float, *, is_last: bool) -> None:
        for name, order in self.orders.items():
            try:
                order.check(repr(name), false_alarm / len(self.orders), is_last=is_last)
            except RowsDependent as error:
                raise _with_remedies(error, self._needs[name]) from None

    def _series(self) -> Iterator[Series]:
        rows, design = self._leading.first(self._leading.n), self._question.design
        for each in self._examined if len(rows) else ():
            for cell, sample in samples_of(rows, each, self._question).items():
                traces = traces_of(each.needs, sample) if sample.n else []
                for series in series_of(design, each.name, each.needs, cell, sample, traces):
                    yield series._replace(explained=partial(_with_remedies, needs=each.needs))


def _with_remedies(error: RowsDependent, needs: Needs) -> RowsDependent:
    """Unlike a fixed-n method, a watch cannot take rows that were sorted afterwards, so that is no remedy."""
    remedies = []
    if error.looks_grouped:
        remedies.append(Remedy("If a column has the time at which each row arose", time=..., settle=...))
        remedies.append(Remedy(f"If the rows were drawn independently and sorted afterwards, {AT_ONE_LOOK}"))
    elif needs.drift is not None:
        purpose = "If they are in time order, for a result about the period observed"
        remedies.append(Remedy(purpose, drift=True, **needs.drift))
    if error.least_block is not None:
        remedies.append(Remedy("If the autocorrelation dies out within these rows", block=error.least_block))
    error.remedies = tuple(remedies)
    return error


def _for_a_stream(remedies: tuple[Remedy, ...]) -> Iterator[Remedy]:
    """A watch has no units or strata, and may not take sorted rows for independent ones."""
    if offered := next((each for each in remedies if _AT_ONE_LOOK_ONLY & each.options.keys()), None):
        yield Remedy(f"{offered.purpose}, {AT_ONE_LOOK}; there", **offered.options)
    yield from (each for each in remedies if not {*_AT_ONE_LOOK_ONLY, "independent"} & each.options.keys())
